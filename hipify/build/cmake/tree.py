"""The CMake files under one top CMakeLists.txt. Nothing is evaluated."""

import re
from collections import defaultdict

from rocm_migrate.api import Project, UnreadableSource, is_generated, paths
from rocm_migrate.hipify.analysis.includes import IncludeGraph
from rocm_migrate.hipify.build.sides import shared_commands
from rocm_migrate.hipify.build.sources import (
    are_an_extensions,
    have_rocm_branches,
    host_sources_with_thrust,
    use_openmp,
)
from rocm_migrate.languages.cmake import CMAKE_FILES, CMakeFile, Command
from rocm_migrate.languages.cpp.files import SOURCES
from rocm_migrate.system.caching import cached_property

MODULE = "cuda_to_hip.cmake"
TRIGGER = ("cuda", "CUDA", "nvcc", "NVCC", "cublas", "cufft", "curand", "nvinfer", "cudnn", "sm_")
# Where the variable's name is among the arguments, and where its value starts.
_WRITERS = {
    **dict.fromkeys(["list APPEND", "list PREPEND"], (1, 2)),
    **dict.fromkeys(["string APPEND", "string PREPEND", "string CONCAT"], (1, 2)),
    "list INSERT": (1, 3),
    "string JOIN": (2, 3),
    "string REPLACE": (3, 4),
}


class Tree:
    """Get it with `tree_of(file)`."""

    def __init__(self, project: Project, top: str) -> None:
        self.project = project
        self.top = top
        self.folder = paths.parent(top)
        self._declared: dict[tuple[str, ...], set[str]] = {}

    @cached_property
    def module(self) -> str:
        beside, inside = (paths.join(self.folder, part, MODULE) for part in ("", "cmake"))
        has_folder = any(paths.parent(file.path) == paths.parent(inside) for file in self.files)
        return inside if has_folder and not self.project.is_taken(beside) else beside

    @cached_property
    def files(self) -> list[CMakeFile]:
        found = (p for p in self.project.glob(*CMAKE_FILES) if paths.is_within(p, self.folder))
        return [file for path in found if (file := parsed(self.project, path))]

    @cached_property
    def commands(self) -> list[Command]:
        """The commands outside HIP branches, so that answers are the same after the port."""
        return [command for file in self.files for command in shared_commands(file)]

    @cached_property
    def names(self) -> frozenset[str]:
        """Every command's name, and every word in an argument."""
        words = re.findall(r"\w+(?:::\w+)?", " ".join(command.text for command in self.commands))
        return frozenset(words).union(command.name for command in self.commands)

    @cached_property
    def assignments(self) -> dict[str, list[Command]]:
        by_variable = defaultdict(list)
        for command in self.commands:
            if assigned := assignment(command):
                by_variable[assigned[0]].append(command)
        return dict(by_variable)

    def declared_by(self, *commands: str) -> set[str]:
        if commands not in self._declared:
            self._declared[commands] = {c.first for c in self.commands if c.name in commands}
        return self._declared[commands]

    @cached_property
    def options(self) -> set[str]:
        return self.declared_by("option", "cmake_dependent_option")

    @cached_property
    def functions(self) -> frozenset[str]:
        return frozenset(name.lower() for name in self.declared_by("function", "macro"))

    @cached_property
    def headers(self) -> frozenset[str]:
        """The header names in the includes of the tree's sources."""
        graph = self.project.fact(IncludeGraph)
        return frozenset(name for path in self._sources for name, _ in graph.written(path))

    @cached_property
    def host_sources_with_thrust(self) -> list[str]:
        return host_sources_with_thrust(self.project, self._sources)

    @cached_property
    def has_openmp_flag(self) -> bool:
        """Whether OpenMP is switched on by a flag, which a link by the HIP compiler may not get."""
        has_flag = not self.names.isdisjoint(("fopenmp", "OpenMP_CXX_FLAGS", "OpenMP_C_FLAGS"))
        return has_flag and use_openmp(self.project, self._sources)

    @cached_property
    def uses_cuda(self) -> bool:
        return any(map(asks_for_cuda, self.commands))

    @cached_property
    def uses_libtorch(self) -> bool:
        has_headers = any(header.startswith(("torch/", "ATen/")) for header in self.headers)
        is_found = has_headers and "Torch" in self.declared_by("find_package")
        return is_found or self.is_an_extensions

    @cached_property
    def is_an_extensions(self) -> bool:
        return are_an_extensions(self.project, self._sources)

    @cached_property
    def has_rocm_branches(self) -> bool:
        return have_rocm_branches(self.project, self._sources)

    @cached_property
    def _sources(self) -> list[str]:
        return [path for path in self.project.glob(*SOURCES) if paths.is_within(path, self.folder)]


def asks_for_cuda(command: Command) -> bool:
    if command.name == "find_package":
        return command.first in ("CUDA", "CUDAToolkit")
    enables = command.name in ("project", "enable_language", "set", "list")
    return enables and "CUDA" in command.values[command.name != "enable_language" :]


def assignment(command: Command) -> tuple[str, range] | None:
    """The variable that a command sets or adds to, and which of its arguments are the value."""
    values = command.values
    if command.name == "set" and values:
        ends = (at for at, value in enumerate(values) if value in ("CACHE", "PARENT_SCOPE"))
        return values[0], range(1, next(ends, len(values)))
    name_at, value_at = _WRITERS.get(f"{command.name} {command.first}", (len(values), 0))
    return (values[name_at], range(value_at, len(values))) if name_at < len(values) else None


def project_files(file: CMakeFile) -> list[str]:
    """The nearest CMakeLists.txt with a project(), and the topmost if that is another."""
    return file.project.fact(_project_files, file.folder)


def tree_of(file: CMakeFile) -> Tree | None:
    """The tree that a file belongs to, or None if there is no project() above the file."""
    above = project_files(file)
    return file.project.fact(Tree, above[-1]) if above else None


def _project_files(project: Project, folder: str) -> list[str]:
    found: list[str] = []
    for above in (folder, *paths.folders_above(folder)):
        file = parsed(project, paths.join(above, "CMakeLists.txt"))
        names = {command.name for command in file.commands} if file else set()
        if file and "project" in names and (not found or "add_subdirectory" in names):
            found.append(file.path)
    return list(dict.fromkeys(found[:1] + found[-1:]))


def parsed(project: Project, path: str) -> CMakeFile | None:
    file = project.source(path, CMakeFile) if project.has(path) else None
    try:
        return file if file and not is_generated(file.data) and file.commands else None
    except UnreadableSource:
        return None
