"""Copies the modules of `rocm_compat` that a project needs into it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rocm_migrate import rocm_compat
from rocm_migrate.embedding.packaging_lists import ship_helper
from rocm_migrate.embedding.placement import HELPER, home_for
from rocm_migrate.engine.companions import FileState, file_state
from rocm_migrate.engine.findings import Concern, Need, Requirement
from rocm_migrate.engine.generated import is_generated, stamp
from rocm_migrate.engine.paths import is_within, join, parent, relative
from rocm_migrate.engine.plan import Planner
from rocm_migrate.engine.project import Project
from rocm_migrate.languages.python.modules import modules_in

INSTALLED_HELPER = Requirement("rocm-migrate", "provides rocm_compat")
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


@cache
def helper_sources() -> dict[str, bytes]:
    """Each file of this release's helper, by its path inside the helper."""
    folder = Path(rocm_compat.__file__).parent
    return {
        file.relative_to(folder).as_posix(): file.read_bytes().replace(b"\r\n", b"\n")
        for file in sorted(folder.rglob("*.py"))
    }


@cache
def module_providing(name: str) -> str | None:
    """The helper's module that has this name, or that gives it to `rocm_compat`."""
    if f"{name}.py" in helper_sources():
        return name
    names = rocm_compat._MODULES
    return next((module for module, given in names.items() if name in given.split()), None)


def _module_of(file: str) -> str:
    return file.partition("/")[0].removesuffix(".py")


def _files_for(modules: Iterable[str]) -> list[str]:
    """The files of these top-level modules, and of all that they import."""
    sources = helper_sources()
    wanted = list(dict.fromkeys(modules))
    for module in wanted:
        # The package's own `__init__` loads the rest only on use.
        files = (file for file in sources if _module_of(file) == module != "__init__")
        for file in files:
            to_top = "." * (file.count("/") + 1)
            for imported in sorted(modules_in(sources[file])):
                name = imported.removeprefix(to_top).partition(".")[0]
                if imported.startswith(to_top) and name and name not in wanted:
                    wanted.append(name)
    return [file for file in sources if _module_of(file) in {"__init__", *wanted}]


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
            inside = (path for path in plan.project.glob("*.py") if is_within(path, home))
            files = _files_for([*wanted, *(_module_of(path[len(home) + 1 :]) for path in inside)])
            for file in files:
                _write(plan, f"{home}/{file}", helper_sources()[file])
            ship_helper(plan, home, sorted({parent(file) for file in files}))


def helper_need(project: Project, path: str, modules: Iterable[str]) -> Need:
    """The helper for a file that is not Python, and runs one of these modules by its path."""
    if project.settings.runtime == "package":
        return INSTALLED_HELPER
    return HelperCopy(home_for(project, path), frozenset(modules))


def _has_copy(project: Project, folder: str) -> bool:
    return is_generated(project.read(f"{folder}/__init__.py") or b"")


def _write(plan: Planner, path: str, source: bytes) -> None:
    if file_state(plan.project, path, source) not in (
        FileState.CURRENT,
        FileState.EDITED,
    ):
        content = stamp(source, origin=f"its {HELPER}", source=source, path=path)
        plan.create(path, content, Concern.HELPER)
