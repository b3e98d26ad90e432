"""Decides which copy of `rocm_compat` a file uses, and how it finds it however it is run."""

from __future__ import annotations

import re
from typing import NamedTuple

from rocm_migrate.embedding.distributions import (
    Distribution,
    distribution_of,
)
from rocm_migrate.embedding.left_behind import why_left_behind
from rocm_migrate.embedding.search_path import import_roots, is_script, relative_import_depth
from rocm_migrate.engine.generated import is_generated
from rocm_migrate.engine.paths import folders_above, is_within, join, last_part, parent
from rocm_migrate.engine.project import Project
from rocm_migrate.languages.python.modules import (
    modules_always_imported_by,
    modules_imported_by,
    python_files_by_folder,
)
from rocm_migrate.languages.python.source import PythonCode

HELPER = "rocm_compat"
_PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")
_NOT_SHIPPED = "the wheel would lack rocm_compat; add it to the packaging, or see --runtime"
_BEFORE_TORCH = rb"\A(?:(?!import torch).)*?"
_OUT_OF_REACH = {
    rb"(?m)^# /// script": "the script is written to run without the project's other files",
    rb"google\.colab": "on Colab the notebook runs without the project's files",
    rb"(?m)^%reset\b": "%reset would undo the import",
    rb"(?s)%b%%%%timeit" % _BEFORE_TORCH: "an import under %%timeit applies only to that cell",
    rb"""(?s)%b\n%%cd (?!\.\.)""" % _BEFORE_TORCH: "after %cd the import may not be found",
}


class Placement(NamedTuple):
    home: str  # the folder of the copy
    parents: tuple[str, ...]  # what to import it from, in the order to try; "" is the top level
    loaders: tuple[str, ...] = ()  # folders that need the few-line loader
    unsafe_because: str | None = None


def placement_of(source: PythonCode) -> Placement:
    placement = _choose(source)
    reason = placement.unsafe_because
    if namesake := source.project.fact(own_namesake):
        reason = f"{namesake} has the helper's name; rename it, or pass --runtime package"
    elif "" in placement.parents:
        reason = reason or _why_out_of_reach(source)
    # A package that is imported by its name is installed, and brings its copy with it.
    if not all(package.strip(".") for package in placement.parents):
        reason = reason or why_left_behind(source.project, source.path, placement.home)
    return placement._replace(unsafe_because=reason)


def home_for(project: Project, path: str) -> str:
    """The folder of the copy that is nearest to a file which does not import it."""
    distribution = distribution_of(project, path)
    if distribution and distribution.packages:
        packages = list(distribution.packages)
        return join(next((each for each in packages if is_within(path, each)), packages[0]), HELPER)
    if distribution and distribution.modules:
        return join(parent(distribution.modules[0]), HELPER)
    return join(project.base, HELPER)


def own_namesake(project: Project) -> str | None:
    """A module of the project's own that is called `rocm_compat` too."""
    paths = project.glob(f"{HELPER}.py", f"{HELPER}/__init__.py")
    return next((path for path in paths if not is_generated(project.read(path) or b"")), None)


def _why_out_of_reach(source: PythonCode) -> str | None:
    if not source.name.endswith(".ipynb") and b"# /// script" not in source.code:
        return None
    code = b"\n" + source.code
    return next((why for sign, why in _OUT_OF_REACH.items() if re.search(sign, code)), None)


def _choose(source: PythonCode) -> Placement:
    project = source.project
    distribution = distribution_of(project, source.path)
    if distribution and (outer := _in_outer_package(source, distribution)):
        return outer
    if distribution and distribution.packages:
        return _in_distribution(source, distribution)
    if distribution and distribution.modules:
        return _beside_modules(source, distribution)
    home = join(project.base, HELPER)
    if distribution and distribution.ships_loose(source.path):
        return Placement(home, ("",), import_roots(source), _NOT_SHIPPED)
    dots = _dots_to(source, project.base)
    if relative_import_depth(source) >= len(dots):
        return Placement(home, (dots,))
    if project.fact(_base_is_package) and not source.name.endswith(".ipynb"):
        return Placement(home, (dots, ""), import_roots(source))
    return Placement(home, ("",), import_roots(source))


def _beside_modules(source: PythonCode, distribution: Distribution) -> Placement:
    """A distribution of single modules gains the helper as its first package."""
    home = join(parent(distribution.modules[0]), HELPER)
    if not distribution.ships_loose(source.path):
        return Placement(home, ("",), import_roots(source))
    can_ship = distribution.declared.backend == "setuptools"
    return Placement(home, ("",), (), None if can_ship else _NOT_SHIPPED)


def _in_outer_package(source: PythonCode, inner: Distribution) -> Placement | None:
    """An example with packaging of its own shares the copy of the package that it is built on."""
    project = source.project
    outer = distribution_of(project, inner.folder) if inner.folder != project.base else None
    package, name = next(iter(outer.packages.items()), ("", "")) if outer else ("", "")
    paths = [source.path] if name and not is_within(source.path, package) else []
    for path in paths:
        for module in modules_always_imported_by(project, path):
            if _is_part_of(module, name):
                return Placement(join(package, HELPER), (name,))
            sibling = join(inner.folder, module.replace(".", "/") + ".py")
            if project.has(sibling) and sibling not in paths:
                paths.append(sibling)
    return None


def _in_distribution(source: PythonCode, distribution: Distribution) -> Placement:
    project, names = source.project, distribution.packages
    own = next((package for package in names if is_within(source.path, package)), None)
    # A package that the file imports anyway can certainly be imported.
    loaded = [package for package, name in names.items() if _loads_in_time(source, name)]
    main = next(iter(names))
    if (
        own not in (None, main)
        and names[main]
        and (main in loaded or _can_use_copy_of(source, main))
    ):
        return Placement(join(main, HELPER), (names[main],))
    package = own if own is not None else next(iter(loaded), main)
    home, name = join(package, HELPER), names[package]
    if own is not None and relative_import_depth(source):
        return Placement(home, (_dots_to(source, own),))
    is_shadowed = project.has(join(source.folder, f"{name}.py")) and is_script(source)
    if package in loaded and not is_shadowed:
        return Placement(home, (name,))
    if own is None:
        is_isolated = source.name.startswith("test") and project.fact(_pytest_keeps_the_path)
        if name and (distribution.ships_loose(source.path) or is_isolated):
            return Placement(home, (name,))
        return Placement(home, ("",), import_roots(source))
    roots = tuple(folder for folder in import_roots(source) if is_within(folder, own))
    if source.name.endswith(".ipynb"):
        return Placement(home, ("",), roots)
    if roots:
        return Placement(home, (_dots_to(source, own), ""), roots)
    # A relative import works under any name. An absolute one is used if the package does so too.
    is_absolute = project.fact(_names_itself, own, source.folder, name)
    return Placement(home, (name if is_absolute else _dots_to(source, own),))


def _is_part_of(module: str, package: str) -> bool:
    return bool(package) and f"{module}.".startswith(f"{package}.")


def _loads_in_time(source: PythonCode, package: str) -> bool:
    """Whether the file imports the package, and needs the helper only once the path allows it."""
    for item in source.names.imports:
        is_loaded = _is_part_of(item.module, package) or _is_part_of(item.target, package)
        if is_loaded and source.parent(item.statement) is source.tree:
            edit = source.code.rfind(b"sys.path", 0, source.span(item.statement)[0])
            return not re.search(rb"cuda|tensorrt", source.code[: max(edit, 0)])
    return False


def _names_itself(project: Project, package: str, folder: str, name: str) -> bool:
    paths = [join(package, "__init__.py"), *project.fact(python_files_by_folder).get(folder, ())]
    modules = (m for path in paths for m in modules_always_imported_by(project, path))
    return any(_is_part_of(module, name) for module in modules)


def _can_use_copy_of(source: PythonCode, package: str) -> bool:
    """Whether a file in another package can use this one's copy, with no new import cycle."""
    is_inert = not modules_imported_by(source.project, join(package, "__init__.py"))
    return is_inert and not any(
        source.project.has(join(root, "__init__.py")) for root in import_roots(source)
    )


def _pytest_keeps_the_path(project: Project) -> bool:
    """In this mode a test cannot import a module beside it."""
    texts = (project.read(path) or b"" for path in project.glob(*_PYTEST_SETTINGS))
    return any(re.search(rb"import-mode\W+importlib", text) for text in texts)


def _base_is_package(project: Project) -> bool:
    """True for a plug-in's folder. An empty `__init__.py` at a root is often there by accident."""
    path = join(project.base, "__init__.py")
    if not project.has(path):
        return False
    if b"import" in (project.read(path) or b"") or not project.is_taken(join(project.base, ".git")):
        return True
    name = last_part(project.base) or project.root.name
    paths = project.fact(python_files_by_folder)[project.base]
    modules = (module for path in paths for module in modules_imported_by(project, path))
    return any(module.startswith(".") or _is_part_of(module, name) for module in modules)


def _dots_to(source: PythonCode, package: str) -> str:
    return "." * len(list(folders_above(source.path, package)))
