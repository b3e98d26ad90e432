"""The ROCm libraries that a project's includes imply."""

from rocm_migrate.api import Project
from rocm_migrate.hipify import headers
from rocm_migrate.hipify.includes import IncludeGraph

_LINKED_FOR = {
    "hip/hiprtc.h": "hiprtc",
    "hipblas/hipblas.h": "hipblas",
    "hipblaslt/hipblaslt.h": "hipblaslt",
    "hipfft/hipfft.h": "hipfft",
    "hipfft/hipfftXt.h": "hipfft",
    "hiprand/hiprand.h": "hiprand",
    "hipsolver/hipsolver.h": "hipsolver",
    "hipsparse/hipsparse.h": "hipsparse",
    "rccl/rccl.h": "rccl",
    "roctracer/roctx.h": "roctx64",
}


def used(project: Project) -> frozenset[str]:
    """Their names as `-l` takes them, such as `hipblas` and `roctx64`."""
    included = project.fact(IncludeGraph).all_headers
    twins = {headers.TWINS.get(header, header) for header in included}
    return frozenset(library for header, library in _LINKED_FOR.items() if header in twins)
