"""The uses of cooperative groups' tiles that HIP refuses."""

import re
from collections.abc import Iterator

from rocm_migrate.hipify.analysis.project_file import ProjectFile
from rocm_migrate.hipify.catalog.names import (
    BFLOAT16_TYPES,
    HALF_TYPES,
    VECTOR_TYPE,
    VECTOR_TYPES,
)
from rocm_migrate.languages.cpp.tokens import Token

_SHUFFLES = ("shfl", "shfl_up", "shfl_down", "shfl_xor")
_NOT_NUMBERS = (*VECTOR_TYPES, *HALF_TYPES, *BFLOAT16_TYPES)
_MAKES_ONE = re.compile(rf"(?:make_{VECTOR_TYPE}|__floats?2(?:half|bfloat16)\w*)\s*\(.*\)", re.S)
_PATH = re.compile(r"(?:\w+\s*(?:\.|->)\s*)*(\w+)((?:\s*\[[^][]*\])*)")


def shuffles_of_objects(source: ProjectFile) -> Iterator[Token]:
    """The name in each call that shuffles a vector, half, struct or pointer in a group."""
    cpp = source.cpp
    for call in filter(None, map(cpp.call, filter(cpp.is_member, cpp.find(_SHUFFLES)))):
        if call.arguments and _is_object(source, call.arguments[0]):
            yield call.name


def _is_object(source: ProjectFile, value: Token) -> bool:
    path = _PATH.fullmatch(value.text)
    if not path:
        return bool(_MAKES_ONE.fullmatch(value.text))
    name = source.cpp.after(value.start + path.start(1))
    declaration = source.declaration_of(name)
    if not declaration:  # such as in a macro
        return source.may_have_type(name.text, _NOT_NUMBERS)
    if declaration.type == "auto" and declaration.value:
        return bool(_MAKES_ONE.fullmatch(declaration.value.text))
    if declaration.pointers + len(declaration.lengths) > path[2].count("["):
        return True
    kind = declaration.type.partition("<")[0].rpartition("::")[2].strip()
    return kind in _NOT_NUMBERS or source.includes_any(_has_struct, kind)


def _has_struct(source: ProjectFile, name: str) -> bool:
    cpp = source.cpp
    return any(cpp.after(use.end).text in ("{", ":") for use in cpp.find([name]))


def nested_partitions(source: ProjectFile) -> Iterator[Token]:
    """The name in each `tiled_partition<N>` whose argument may be a tile."""
    cpp = source.cpp
    for call in filter(None, map(cpp.call, cpp.find(["tiled_partition"]))):
        if len(call.arguments) == 1 and "tile" in _origin(source, call.arguments[0]):
            yield call.name


def constant_sizes(source: ProjectFile) -> Iterator[Token]:
    """Each `size()` of a tile in the value of a constant."""
    cpp = source.cpp
    for statement in cpp.search(r"(?:constexpr|static_assert|__shared__)\b[^;{}]*;"):
        for call in cpp.search(r"\b(?:size|num_threads)(?=\(\))", statement.start, statement.end):
            owner = cpp.before(cpp.before(call.start).start)
            if owner.text == ")":  # decltype(tile)::size()
                owner = cpp.before(owner.start)
            is_member = cpp.before(call.start).text in (".", "::")
            if is_member and re.search("tiled_partition|thread_block_tile", _origin(source, owner)):
                yield call


def _origin(source: ProjectFile, group: Token) -> str:
    """The text that says what kind of group this is: its type, and the value of an `auto`."""
    declaration = source.declaration_of(group) if group.text.isidentifier() else None
    if not declaration:
        return group.text
    if declaration.type == "auto" and declaration.value:
        return declaration.value.text
    return declaration.type


def grid_thread_indices(source: ProjectFile) -> Iterator[Token]:
    """Each `thread_index()` of a grid. HIP has it only for a block."""
    cpp = source.cpp
    for name in filter(cpp.is_member, cpp.find(["thread_index"])):
        if "grid" in _origin(source, cpp.before(cpp.before(name.start).start)):
            yield name
