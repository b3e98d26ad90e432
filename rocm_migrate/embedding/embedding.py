"""Copies the modules of `rocm_compat` that a project needs into it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rocm_migrate.embedding.contents import (
    NAMES_TABLE,
    files_for,
    files_providing,
    helper_sources,
    names_defined_in,
)
from rocm_migrate.embedding.packaging_lists import ship_helper
from rocm_migrate.embedding.placement import HELPER, home_for
from rocm_migrate.engine.companions import FileState, file_state
from rocm_migrate.engine.findings import Concern, Need, Requirement
from rocm_migrate.engine.generated import is_generated, stamp
from rocm_migrate.engine.paths import is_within, join, last_part, parent, relative
from rocm_migrate.engine.plan import Planner
from rocm_migrate.engine.project import Project
from rocm_migrate.languages.packaging.declarations import PACKAGING_FILES

# For each value of --runtime that adds no copy: the package to install, and what to import it from.
INSTALLED = {
    "package": (Requirement("rocm-migrate", "provides rocm_compat"), "rocm_migrate"),
    "standalone": (
        Requirement(
            "rocm-compat",
            "provides rocm_compat; add it to the project's requirements. It is not on PyPI: use a "
            "wheel or a git URL of the rocm_compat folder in rocm-migrate's repository",
        ),
        "",
    ),
}
_DEPENDENCY_FILES = ("*requirements*.txt", "*requirements*.in", "requirements/*", *PACKAGING_FILES)
_DEPENDENCY = re.compile(
    rb"(?im)^[^#\n]*(?:\brocm-compat\b|\brocm_compat(?:-\d|\s*@)|\S#\S*subdirectory=rocm_compat)"
)
_LOADER = '''\
"""Lets the scripts in this folder import the project's rocm_compat."""

import importlib.util
import os
import sys

_path = os.path.join(os.path.dirname(os.path.realpath(__file__)), {path})
_spec = importlib.util.spec_from_file_location(__name__, os.path.normpath(_path))
sys.modules[__name__] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules[__name__])
'''


@dataclass(frozen=True)
class HelperCopy(Need):
    home: str
    modules: frozenset[str]
    loaders: tuple[str, ...] = ()

    @classmethod
    def meet(cls, needs: Sequence[HelperCopy], plan: Planner) -> None:
        modules: dict[str, set[str]] = defaultdict(set)
        for need in needs:
            modules[need.home] |= need.modules
            for folder in need.loaders:
                nearby = join(folder, HELPER)
                if nearby == need.home or _has_copy(plan.project, nearby):
                    modules[nearby] |= need.modules
                else:
                    target = relative(f"{need.home}/__init__.py", folder)
                    literal = '"{}"'.format(repr(target)[1:-1].replace('"', '\\"'))
                    _write(plan, f"{nearby}.py", _LOADER.format(path=literal).encode())
        for home, wanted in sorted(modules.items()):
            # A copy is of one release, so what is already there is brought up to date too.
            present = _files_in(plan.project, home)
            wanted |= _files_of_names_in(plan.project, _outdated(plan.project, home, present))
            files = files_for(plan.project, wanted, present)
            for file in files:
                _write(plan, f"{home}/{file}", helper_sources()[file])
            ship_helper(plan, home, sorted({parent(file) for file in files}))


def helper_need(project: Project, path: str, modules: Iterable[str]) -> Need:
    """The helper for a file that is not Python, and runs one of these modules by its path."""
    if installed := INSTALLED.get(runtime_of(project)):
        return installed[0]
    return HelperCopy(home_for(project, path), frozenset(modules))


def runtime_of(project: Project) -> str:
    """The --runtime setting. A project that requires the helper's own package gets no copy."""
    runtime = project.settings.runtime
    return "standalone" if runtime == "embed" and project.fact(_requires_helper) else runtime


def _requires_helper(project: Project) -> bool:
    texts = (project.read(path) or b"" for path in project.glob(*_DEPENDENCY_FILES))
    is_required = any(b"compat" in text and _DEPENDENCY.search(text) for text in texts)
    return is_required and not project.glob(f"{HELPER}/__init__.py")


def has_files(project: Project, home: str, wanted: frozenset[str]) -> bool:
    """Whether the copy at `home` has all that the project uses of these top-level files."""
    present = _files_in(project, home)
    if outdated := _outdated(project, home, present):
        # Another release divided the code differently, so only the top-level files are compared.
        return wanted <= {*present, *_files_of_names_in(project, outdated), NAMES_TABLE}
    files = files_for(project, wanted, present)
    return all(project.is_taken(f"{home}/{file}") for file in files)


def _files_in(project: Project, home: str) -> list[str]:
    return [path[len(home) + 1 :] for path in project.glob("*.py") if is_within(path, home)]


def _outdated(project: Project, home: str, files: Iterable[str]) -> list[str]:
    sources = helper_sources()
    paths = {f"{home}/{file}": sources[file] for file in files if file in sources}
    return [path for path in paths if file_state(project, path, paths[path]) is FileState.STALE]


def _files_of_names_in(project: Project, outdated: Iterable[str]) -> set[str]:
    """A name may have moved to another module since these files were made. It must keep working."""
    top_level = (path for path in outdated if last_part(parent(path)) == HELPER)
    names = (name for path in top_level for name in names_defined_in(project.read(path) or b""))
    return {file for name in names for file in files_providing(name)}


def _has_copy(project: Project, folder: str) -> bool:
    return is_generated(project.read(f"{folder}/__init__.py") or b"")


def _write(plan: Planner, path: str, source: bytes) -> None:
    if file_state(plan.project, path, source) not in (
        FileState.CURRENT,
        FileState.EDITED,
    ):
        content = stamp(source, origin=f"its {HELPER}", source=source, path=path)
        plan.create(path, content, Concern.HELPER)
