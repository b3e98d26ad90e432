"""The constructs that HIP cannot compile and no fix repairs."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from rocm_migrate.hipify.analysis.project_file import ProjectFile
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.libraries import (
    ASYNC_COPIES,
    LIBCUDACXX,
    MISSING_NAMESPACES,
    with_missing_name,
)
from rocm_migrate.hipify.catalog.names import API_NAME, VECTOR_TYPE, table
from rocm_migrate.hipify.shims import SUPPLIER
from rocm_migrate.languages.cpp.files import is_translation_unit
from rocm_migrate.languages.cpp.tokens import Code, Directive, Token


class ObstacleKind(Enum):
    NAME = auto()
    HEADER = auto()
    LIBRARY = auto()
    PTX = auto()
    GROUP = auto()


class Obstacle(NamedTuple):
    kind: ObstacleKind
    token: Token
    advice: str = ""


_ASYNC = ("barrier", "pipeline", "memcpy_async", "make_pipeline", "pipeline_shared_state")
_LIBCUDACXX = ("std", "atomic", "atomic_ref", "ptx", "thread_scope", "aligned_size_t", *_ASYNC)
GROUP_FUNCTIONS_MISSING = frozenset(
    "labeled_partition memcpy_async wait wait_prior cluster_group this_cluster inclusive_scan "
    "exclusive_scan invoke_one invoke_one_broadcast block_tile_memory reduce_update_async "
    "reduce_store_async".split()
)
GROUP_METHODS_MISSING = frozenset(
    "num_blocks block_rank dim_threads dim_blocks barrier_arrive barrier_wait".split()
)
_NVCC_VALUES = frozenset(("__CUDA_ARCH__", "__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__"))
_OF_THE_SAMPLES = re.compile(r"helper_(?:cuda\w*|cusolver|math)\.h|cutil(?:_\w+)?\.h")
_COPY_IT = "It comes from NVIDIA's samples: copy it into the project, and run again to port it"
_GROUP_SHUFFLES = ("shfl", "shfl_up", "shfl_down", "shfl_xor")
_PTX = re.compile(
    r"\.(?:[bfsu](?:8|16|32|64)|sync|global|shared|async|pred|aligned|cta|gl|sys)\b"
    r"|%(?:lane|warp|sm|clock|globaltimer)|\b(?:trap|exit|brkpt);|griddepcontrol"
)


def obstacles(source: ProjectFile) -> list[Obstacle]:
    """On every side of every `#if`. Get them with `source.fact(obstacles)`."""
    finders = (_headers, _names, _libraries, _ptx, _groups)
    found = [obstacle for finder in finders for obstacle in finder(source)]
    return sorted(found, key=lambda obstacle: obstacle.token.start)


def qualified(source: ProjectFile, namespace: str) -> Iterator[Token]:
    """The names that follow `namespace::`, under its aliases too."""
    cpp = source.cpp
    alias = rf"\bnamespace\s+(\w+)\s*=\s*(?:::)?{namespace}\s*;"
    files = [file.cpp for file in source.closure if namespace in file.cpp.names]
    spellings = {name for file in files for name in re.findall(alias, file.masked)}
    for owner in cpp.find({namespace, *spellings}):
        joint = cpp.after(owner.end)
        if joint.text == "::" and not cpp.is_member(owner):
            yield cpp.after(joint.end)


def group_names(source: ProjectFile, names: frozenset[str]) -> list[Token]:
    """The uses of these names from cooperative groups."""
    if source.cpp.names.isdisjoint(names) or not source.sees("cooperative_groups"):
        return []
    found = [token for token in qualified(source, "cooperative_groups") if token.text in names]
    if any(source.cpp.search(r"using\s+namespace\s+cooperative_groups")):
        bare = (token for token in source.cpp.find(names) if not source.cpp.is_member(token))
        found += (token for token in bare if not source.defines(token.text))
    return sorted(found, key=lambda token: token.start)


def is_status_case(cpp: Code, name: Token) -> bool:
    """Whether this is a status code as the label of a `case`."""
    is_label = cpp.before(name.start).text == "case" and cpp.after(name.end).text == ":"
    return is_label and bool(re.match(r"cudaError|CUFFT_|\w+_(?:STATUS|ERROR)_", name.text))


def _headers(source: ProjectFile) -> Iterator[Obstacle]:
    for include in source.cpp.includes:
        name = include.header.text
        advice = headers.advice(name) or (_COPY_IT if _OF_THE_SAMPLES.fullmatch(name) else None)
        if advice and not headers.equivalent(name) and not source.included_file(include):
            yield Obstacle(ObstacleKind.HEADER, include.header, advice)


def _names(source: ProjectFile) -> Iterator[Obstacle]:
    cpp, lacking = source.cpp, table().missing
    names = {name for name in cpp.names & lacking if name not in SUPPLIER}
    names = {name for name in names if API_NAME.match(name) or source.has_device_code}
    names |= _NVCC_VALUES & cpp.names
    for token in cpp.find({name for name in names if not source.defines(name)}):
        directive = cpp.directive_at(token.start)
        is_call = cpp.after(token.end).text == "("
        is_used = is_call or API_NAME.match(token.text) or token.text in _NVCC_VALUES
        is_code = not directive or _is_macro_in_use(source, directive)
        if is_used and is_code and not cpp.is_member(token) and not is_status_case(cpp, token):
            yield Obstacle(ObstacleKind.NAME, token)
    for token in qualified(source, "cub") if "cub" in cpp.names else ():
        if f"cub::{token.text}" in lacking:
            yield Obstacle(ObstacleKind.NAME, token._replace(text=f"cub::{token.text}"))


def _is_macro_in_use(source: ProjectFile, line: Directive) -> bool:
    """A header's macros may be for other projects, so they all count."""
    if line.keyword != "define":
        return False
    name = source.cpp.after(line.argument.start).text
    uses = (use for file in source.closure for use in file.cpp.find([name]))
    return not is_translation_unit(source.path) or len(list(islice(uses, 2))) > 1


def _libraries(source: ProjectFile) -> Iterator[Obstacle]:
    cpp = source.cpp
    libraries = {name: row for name in cpp.names if (row := with_missing_name(name))}
    for token in cpp.find({name for name in libraries if not source.defines(name)}):
        if not cpp.is_member(token):
            yield Obstacle(ObstacleKind.LIBRARY, token, libraries[token.text].advice)
    for token in cpp.find({"cuda", *MISSING_NAMESPACES}):
        joint = cpp.after(token.end)
        member = cpp.after(joint.end).text if joint.text == "::" else ""
        if cpp.is_member(token):
            continue
        if token.text == "nvcuda" or (member and token.text != "cuda"):
            yield Obstacle(ObstacleKind.LIBRARY, token, MISSING_NAMESPACES[token.text].advice)
        elif member in _LIBCUDACXX and _includes_libcudacxx(source):
            if member == "std" and source.fact(_aliases_std):
                continue
            name = Token(f"cuda::{member}", token.start, cpp.after(joint.end).end)
            yield Obstacle(
                ObstacleKind.LIBRARY,
                name,
                (ASYNC_COPIES if member in _ASYNC else LIBCUDACXX).advice,
            )


def _includes_libcudacxx(source: ProjectFile) -> bool:
    """Otherwise `cuda::` is a namespace of the project's, or of OpenCV's."""
    reached = source.graph.headers_reached(source.path)
    return any(name.startswith(("cuda/", "thrust/", "cub/", "cooperative_")) for name in reached)


def _aliases_std(source: ProjectFile) -> bool:
    """Whether the project makes `cuda::std` mean `std`, as a port by hand does."""
    alias = r"\bnamespace\s+cuda\s*\{\s*namespace\s+std\s*="
    return any(any(file.cpp.search(alias)) for file in source.closure if "cuda" in file.cpp.names)


def _ptx(source: ProjectFile) -> Iterator[Obstacle]:
    cpp = source.cpp
    for token in cpp.find(("asm", "__asm", "__asm__")):
        qualifier = cpp.after(token.end)
        call = cpp.call(qualifier if "volatile" in qualifier.text else token)
        if call and _PTX.search(cpp.text, token.end, call.close) and source.has_device_code:
            yield Obstacle(ObstacleKind.PTX, Token(token.text, token.start, call.close + 1))


def _groups(source: ProjectFile) -> Iterator[Obstacle]:
    cpp = source.cpp
    if not source.has_device_code or not source.sees("cooperative_groups"):
        return
    for token in group_names(source, GROUP_FUNCTIONS_MISSING):
        yield Obstacle(
            ObstacleKind.GROUP, token, "write it with shuffles, barriers and plain copies"
        )
    for token in cpp.find(GROUP_METHODS_MISSING):
        if cpp.before(token.start).text == "." and cpp.after(token.end).text == "(":
            yield Obstacle(ObstacleKind.GROUP, token, "use size(), sync() or the built-in indices")
    for tile in cpp.search(r"\b(?:tiled_partition|thread_block_tile)\s*<\s*\d+"):
        if int(tile.text.partition("<")[2]) > 32:
            name = tile._replace(text="".join(tile.text.split()) + ">")
            yield Obstacle(
                ObstacleKind.GROUP, name, "a tile cannot span waves, so use shared memory"
            )
    yield from _vector_shuffles(source)


def _vector_shuffles(source: ProjectFile) -> Iterator[Obstacle]:
    cpp = source.cpp
    shuffles = [name for name in cpp.find(_GROUP_SHUFFLES) if cpp.is_member(name)]
    vectors = set()  # each with its function; the members of structs have none
    for declared in cpp.search(rf"\b{VECTOR_TYPE}\s+\w+(?:, *\w+(?= *[,;]))*") if shuffles else ():
        function = source.function_at(declared.start)
        vectors |= {(name, function) for name in re.findall(r"\w+", declared.text)[1:]}
    for call in filter(None, map(cpp.call, shuffles)):
        owner, _, name = call.arguments[0].text.rpartition(".") if call.arguments else ("", "", "")
        function = source.function_at(call.close)
        if (name, None if owner else function) in vectors and (owner, function) not in vectors:
            shuffle = call.name._replace(text=f"{call.name.text}() of a vector")
            yield Obstacle(ObstacleKind.GROUP, shuffle, "shuffle each component by itself")
