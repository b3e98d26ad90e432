"""The CUDA version that the HIP build reports, and the outcome of a project's tests of it."""

import re

from rocm_migrate.hipify.build.cmake.tree import tree_of
from rocm_migrate.hipify.build.sides import Side, side_of
from rocm_migrate.languages.cmake import CMakeFile, Command

MAJOR, MINOR = 12, 9
STAND_IN = f"{MAJOR}.{MINOR}"
_VARIABLE = r"(?:CUDA_VERSION|CUDAToolkit_VERSION|CMAKE_CUDA_COMPILER_VERSION)(?:_[A-Z]+)?"
_COMPARISON = rf"(NOT )?(?:\$\{{)?({_VARIABLE})\}}? (?:VERSION_)?([A-Z_]+) (\S+)"
_ONLY_FLAGS = ("set", "list", "string", "if", "else", "elseif", "endif", "message")


def decides_more_than_flags(file: CMakeFile, test: Command) -> bool:
    """Whether this is an `if` on CUDA's version that controls more than flags."""
    return any(command.name not in _ONLY_FLAGS for command in _block(file, test))


def _block(file: CMakeFile, test: Command) -> list[Command]:
    if test.name not in ("if", "elseif") or not re.search(rf"\b{_VARIABLE}\b", test.text):
        return []
    block = [] if "USE_HIP" in test.values else file.block_of(test)
    return [command for command in block if side_of(command) is not Side.OTHER_SYSTEM]


def may_stop_the_build(file: CMakeFile, test: Command) -> bool:
    """Whether this is an `if` on CUDA's version that may reject the reported version."""
    block = _block(file, test)
    split = next((at for at, command in enumerate(block) if command.depth <= test.depth), 0)
    reached = {True: block[:split], False: block[split:], None: block}[_outcome(file, test)]
    return any(map(is_error, reached))


def is_error(command: Command) -> bool:
    return command.name == "message" and command.first in ("FATAL_ERROR", "SEND_ERROR")


def _outcome(file: CMakeFile, test: Command) -> bool | None:
    """None for anything but one comparison with a number, or with a variable that is set to one."""
    found = re.fullmatch(_COMPARISON, " ".join(test.values))
    if not found:
        return None
    negated, variable, operator, number = found.groups()
    tree = tree_of(file)
    settings = tree.assignments.get(number.strip("${}"), ()) if tree else ()
    if len(settings) == 1:
        number = "".join(settings[0].values[1:2])
    if not re.fullmatch(r"\d{1,9}(?:\.\d{1,9})*", number):
        return None
    ours = {"MAJOR": (MAJOR,), "MINOR": (MINOR,)}.get(variable.rpartition("_")[2], (MAJOR, MINOR))
    left, right = ((*parts, 0, 0)[:3] for parts in (ours, map(int, number.split("."))))
    order = "LESS" if left < right else "GREATER" if left > right else "EQUAL"
    return (order in operator) != bool(negated)
