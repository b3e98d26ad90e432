"""Whether a file's import of the helper still finds it, as it may not once the file is moved."""

import posixpath
import re

from rocm_migrate.embedding.distributions import distribution_of
from rocm_migrate.embedding.placement import HELPER, Placement
from rocm_migrate.embedding.search_path import import_roots
from rocm_migrate.engine.paths import folders_above, is_within, join, parent
from rocm_migrate.engine.project import Project
from rocm_migrate.languages.python.source import PythonCode

_LOADED_PATH = re.compile(rb"""["']([^"'\n]*/__init__\.py)["']""")


def finds_helper(source: PythonCode, package: str, placement: Placement) -> bool:
    """`package` is what the file imports the helper from: a name, dots, or "" for the top level."""
    project = source.project
    if package.startswith("."):
        folders = list(folders_above(source.path))[len(package) - len(package.lstrip(".")) - 1 :]
        inner = filter(None, package.split("."))
        return bool(folders) and _is_in(project, join(folders[0], *inner))
    if package:
        return package in placement.parents or _is_shipped_with(source, package)
    if "" not in placement.parents and is_shipped(source):
        return False
    roots = import_roots(source)
    runs_from = [source.folder] if source.folder in roots else roots
    return any(_is_in(project, folder) for folder in runs_from)


def is_shipped(source: PythonCode) -> bool:
    distribution = distribution_of(source.project, source.path)
    packages = distribution.packages if distribution else ()
    return any(is_within(source.path, package) for package in packages)


def _is_shipped_with(source: PythonCode, package: str) -> bool:
    """Whether some package of the project has this name, and contains a copy."""
    project = source.project
    for copy in project.glob(f"{HELPER}/__init__.py"):
        folder = parent(parent(copy))
        distribution = distribution_of(project, copy)
        is_named = distribution and distribution.packages.get(folder) == package
        if is_named or f"/{folder}".endswith("/" + package.replace(".", "/")):
            return True
    return False


def _is_in(project: Project, folder: str) -> bool:
    """Whether the folder has a copy, or a loader that leads to one."""
    if project.is_taken(join(folder, HELPER, "__init__.py")):
        return True
    loader = project.read(join(folder, f"{HELPER}.py"))
    target = _LOADED_PATH.search(loader or b"")
    if target is None:
        return loader is not None
    return project.is_taken(posixpath.normpath(join(folder, target[1].decode(errors="replace"))))
