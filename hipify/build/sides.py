"""Which builds a CMake command or a Makefile's statement is part of."""

import re
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from rocm_migrate.languages.build_file import Branch
from rocm_migrate.languages.cmake import CMakeFile, Command
from rocm_migrate.languages.make import Statement


class Side(Enum):
    BOTH = "both"
    HIP = "hip"
    NVIDIA = "nvidia"  # the HIP build skips it after a test of USE_HIP
    OTHER_SYSTEM = "other-system"  # Windows or macOS only
    LINUX = "linux"  # only for a test, whose `else` is then for other systems


_OPPOSITES = {Side.HIP: Side.NVIDIA, Side.NVIDIA: Side.HIP, Side.LINUX: Side.OTHER_SYSTEM}
_STRONGEST_FIRST = (Side.NVIDIA, Side.HIP, Side.OTHER_SYSTEM)


class _Reach(NamedTuple):
    inside: frozenset[Side]  # what is true in the branch
    after: frozenset[Side]  # what is true in the later branches of its conditional


def side_of(statement: Command | Statement) -> Side:
    if statement.branch is None:
        return Side.BOTH
    where_true = _in_cmake if isinstance(statement, Command) else _in_make
    inside = statement.branch.fact(_reach, where_true).inside
    return next((side for side in _STRONGEST_FIRST if side in inside), Side.BOTH)


def is_shared(statement: Command | Statement) -> bool:
    """Whether it was written for CUDA on Linux, even if the HIP build now skips it."""
    return side_of(statement) in (Side.BOTH, Side.NVIDIA)


def shared_commands(file: CMakeFile) -> list[Command]:
    return file.fact(_shared_commands)


def _shared_commands(file: CMakeFile) -> list[Command]:
    return list(filter(is_shared, file.commands))


def _reach(branch: Branch, where_true: Callable[[str], Side]) -> _Reach:
    before: frozenset[Side] = frozenset()
    if branch.previous:
        before = branch.previous.fact(_reach, where_true).after
    elif branch.outer:
        before = branch.outer.fact(_reach, where_true).inside
    own = where_true(branch.test)
    return _Reach(before | {own}, before | {_OPPOSITES.get(own, Side.BOTH)})


def _in_cmake(test: str) -> Side:
    if re.fullmatch(r"(?:NOT )?USE_HIP", test):
        return Side.NVIDIA if test.startswith("NOT") else Side.HIP
    if re.fullmatch(r"(?:NOT )?(?:WIN32|MSVC|APPLE)", test):
        return Side.LINUX if test.startswith("NOT") else Side.OTHER_SYSTEM
    return Side.LINUX if test == "UNIX" else Side.BOTH


def _in_make(test: str) -> Side:
    keyword = re.search(r"\bif(n?)(eq|def)\b", test)
    if not keyword:
        return Side.BOTH
    if re.search(r"\bUSE_HIP\b", test):
        is_on = keyword[2] == "def" or bool(re.search(r"\b1\b", test))
        return Side.HIP if is_on != bool(keyword[1]) else Side.NVIDIA
    if re.search(r"\(OS\) *, *Windows_NT|\) *, *[Dd]arwin", test):
        return Side.LINUX if keyword[1] else Side.OTHER_SYSTEM
    return Side.BOTH
