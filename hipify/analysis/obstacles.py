"""The constructs that HIP cannot compile, and for which there is no fix."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from rocm_migrate.api import Project
from rocm_migrate.hipify.analysis import scale_types, tiles
from rocm_migrate.hipify.analysis.project_file import ProjectFile, mentions
from rocm_migrate.hipify.analysis.ptx_statements import ptx_statements
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.libraries import (
    LIBCUDACXX,
    MISSING_NAMESPACES,
    WMMA,
    Library,
    with_missing_name,
)
from rocm_migrate.hipify.catalog.names import API_NAME, table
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


_LIBCUDACXX_MISSING = frozenset(
    "ptx device latch binary_semaphore counting_semaphore annotated_ptr access_property "
    "pipeline_producer_commit memcpy_async_tx proclaim_return_type proclaim_copyable_arguments "
    "counting_iterator transform_iterator constant_iterator discard_iterator zip_iterator "
    "make_counting_iterator make_transform_iterator make_zip_iterator stream_ref mr execution "
    "round_down fast_mod_div bitfield_extract bitfield_insert ilog2 is_power_of_two".split()
)
_BARRIER_METHODS_MISSING = ("arrive_and_drop", "wait_parity", "try_wait_parity")
_WMMA_MISSING = ("experimental", "bmma_sync")
GROUP_FUNCTIONS_MISSING = frozenset(
    "details cluster_group this_cluster reduce_update_async reduce_store_async "
    "inclusive_scan_update exclusive_scan_update".split()
)
GROUP_METHODS_MISSING = frozenset(
    "num_blocks block_index block_rank dim_threads dim_blocks barrier_arrive barrier_wait".split()
)
_NVCC_VALUES = frozenset(
    "__CUDA_ARCH__ __CUDACC_VER_MAJOR__ __CUDACC_VER_MINOR__ CUB_VERSION".split()
)
_FROM_CUDA_SAMPLES = re.compile(
    r"helper_(?:cuda\w*|cusolver|math|functions|timer|image|string|gl)\.h|cutil(?:_\w+)?\.h"
)
_COPY_IT = "It comes from NVIDIA's samples: copy it into the project, and run again to port it"


def obstacles(source: ProjectFile) -> list[Obstacle]:
    """The obstacles in all branches of every `#if`. Get them with `source.fact(obstacles)`."""
    finders = (_headers, _names, _libraries, _ptx, _groups)
    found = [obstacle for finder in finders for obstacle in finder(source)]
    return sorted(found, key=lambda obstacle: obstacle.token.start)


def qualified(source: ProjectFile, namespace: str) -> Iterator[Token]:
    """The names that follow `namespace::`, under its aliases too."""
    cpp = source.cpp
    alias = rf"\bnamespace\s+(\w+)\s*=\s*(?:::)?{namespace}\s*;"
    files = [file.cpp for file in source.included_where(_has_alias, alias, namespace)]
    spellings = {name for file in files for name in re.findall(alias, file.masked)}
    for owner in cpp.find({namespace, *spellings}):
        joint = cpp.after(owner.end)
        if joint.text == "::" and not cpp.is_member(owner):
            yield cpp.after(joint.end)


def _has_alias(source: ProjectFile, alias: str, namespace: str) -> bool:
    return namespace in source.cpp.names and any(source.cpp.search(alias))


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
        advice = headers.advice(name) or (_COPY_IT if _FROM_CUDA_SAMPLES.fullmatch(name) else None)
        if advice and not headers.equivalent(name) and not source.included_file(include):
            yield Obstacle(ObstacleKind.HEADER, include.header, advice)


def _names(source: ProjectFile) -> Iterator[Obstacle]:
    cpp, missing = source.cpp, table().missing
    names = {name for name in cpp.names & missing if name not in SUPPLIER}
    names = {name for name in names if API_NAME.match(name) or source.has_device_code}
    names |= _NVCC_VALUES & cpp.names
    if len(scale_types.repeated_scale_types(source)) == len(cpp.find([scale_types.ATTRIBUTE])):
        names.discard(scale_types.ATTRIBUTE)
    for token in cpp.find({name for name in names if not source.defines(name)}):
        directive = cpp.directive_at(token.start)
        is_call = cpp.after(token.end).text == "("
        is_used = is_call or API_NAME.match(token.text) or token.text in _NVCC_VALUES
        is_code = not directive or _is_macro_in_use(source, directive)
        if is_used and is_code and not cpp.is_member(token) and not is_status_case(cpp, token):
            yield Obstacle(ObstacleKind.NAME, token)
    for token in qualified(source, "cub") if "cub" in cpp.names else ():
        if f"cub::{token.text}" in missing:
            yield Obstacle(ObstacleKind.NAME, token._replace(text=f"cub::{token.text}"))


def _is_macro_in_use(source: ProjectFile, line: Directive) -> bool:
    """A header's macros may be for other projects, so they all count."""
    if line.keyword != "define":
        return False
    name = source.cpp.after(line.argument.start).text
    uses = (use for file in source.included_where(mentions, name) for use in file.cpp.find([name]))
    return not is_translation_unit(source.path) or len(list(islice(uses, 2))) > 1


class _LibraryNames:
    """Most names recur in many files, so each is matched against the catalogue only once."""

    def __init__(self, _: Project) -> None:
        self._seen: set[str] = set()
        self._libraries: dict[str, Library] = {}

    def among(self, names: frozenset[str]) -> dict[str, Library]:
        new = set(filter(str.isidentifier, names - self._seen))
        self._seen |= new
        self._libraries.update((name, row) for name in new if (row := with_missing_name(name)))
        return {name: self._libraries[name] for name in names.intersection(self._libraries)}


def _libraries(source: ProjectFile) -> Iterator[Obstacle]:
    cpp = source.cpp
    libraries = source.project.fact(_LibraryNames).among(cpp.names)
    for token in cpp.find({name for name in libraries if not source.defines(name)}):
        if not cpp.is_member(token):
            yield Obstacle(ObstacleKind.LIBRARY, token, libraries[token.text].advice)
    for token in cpp.find(MISSING_NAMESPACES):
        if cpp.after(token.end).text == "::" and not cpp.is_member(token):
            yield Obstacle(ObstacleKind.LIBRARY, token, MISSING_NAMESPACES[token.text].advice)
    for token in cpp.find(_WMMA_MISSING) if "wmma" in cpp.names else ():
        if cpp.before(cpp.before(token.start).start).text == "wmma":
            name = token._replace(text=f"wmma::{token.text}")
            yield Obstacle(ObstacleKind.LIBRARY, name, WMMA.advice)
    for name in libcudacxx_names(source):
        if name.text.removeprefix("cuda::") in _LIBCUDACXX_MISSING:
            yield Obstacle(ObstacleKind.LIBRARY, name, LIBCUDACXX.advice)
    for token in cpp.find(_BARRIER_METHODS_MISSING) if source.sees("barrier") else ():
        if cpp.is_member(token) and libcudacxx_names(source):
            yield Obstacle(ObstacleKind.LIBRARY, token, "Use arrive() and wait()")


def libcudacxx_names(source: ProjectFile) -> list[Token]:
    """Each `cuda::NAME`, where that namespace is NVIDIA's."""
    cpp = source.cpp
    if "cuda" not in cpp.names or not _includes_libcudacxx(source):
        return []
    found = (name for name in cpp.search(r"\bcuda\s*::\s*\w+") if not cpp.is_member(name))
    names = [name._replace(text="".join(name.text.split())) for name in found]
    return [name for name in names if name.text != "cuda::std" or not source.fact(_aliases_std)]


def _includes_libcudacxx(source: ProjectFile) -> bool:
    """Otherwise `cuda::` is a namespace of the project's, or of OpenCV's."""
    return source.reaches_header("cuda/", "thrust/", "cub/", "cooperative_")


def _aliases_std(source: ProjectFile) -> bool:
    """Whether the project makes `cuda::std` mean `std`, as a port by hand does."""
    alias = r"\bnamespace\s+cuda\s*\{\s*namespace\s+std\s*="
    return source.includes_any(_has_alias, alias, "cuda")


def _ptx(source: ProjectFile) -> Iterator[Obstacle]:
    for statement in source.fact(ptx_statements):
        if statement.translation is None:
            yield Obstacle(ObstacleKind.PTX, statement.where, statement.fault)


def _groups(source: ProjectFile) -> Iterator[Obstacle]:
    cpp = source.cpp
    if not source.has_device_code or not source.sees("cooperative_groups"):
        return
    for token in group_names(source, GROUP_FUNCTIONS_MISSING):
        yield Obstacle(ObstacleKind.GROUP, token, "write it with shuffles, barriers and atomics")
    for token in cpp.find(GROUP_METHODS_MISSING):
        if cpp.before(token.start).text == "." and cpp.after(token.end).text == "(":
            yield Obstacle(ObstacleKind.GROUP, token, "use size(), sync() or the built-in indices")
    for tile in cpp.search(r"\b(?:tiled_partition|thread_block_tile)\s*<\s*\d+"):
        is_supplied = "partition" in tile.text and "block_tile_memory" in cpp.names
        if int(tile.text.partition("<")[2]) > 32 and not is_supplied:
            name = tile._replace(text="".join(tile.text.split()) + ">")
            yield Obstacle(
                ObstacleKind.GROUP, name, "a tile cannot span waves, so use shared memory"
            )
    for token in tiles.constant_sizes(source):
        name = token._replace(text=f"constexpr {token.text}()")
        yield Obstacle(ObstacleKind.GROUP, name, "write the tile's size as a number")
    for token in tiles.grid_thread_indices(source):
        yield Obstacle(ObstacleKind.GROUP, token, "compute it from the built-in indices")
