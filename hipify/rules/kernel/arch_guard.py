"""hipcc does not define `__CUDA_ARCH__`, so device code under a test of it silently vanishes.

    #if __CUDA_ARCH__ >= 600  ->  #if __CUDA_ARCH__ >= 600 || defined(__HIP_DEVICE_COMPILE__)

HIP is sent the way of the newest card whose code it can compile. If that code holds PTX or WMMA
and there is a fallback, HIP keeps the fallback. With no fallback, the finding is manual.
"""

from collections.abc import Iterator

from rocm_migrate.hipify.repairs import Report, kernel_rule
from rocm_migrate.hipify.rules.kernel._guards import guard_reports
from rocm_migrate.hipify.sides import Test
from rocm_migrate.hipify.source import CudaSource


@kernel_rule("__CUDA_ARCH__")
def arch_guard(source: CudaSource) -> Iterator[Report]:
    return guard_reports(
        source,
        Test.ARCHITECTURE,
        "hipcc does not define __CUDA_ARCH__, so it silently takes the wrong side of this test.",
    )
