"""Whether a default build on Linux skips a location in a C++ file."""

import re
from collections.abc import Callable
from functools import cache, partial

from rocm_migrate.api import Project
from rocm_migrate.hipify.analysis.includes import reach
from rocm_migrate.hipify.analysis.layouts import BUILD_FILES
from rocm_migrate.hipify.analysis.own_port import OTHER_BUILDS
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.build.optional import (
    GPU_SWITCH,
    is_in_a_build,
    is_in_optional_package,
    is_optional_macro,
    is_optional_source,
)
from rocm_migrate.languages.cpp.files import SOURCES, is_translation_unit
from rocm_migrate.system.text import words_in

_OTHER_SYSTEMS = frozenset(
    "_WIN32 _WIN64 WIN32 WIN64 _MSC_VER __APPLE__ __QNX__ __ANDROID__ __aarch64__".split()
)
# What a compiler or another library's header may define.
_FROM_ELSEWHERE = re.compile(
    r"_|defined$|true$|linux$|unix$|NDEBUG$|M_|CU|NV|HIP|ROCM|GL|AT_|C10_|CV_|TORCH|THRUST|EIGEN|BOOST"
    r"|PY|HAVE_OPENCV|.*(?:VERSION|MAJOR|MINOR|_MAX|_MIN|_HP*_*|_HIP|_ROCM)$"
)
_MAY_DEFINE = (*BUILD_FILES, *OTHER_BUILDS, "*.in", "*.py", "*.sh", "*.toml", "*.vcxproj", "BUILD")


def is_optional(source: CudaSource, offset: int) -> bool:
    return _is_switched_off(source, offset) or not source.fact(_is_needed)


def _is_switched_off(source: CudaSource, offset: int) -> bool:
    is_unset, is_zero = source.project.fact(_defaults)
    return source.branches.is_skipped_without(offset, is_unset, is_zero=is_zero)


def _is_needed(source: CudaSource) -> bool:
    """Whether a default build compiles the file. A header that no source includes counts too."""
    if is_in_optional_package(source.project, source.path):
        return False

    def needing(path: str) -> list[str]:
        users = filter(None, map(source.other, source.graph.includers(path)))
        return [user.path for user in users if path in user.fact(_needed_includes)]

    if not source.graph.upward.has_any(source.path, "units", is_translation_unit):
        return True
    units = filter(is_translation_unit, reach([source.path], needing))
    # A source that others include is compiled on its own only if a build says so.
    built = (u for u in units if not source.graph.includers(u) or is_in_a_build(source.project, u))
    return any(not is_optional_source(source.project, unit) for unit in built)


def _needed_includes(source: CudaSource) -> set[str | None]:
    return {
        source.graph.resolve(source.path, include.header.text, include.quoted)
        for include in source.cpp.includes
        if not _is_switched_off(source, include.header.start)
    }


def _defaults(project: Project) -> tuple[Callable[[str], bool], Callable[[str], bool]]:
    return cache(partial(_is_unset, project)), cache(partial(_is_zero, project))


def _is_unset(project: Project, macro: str) -> bool:
    if macro in _OTHER_SYSTEMS:
        return True
    return macro.encode() not in project.fact(_defined) and _is_left_to_the_sources(project, macro)


def _is_zero(project: Project, macro: str) -> bool:
    is_always_zero = project.fact(_defined).get(macro.encode(), False)
    return is_always_zero and _is_left_to_the_sources(project, macro)


def _is_left_to_the_sources(project: Project, macro: str) -> bool:
    """Whether neither a default build nor another library defines the macro."""
    if not macro.isidentifier() or GPU_SWITCH.search(macro):
        return False
    if macro.encode() in project.fact(_in_build_files):
        return is_optional_macro(project, macro)
    return not _FROM_ELSEWHERE.match(macro)


def _defined(project: Project) -> dict[bytes, bool]:
    """The macros that the sources define, and whether each definition gives the value 0."""
    # Not after `//`. The pattern starts with a literal, which makes the search much faster.
    definition = re.compile(
        rb"#(?<!//#)(?<!// #)[ \t]*define[ \t]+(\w+)([ \t]+0[ \t]*(?:[\r\n]|/[/*]))?"
    )
    is_zero: dict[bytes, bool] = {}
    for path in project.glob(*SOURCES):
        for name, zero in definition.findall(CudaSource.code_of(project.read(path) or b"")):
            is_zero[name] = bool(zero) and is_zero.get(name, True)
    return is_zero


def _in_build_files(project: Project) -> set[bytes]:
    files = (project.read(path, keep=False) or b"" for path in project.glob(*_MAY_DEFINE))
    return {
        name
        for text in files
        for word in words_in(text)
        for name in (word, word.removeprefix(b"D"))
    }
