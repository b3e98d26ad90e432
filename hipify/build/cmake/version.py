"""The CUDA version that the HIP build answers with, and what a project's tests make of it."""

import re

from rocm_migrate.hipify.build.sides import Side, side_of
from rocm_migrate.languages.cmake import CMakeFile, Command

MAJOR, MINOR = 12, 9
STAND_IN = f"{MAJOR}.{MINOR}"
_VARIABLE = r"(?:CUDA_VERSION|CUDAToolkit_VERSION|CMAKE_CUDA_COMPILER_VERSION)(?:_[A-Z]+)?"
_COMPARISON = rf"(NOT )?(?:\$\{{)?({_VARIABLE})\}}? (?:VERSION_)?([A-Z_]+) (\d+(?:\.\d+)*)"
_ONLY_FLAGS = ("set", "list", "string", "if", "else", "elseif", "endif", "message")


def needs_a_person(file: CMakeFile, test: Command) -> bool:
    """Whether an `if` on CUDA's version decides more than flags, or may stop the HIP build."""
    if test.name not in ("if", "elseif") or not re.search(rf"\b{_VARIABLE}\b", test.text):
        return False
    if "USE_HIP" in test.values:
        return False
    block = [
        command for command in file.block_of(test) if side_of(command) is not Side.OTHER_SYSTEM
    ]
    if any(command.name not in _ONLY_FLAGS for command in block):
        return True
    split = next((at for at, command in enumerate(block) if command.depth <= test.depth), 0)
    reached = {True: block[:split], False: block[split:], None: block}[_holds(test)]
    return any(command.first in ("FATAL_ERROR", "SEND_ERROR") for command in reached)


def _holds(test: Command) -> bool | None:
    """None for anything but one comparison with a number."""
    found = re.fullmatch(_COMPARISON, " ".join(test.values))
    if not found:
        return None
    negated, variable, operator, number = found.groups()
    ours = {"MAJOR": (MAJOR,), "MINOR": (MINOR,)}.get(variable.rpartition("_")[2], (MAJOR, MINOR))
    left, right = ((*parts, 0, 0)[:3] for parts in (ours, map(int, number.split("."))))
    order = "LESS" if left < right else "GREATER" if left > right else "EQUAL"
    return (order in operator) != bool(negated)
