"""The sources of a project's own ROCm port: which it compiles, and what it may have missed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto

from rocm_migrate.api import Project, is_generated
from rocm_migrate.hipify.analysis.includes import IncludeGraph, reach
from rocm_migrate.hipify.analysis.layouts import Layout
from rocm_migrate.hipify.analysis.own_port import OwnPort, own_port
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.languages.cpp.files import SOURCES, has_cuda_suffix, is_translation_unit
from rocm_migrate.languages.cpp.tokens import Include, Token
from rocm_migrate.system.caching import cached_property

_ALIAS = re.compile(rb"(?m)^[ \t]*#[ \t]*define[ \t]+cuda\w+(?:\([^)\n]*\))?[ \t]+hip")
_FEWEST_ALIASES = 3
_HANDLES_WAVES = re.compile(
    r"WAVEFRONT|__GFX9__|__gfx9|\bwarpSize\b|C10_WARP_SIZE|(?i:wa(?:rp|ve)_?size\w*[ \t=(]+64\b)"
)
_MENTIONS_AMD = re.compile(r"(?i)(?<![a-z])(?:hip|rocm|amd|[rc]dna\d?|gcn)(?![a-z])")


class Standing(Enum):
    BUILT = auto()
    OPTIONAL = auto()  # a header that the port includes only under some condition, if at all
    LEFT_OUT = auto()


def standing(source: CudaSource) -> Standing | None:
    """How the project's own port uses a file. None if the file belongs to no such port."""
    return source.project.fact(_OwnCode).standings.get(source.path)


def alias_headers(project: Project) -> list[CudaSource]:
    """The project's own headers that give hipcc CUDA's names, whatever the build."""
    return project.fact(_OwnCode).alias_headers


def is_built_unchanged(source: CudaSource, offset: int) -> bool:
    """Whether the port certainly compiles this location, and has no code for AMD around it."""
    branches, function = source.branches, source.function_at(offset)
    if standing(source) is not Standing.BUILT or not branches.is_unconditional(offset):
        return False
    return not branches.is_written_for_hip(offset) and not (
        function and source.fact(_mentions_amd, function.head.start, function.end)
    )


def _mentions_amd(source: CudaSource, start: int, end: int) -> bool:
    return bool(_MENTIONS_AMD.search(source.cpp.masked, start, end))


def handles_wave_size(source: CudaSource) -> bool:
    """Whether code that is compiled with this file handles waves of 64 lanes."""
    return source.includes_any(_names_wave_size)


def _names_wave_size(source: CudaSource) -> bool:
    return bool(_HANDLES_WAVES.search(source.cpp.masked))


def is_translated(source: CudaSource) -> bool:
    """Whether the project's own build runs hipify on it."""
    port = own_port(source.project, source.path)
    return source.layout is Layout.TORCH_EXTENSION or bool(port and port.translates)


def missing_includes(source: CudaSource) -> list[Include]:
    """NVIDIA's headers that the port certainly includes, and has no replacement for."""
    return [
        include
        for include in source.cpp.includes
        if headers.is_nvidias(name := include.header.text)
        and source.branches.is_unconditional(include.header.start)
        and not (headers.equivalent(name) and is_translated(source))
        and not source.graph.has_file(name)
    ]


def missing_names(source: CudaSource) -> list[Token]:
    """The first certain use of each CUDA name that the port neither translates nor defines."""
    if is_translated(source):
        return []
    firsts: dict[str, Token] = {}
    for use in source.api_uses:
        is_code = not source.cpp.directive_at(use.start) and not source.cpp.is_member(use)
        if is_code and source.branches.is_unconditional(use.start):
            firsts.setdefault(use.text, use)
    uses = (use for use in firsts.values() if not source.defines(use.text))
    return [use for use in uses if not source.project.fact(_is_supplied, use.text)]


def _is_supplied(project: Project, name: str) -> bool:
    """A forced include or the includer may bring the definition, so any file's counts."""
    return any(name in file.cpp.names and file.defines(name) for file in project.fact(_hip_files))


def _hip_files(project: Project) -> list[CudaSource]:
    found = (path for path in project.glob(*SOURCES) if b"hip" in (project.read(path) or b""))
    return [file for path in found if (file := project.source(path, CudaSource))]


class _OwnCode:
    def __init__(self, project: Project) -> None:
        self._project = project

    @cached_property
    def alias_headers(self) -> list[CudaSource]:
        return [
            file
            for file in self._project.fact(_hip_files)
            if len(_ALIAS.findall(file.code)) >= _FEWEST_ALIASES
            and not is_generated(file.data)
            and file.layout is not Layout.TORCH_EXTENSION
            and not file.path.endswith(".cu")
            and _always_includes_hip(file)
        ]

    @cached_property
    def standings(self) -> dict[str, Standing]:
        project = self._project
        ports = {path: port for path in project.glob(*SOURCES) if (port := own_port(project, path))}
        users = (user.path for header in self.alias_headers for user in header.users)
        by_header = reach(users, project.fact(IncludeGraph).included)
        found = (project.source(path, CudaSource) for path in {*ports, *by_header})
        files = [file for file in found if file and not is_generated(file.data)]
        for_gpu = [file for file in files if file.may_use_cuda]
        includes = {file.path: list(_unconditional_includes(file)) for file in for_gpu}
        includers: dict[str, list[str]] = defaultdict(list)
        for path, included in includes.items():
            for header in included:
                includers[header].append(path)
        stopped = set(
            reach((file.path for file in for_gpu if missing_includes(file)), includers.__getitem__)
        )
        aware = set(
            reach((file.path for file in for_gpu if _is_for_gpu(file)), includers.__getitem__)
        )
        units = [path for path in aware | stopped if is_translation_unit(path)]
        compiled = [path for path in units if _is_compiled(ports.get(path), path, path in stopped)]
        built = set(reach(compiled, lambda path: includes.get(path, ())))
        standings = {file.path: Standing.OPTIONAL for file in files}
        standings.update(dict.fromkeys(units, Standing.LEFT_OUT))
        standings.update(dict.fromkeys(built.intersection(standings), Standing.BUILT))
        return standings


def _is_for_gpu(file: CudaSource) -> bool:
    """Code for other back ends may use some of CUDA's names too."""
    names = (include.header.text for include in file.cpp.includes)
    is_named = any(name.startswith("hip") or headers.is_nvidias(name) for name in names)
    return is_named or has_cuda_suffix(file.path) or is_translated(file)


def _is_compiled(port: OwnPort | None, path: str, is_stopped: bool) -> bool:
    """A file that needs one of NVIDIA's headers cannot be part of a port that works."""
    if not port or port.names_for_hip(path):
        return True
    return not port.leaves_out(path) and not is_stopped


def _always_includes_hip(file: CudaSource) -> bool:
    """Whether hipcc's own macros are enough to include HIP, as they are under our switch."""
    starts = [i.header.start for i in file.cpp.includes if i.header.text.startswith("hip/hip_run")]
    return any(map(file.branches.is_read_by_hipcc, starts))


def _unconditional_includes(file: CudaSource) -> Iterator[str]:
    for include in file.cpp.includes:
        header = file.included_file(include)
        if header and file.branches.is_unconditional(include.header.start):
            yield header.path
