"""Which files import which modules, and which modules are the project's own.

Imports are read from the files' text, since parsing a whole project would be too slow.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress

from rocm_migrate.engine.extent import PACKAGING
from rocm_migrate.engine.paths import folders_above, join, last_part, parent
from rocm_migrate.engine.project import Project
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.python.names import Imported
from rocm_migrate.languages.python.source import PythonCode

_IMPORT = re.compile(rb"import[ \t]+(?:\\\r?\n\s*)?(\([^)]{0,2000}|\*|\w[\w., \t]*)")
# A statement starts a line, follows `;` or `:`, or starts a line of a notebook's JSON string.
_BEFORE_IMPORT = re.compile(
    rb"""(?:[^\w#]*?|[^#]*?[;:]|.*?(?:"|\\n))(?:[ \t]|\\t)*(?:from[ \t]+([\w.]+)[ \t]+)?"""
)
_UNINDENTED = re.compile(rb"^(?:from|import) .*", re.MULTILINE)
_NAME = re.compile(r"(?:^|[,(])\s*([\w.]+)")
_SEARCHES_WORTH_AN_INDEX = 8
_SOURCE_FOLDERS = ("src", "python")
_NOT_INSTALLED = re.compile(r"(?:test|example|doc|benchmark|script|tool)s?")


def modules_in(code: bytes) -> frozenset[str]:
    """Dotted names: `from a import b` gives `a` and `a.b`. A string may add a few that are none."""
    modules = set()
    for statement in _IMPORT.finditer(code):
        start = statement.start()
        line = code[max(start - 200, 0) : start].rpartition(b"\n")[2].rpartition(b"\r")[2]
        if before := _BEFORE_IMPORT.fullmatch(line):
            names = _NAME.findall(statement[1].decode("latin-1"))
            if before[1]:
                origin = before[1].decode()
                modules.add(origin)
                names = [f"{origin.removesuffix('.')}.{name}" for name in names]
            modules.update(names)
    return frozenset(modules)


def modules_imported_by(project: Project, path: str) -> frozenset[str]:
    return project.fact(_modules_imported_by, path)


def modules_always_imported_by(project: Project, path: str) -> frozenset[str]:
    """Only those at the top level, outside any `try`, `if` or function."""
    return project.fact(_modules_always_imported_by, path)


def _modules_always_imported_by(project: Project, path: str) -> frozenset[str]:
    return modules_in(b"\n".join(_UNINDENTED.findall(project.read(path, keep=False) or b"")))


def _modules_imported_by(project: Project, path: str) -> frozenset[str]:
    return modules_in(project.read(path, keep=False) or b"")


def importers(project: Project) -> dict[str, list[str]]:
    """For each word of a dotted name in an import, the files and notebooks that have it."""
    files = defaultdict(list)
    for path in project.glob("*.py", "*.ipynb"):
        for word in {w for name in modules_imported_by(project, path) for w in name.split(".")}:
            files[word].append(path)
    return dict(files)


def imports_of_file(source: PythonCode) -> Iterator[tuple[PythonCode, Imported]]:
    """The imports in other files that may mean this one, judging by its last name."""
    project, module = source.project, module_name(source.path)
    for path in _importers_nearest_first(project, module, source.path):
        other = project.source(path, type(source)) if path != source.path else None
        with suppress(UnreadableSource):
            for item in other.names.imports if other else ():
                if other and module in max(item.target, item.module, key=len).split("."):
                    yield other, item


def _importers_nearest_first(project: Project, module: str, path: str) -> Iterator[str]:
    """A caller that finds its answer near the file spares a search of the whole project."""
    files = project.fact(python_files_by_folder)
    near = (other for folder in folders_above(path) for other in files.get(folder, ()))
    seen = set()
    for other in _importers_among(project, module, near):
        seen.add(other)
        yield other
    searched = project.fact(_modules_searched)
    if module not in searched and len(searched) < _SEARCHES_WORTH_AN_INDEX:
        searched[module] = list(_importers_among(project, module, project.glob("*.py", "*.ipynb")))
    every = searched[module] if module in searched else project.fact(importers).get(module, ())
    yield from (other for other in every if other not in seen)


def _importers_among(project: Project, module: str, paths: Iterable[str]) -> Iterator[str]:
    word = module.encode(errors="replace")
    for path in paths:
        names = (
            modules_imported_by(project, path)
            if word in (project.read(path, keep=False) or b"")
            else ()
        )
        if any(module in name.split(".") for name in names):
            yield path


def _modules_searched(_: Project) -> dict[str, list[str]]:
    return {}


def files_importing(project: Project, *packages: str, through: str = "") -> list[str]:
    """The `.py` files that import one of these top-level packages, directly or from `through`."""
    way = rf"(?:(?:.*\.)?{re.escape(through)}\.)?" if through else ""
    wanted = re.compile(rf"{way}(?:{'|'.join(map(re.escape, packages))})(?:\.|$)")
    words = [package.encode() for package in packages]
    contents = ((path, project.read(path, keep=False) or b"") for path in project.glob("*.py"))
    return [
        path
        for path, data in contents
        if any(word in data for word in words)
        and any(map(wanted.match, modules_imported_by(project, path)))
    ]


def always_loaded(project: Project, path: str, skipping: Container[str] = ()) -> Iterator[str]:
    """The file, and the project's files that it imports at its top level, directly or not."""
    queue, seen = [path], {path}
    for file in (each for each in queue if each not in skipping):
        yield file
        new = [other for other in project.fact(_files_imported_by, file) if other not in seen]
        seen.update(new)
        queue += new


def _files_imported_by(project: Project, path: str) -> list[str]:
    files: list[str] = []
    for module in sorted(modules_always_imported_by(project, path)):
        name = module.lstrip(".")
        if dots := len(module) - len(name):
            roots = list(folders_above(path))[dots - 1 : dots]
        else:
            roots = [*project.fact(_roots_by_module).get(name.partition(".")[0], ())]
            roots += [] if project.has(join(parent(path), "__init__.py")) else [parent(path)]
        stems = (join(root, *filter(None, name.split("."))) for root in roots)
        files += (file for stem in stems for file in (f"{stem}.py", join(stem, "__init__.py")))
    return list(dict.fromkeys(filter(project.has, files)))


def _roots_by_module(project: Project) -> dict[str, list[str]]:
    """For each top-level name, the import roots that have a file or a folder of code by it."""
    roots = project.fact(_import_roots)
    by_name: dict[str, dict[str, None]] = defaultdict(dict)
    for path in project.glob("*.py"):
        child = path.removesuffix(".py")
        for folder in folders_above(path):
            if folder in roots:
                by_name[last_part(child)][folder] = None
            child = folder
    return {name: list(folders) for name, folders in by_name.items()}


def top_level_packages(project: Project) -> list[str]:
    """The packages at the root of a project that can be installed, or in its `src`."""
    if not any(project.has(join(project.base, name)) for name in PACKAGING):
        return []
    roots = [project.base, *(join(project.base, inner) for inner in _SOURCE_FOLDERS)]
    folders = map(parent, project.glob("__init__.py"))
    packages = (folder for folder in folders if folder not in roots and parent(folder) in roots)
    return [folder for folder in packages if not _NOT_INSTALLED.fullmatch(last_part(folder))]


def module_name(path: str) -> str:
    """The last part of the name that a file is imported by."""
    return last_part(path.removesuffix("/__init__.py")).removesuffix(".py")


def files_by_module(project: Project) -> dict[str, list[str]]:
    files = defaultdict(list)
    for path in project.glob("*.py"):
        files[module_name(path)].append(path)
    return dict(files)


def python_files_by_folder(project: Project) -> dict[str, list[str]]:
    by_folder = defaultdict(list)
    for path in project.glob("*.py", "*.ipynb"):
        by_folder[parent(path)].append(path)
    return dict(by_folder)


def is_own_module(source: PythonCode, name: str) -> bool:
    """Whether importing this top-level name here gives the project's code, not an installed one."""
    project = source.project
    for path in project.fact(files_by_module).get(name, ()):
        is_package = last_part(path) == "__init__.py"
        folder = parent(parent(path) if is_package else path)
        is_beside_script = folder == source.folder and not project.has(join(folder, "__init__.py"))
        if path == source.path and (not is_package or _imports_whole(source, name)):
            continue  # a wrapper that is named after the package that it wraps
        if is_beside_script or folder in project.fact(_import_roots):
            return True
    return False


def is_first_party(project: Project, name: str) -> bool:
    """As isort and Ruff see it: they look at the root and `src`, and count any folder of code."""
    places = (join(folder, name) for folder in (project.base, join(project.base, "src")))
    folders = project.fact(python_files_by_folder)
    return any(place in folders or project.has(f"{place}.py") for place in places)


def _import_roots(project: Project) -> set[str]:
    """The folders whose modules any file may import: the root, and those that get installed."""
    folders = {project.base, *map(parent, project.glob(*PACKAGING))}
    packages = {folder for folder in folders if project.has(join(folder, "__init__.py"))}
    tops = {project.base} | (folders - packages)
    return tops | {join(folder, inner) for folder in tops for inner in _SOURCE_FOLDERS}


def _imports_whole(source: PythonCode, name: str) -> bool:
    imports = source.names.imports
    return any(item.module == name and isinstance(item.statement, ast.Import) for item in imports)
