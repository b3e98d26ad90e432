"""Decides which copy of `rocm_compat` a file uses, and how it finds it however it is run."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from typing import NamedTuple

from rocm_migrate.engine.paths import folders_above, is_within, join, last_part, parent
from rocm_migrate.engine.project import Project
from rocm_migrate.python.import_survey import modules_always_imported_by, modules_imported_by
from rocm_migrate.python.source import PythonSource
from rocm_migrate.runtime.distributions import Distribution, distribution_of

HELPER = "rocm_compat"
_DECLARATIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LIBRARY_STATEMENTS = (*_DECLARATIONS, ast.Assign, ast.AnnAssign, ast.Try, ast.If)


class Placement(NamedTuple):
    home: str  # the folder of the copy
    parents: tuple[str, ...]  # what to import it from, in the order to try; "" is the top level
    loaders: tuple[str, ...] = ()  # folders that need the few-line loader
    unsafe_because: str | None = None


def place(source: PythonSource) -> Placement:
    project = source.project
    distribution = distribution_of(project, source.path)
    outer = distribution and _outer_package(source, distribution)
    if outer:
        return Placement(join(outer, HELPER), (last_part(outer),))
    if distribution and distribution.packages:
        return _in_distribution(source, distribution)
    if distribution and distribution.ships_loose(source.path):
        listed = re.search(rb"py[-_]modules", distribution.text) and not re.search(
            rb"\bpackages\s*=", distribution.text
        )
        reason = "the wheel would lack rocm_compat; add it to the packaging, or see --runtime"
        return Placement(join(source.folder, HELPER), ("",), (), None if listed else reason)
    home = join(project.base, HELPER)
    if _base_is_package(project) and not source.name.endswith(".ipynb"):
        dots = _dots_to(source, project.base)
        if any(item.module.startswith(dots) for item in source.names.imports):
            return Placement(home, (dots,))
        return Placement(home, (dots, ""), _import_roots(source))
    return Placement(home, ("",), _import_roots(source))


def _outer_package(source: PythonSource, inner: Distribution) -> str | None:
    """An example with packaging of its own shares the copy of the package that it is built on."""
    project = source.project
    outer = distribution_of(project, inner.folder) if inner.folder != project.base else None
    if not outer or not outer.packages or is_within(source.path, outer.packages[0]):
        return None
    paths = [source.path]
    for path in paths:
        for module in modules_always_imported_by(project, path):
            if module.partition(".")[0] == last_part(outer.packages[0]):
                return outer.packages[0]
            sibling = join(inner.folder, module.replace(".", "/") + ".py")
            if project.has(sibling) and sibling not in paths:
                paths.append(sibling)
    return None


def _in_distribution(source: PythonSource, distribution: Distribution) -> Placement:
    packages = distribution.packages
    own = next((package for package in packages if is_within(source.path, package)), None)
    # A package that the file imports anyway is surely within its reach.
    loaded = {
        item.module.partition(".")[0]
        for item in source.names.imports
        if source.parent(item.statement) is source.tree
    }
    main = packages[0]
    if own and own != main and _can_lean_on(source, main, loaded):
        return Placement(join(main, HELPER), (last_part(main),))
    package = own or next((p for p in packages if last_part(p) in loaded), main)
    home, name = join(package, HELPER), last_part(package)
    is_shadowed = source.project.has(join(source.folder, f"{name}.py")) and _is_script(source)
    if own and _has_relative_import(source):
        return Placement(home, (_dots_to(source, own),))
    if name in loaded and not is_shadowed:
        return Placement(home, (name,))
    if not own:
        if distribution.ships_loose(source.path):
            return Placement(home, (name,))
        return Placement(home, ("",), _import_roots(source))
    roots = tuple(folder for folder in _import_roots(source) if is_within(folder, own))
    if source.name.endswith(".ipynb"):
        return Placement(home, ("",), roots)
    if roots:
        return Placement(home, (_dots_to(source, own), ""), roots)
    is_nested = distribution.folder != source.project.base  # it may be imported under any name
    return Placement(home, (_dots_to(source, own) if is_nested else name,))


def _can_lean_on(source: PythonSource, package: str, loaded: set[str]) -> bool:
    """Whether a file in another package can use this one's copy, with no new import cycle."""
    if last_part(package) in loaded:
        return True
    is_inert = not modules_imported_by(source.project, f"{package}/__init__.py")
    return is_inert and not any(
        source.project.has(join(root, "__init__.py")) for root in _import_roots(source)
    )


def _import_roots(source: PythonSource) -> tuple[str, ...]:
    """The folders that may be the only one on `sys.path` when this file runs."""
    project = source.project
    roots = []
    child = source.path
    in_packages = True
    for folder in folders_above(source.path, project.base):
        is_package = project.has(join(folder, "__init__.py"))
        is_own = child == source.path
        if is_own and _has_relative_import(source):
            may_be_root = False
        elif is_own and _is_script(source):
            may_be_root = True
        elif in_packages and not is_own and not is_package:
            may_be_root = True  # where pytest and `-m` start from
        else:
            name = last_part(child).removesuffix(".py")
            may_be_root = name.isidentifier() and name in project.fact(
                _imported_from, folder, is_package
            )
        if may_be_root:
            roots.append(folder)
        in_packages = in_packages and is_package
        child = folder
    unimported = not project.has(join(source.folder, "__init__.py")) and not roots
    if unimported and not _has_relative_import(source):
        roots.append(source.folder)
    return tuple(roots) or (project.base,)


def _imported_from(project: Project, folder: str, is_package: bool) -> set[str]:
    """The top-level names that are imported by files which may have `folder` on their path.

    Any file may add a plain folder to `sys.path`; a package's folder is there for its own scripts.
    """
    if is_package:
        return project.fact(_imports_of_folder, folder)
    near = [place for place in project.fact(python_files_by_folder) if is_within(place, folder)]
    names = {name for place in near for name in project.fact(_imports_of_folder, place)}
    return names | project.fact(_imports_after_path_edits).get(last_part(folder), set())


def python_files_by_folder(project: Project) -> dict[str, list[str]]:
    by_folder = defaultdict(list)
    for path in project.glob("*.py", "*.ipynb"):
        by_folder[parent(path)].append(path)
    return dict(by_folder)


def _top_level_imports(project: Project, path: str) -> set[str]:
    return {module.partition(".")[0] for module in modules_imported_by(project, path)}


def _imports_of_folder(project: Project, folder: str) -> set[str]:
    paths = project.fact(python_files_by_folder).get(folder, ())
    return {name for path in paths for name in _top_level_imports(project, path)}


def _imports_after_path_edits(project: Project) -> dict[str, set[str]]:
    """For each word on a line that edits `sys.path`, what the files with such a line import."""
    by_word: dict[str, set[str]] = defaultdict(set)
    for path in project.glob("*.py", "*.ipynb"):
        data = project.read(path, keep=False) or b""
        edits = re.findall(rb"sys\.path\b([^\n]{0,300})", data)
        for word in set(re.findall(rb"[\w-]+", b" ".join(edits))):
            by_word[word.decode()] |= _top_level_imports(project, path)
    return by_word


def _has_relative_import(source: PythonSource) -> bool:
    """Such a file runs only as part of its package."""
    return any(isinstance(node, ast.ImportFrom) and node.level for node in source.tree.body)


def _is_script(source: PythonSource) -> bool:
    if source.name == "__init__.py":
        return False
    if b"__main__" in source.code or source.code.startswith(b"#!"):
        return True
    if not source.name.endswith(".py"):
        return True
    in_package = source.project.has(join(source.folder, "__init__.py"))
    if not in_package and re.match(r"test_|conftest|.*_test\.", source.name):
        return True
    return any(
        not isinstance(node, _LIBRARY_STATEMENTS)
        and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        for node in source.tree.body
    )


def _base_is_package(project: Project) -> bool:
    """As a plug-in's folder is. An empty `__init__.py` at the root is nearly always a stray."""
    path = join(project.base, "__init__.py")
    return project.has(path) and b"import" in (project.read(path) or b"")


def _dots_to(source: PythonSource, package: str) -> str:
    return "." * len(list(folders_above(source.path, package)))
