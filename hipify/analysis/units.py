"""Which files a compiler is given, and with which flags. It reads a tree that is ported."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from rocm_migrate.api import Project, paths
from rocm_migrate.hipify.analysis.includes import IncludeGraph
from rocm_migrate.hipify.analysis.layouts import BUILD_FILES, Layout, hip_name
from rocm_migrate.hipify.analysis.own_code import Standing, is_translated, standing
from rocm_migrate.hipify.analysis.own_port import is_hip_switch
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.languages.cpp.files import is_translation_unit
from rocm_migrate.system.text import byte_chars


@dataclass(frozen=True)
class Unit:
    cuda: str | None  # the file for nvcc
    hip: str  # the file for hipcc: the same, or its translation
    is_host_code: bool
    is_extension: bool
    folders: tuple[str, ...]  # to search for includes
    build_text: str  # of the build files above it
    switches: tuple[str, ...] = ()  # the macros of the project's own HIP build

    @property
    def is_c(self) -> bool:
        return self.hip.endswith(".c")

    @property
    def standard(self) -> str:
        return "c++20" if re.search(r"(?:STANDARD\W+|std_|c\+\+)20", self.build_text) else "c++17"

    @property
    def defines(self) -> list[str]:
        """The macros that the build files mention, as NAME or NAME=VALUE."""
        return list(_defines(self.build_text))


def units(project: Project, uses_cuda: Collection[str]) -> list[Unit]:
    """`uses_cuda` contains the C++ files that the analysis has a finding on."""
    graph = project.fact(IncludeGraph)
    sources = sorted(p for p in project.targets if is_translation_unit(p) or p.endswith(".hip"))
    included = {file for path in sources for file in graph.closure(path)[1:]}
    skipped = included.union(map(hip_name, sources))
    found = (project.source(path, CudaSource) for path in sources if path not in skipped)
    return [_unit(source) for source in filter(None, found) if _is_for_hipcc(source, uses_cuda)]


def _is_for_hipcc(source: CudaSource, uses_cuda: Collection[str]) -> bool:
    if own := standing(source):
        # Only its own build can translate what a project's own hipify step does.
        is_plain = not is_translated(source) or source.layout is Layout.TORCH_EXTENSION
        return own is Standing.BUILT and is_plain
    if source.path.lower().endswith((".cu", ".hip")):
        return True
    if source.layout is Layout.TORCH_EXTENSION and source.graph.reaches_header(
        source.path, "c10/cuda/", "ATen/cuda/", "THC/"
    ):
        return True
    return any(file in uses_cuda for file in source.graph.closure(source.path))


def _switches(source: CudaSource) -> Iterator[str]:
    """The project's own macros for HIP that the file tests, and does not define itself."""
    for file in source.closure if standing(source) else ():
        tests = (line for line in file.cpp.directives if line.keyword.startswith(("if", "el")))
        words = {word for line in tests for word in re.findall(r"\w+", line.argument.text)}
        own = (word for word in words if is_hip_switch(word) and not word.startswith("__"))
        yield from (word for word in own if not source.defines(word))


def _unit(source: CudaSource) -> Unit:
    project, path = source.project, source.path
    is_native = path.endswith(".hip")
    hip = hip_name(path) if project.has(hip_name(path)) and not is_native else path
    builds = project.fact(_build_files)
    files = (file for folder in paths.folders_above(path) for file in builds.get(folder, ()))
    return Unit(
        cuda=None if is_native else path,
        hip=hip,
        is_host_code=not (is_native or source.is_cu or _is_given_to_hipcc(source)),
        is_extension=hip == path and not is_native and source.layout is Layout.TORCH_EXTENSION,
        folders=tuple(
            dict.fromkeys([*source.graph.search_path(path), *source.graph.search_path(hip)])
        ),
        build_text="\n".join(byte_chars(project.read(file) or b"") for file in files),
        switches=tuple(sorted({*_switches(source)})),
    )


def _is_given_to_hipcc(source: CudaSource) -> bool:
    """The ported builds compile a C++ file as HIP if it includes Thrust or CUB."""
    is_ported_cpp = source.layout is Layout.SINGLE_SOURCE and not source.path.endswith(".c")
    return is_ported_cpp and source.reaches_header("thrust/", "cub/")


def _build_files(project: Project) -> dict[str, list[str]]:
    by_folder = defaultdict(list)
    for path in project.glob(*BUILD_FILES, "setup.py"):
        by_folder[paths.parent(path)].append(path)
    return by_folder


def _defines(builds: str) -> Iterator[str]:
    definition = r"[A-Za-z_]\w*(?:=[\w.+-]+)?"
    yield from re.findall(rf"(?<![\w-])-D({definition})(?![\w=])", builds)
    for listed in re.findall(r"(?i)compile_definitions\s*\(([^()]*)\)", builds):
        words = (word.strip('"') for word in listed.split())
        yield from (word for word in words if re.fullmatch(definition, word))
