"""What the sources of a CMake or Make build mean for its switch."""

import re
from collections.abc import Iterable

from rocm_migrate.api import Project, is_generated
from rocm_migrate.hipify.analysis.includes import IncludeGraph, reach
from rocm_migrate.hipify.analysis.layouts import Layout, Layouts

_TESTS_USE_ROCM = re.compile(rb"(?m)^[ \t]*#[ \t]*(?:el)?if.*\bUSE_ROCM\b")
_OPENMP_PRAGMA = re.compile(rb"pragma[ \t]+omp\b")


def are_an_extensions(project: Project, sources: Iterable[str]) -> bool:
    """Whether the `.cu` files among these are all left for PyTorch to translate."""
    layouts = (project.fact(Layouts).of(path) for path in sources if path.endswith(".cu"))
    return set(layouts) == {Layout.TORCH_EXTENSION}


def have_rocm_branches(project: Project, sources: Iterable[str]) -> bool:
    """Whether the sources or their headers test USE_ROCM, which the port then defines."""
    graph = project.fact(IncludeGraph)
    return any(project.fact(_tests_use_rocm, file) for file in reach(sources, graph.included))


def host_sources_with_thrust(project: Project, sources: Iterable[str]) -> list[str]:
    """The C++ files that include Thrust or CUB. Only hipcc can read ROCm's versions."""
    graph = project.fact(IncludeGraph)
    host = (path for path in sources if path.endswith((".cpp", ".cc", ".cxx")))
    return [path for path in host if graph.reaches_header(path, "thrust/", "cub/")]


def use_openmp(project: Project, sources: Iterable[str]) -> bool:
    files = reach(sources, project.fact(IncludeGraph).included)
    return any(_OPENMP_PRAGMA.search(project.read(path) or b"") for path in files)


def _tests_use_rocm(project: Project, path: str) -> bool:
    data = project.read(path) or b""
    return b"USE_ROCM" in data and not is_generated(data) and bool(_TESTS_USE_ROCM.search(data))
