"""A test of the include guard of a CUDA header is false under HIP.

    #ifdef CUBLAS_API_H_  ->  #if defined(CUBLAS_API_H_) || defined(HIPBLAS_H)

The guard of a library that the project never includes is left alone.
"""

from collections.abc import Iterator

from rocm_migrate.hipify.repairs import Report, kernel_rule
from rocm_migrate.hipify.rules.kernel._guards import guard_reports
from rocm_migrate.hipify.sides import HEADER_GUARDS, Test
from rocm_migrate.hipify.source import CudaSource


@kernel_rule(*HEADER_GUARDS)
def header_guard(source: CudaSource) -> Iterator[Report]:
    return guard_reports(
        source,
        Test.HEADER,
        "This tests whether a CUDA header has been included, which is never so under HIP.",
    )
