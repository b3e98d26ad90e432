"""CUDA's headers bring in other headers that HIP's do not.

float best = FLT_MAX;  // with no #include <cfloat>
"""

from collections.abc import Iterator

from rocm_migrate.hipify.repairs import Repair, Report, kernel_rule
from rocm_migrate.hipify.source import CudaSource

_LIMITS = [f"{kind}_{limit}" for kind in ("FLT", "DBL") for limit in ("MAX", "MIN", "EPSILON")]
_BRING_HALF = {"cublas_v2.h", "cublasLt.h", "cusparse.h", "cuda_bf16.h", "cuda_fp8.h"}


@kernel_rule("FLT_", "DBL_", "half")
def implicit_include(source: CudaSource) -> Iterator[Report]:
    if not source.may_use_cuda:
        return
    reached = source.graph.headers_reached(source.path)
    if source.has_device_code and reached.isdisjoint(("float.h", "cfloat")):
        for name in [name for name in source.find(*_LIMITS) if not source.defines(name.text)][:1]:
            message = f"{name.text} needs <float.h>, which only nvcc includes unasked."
            yield Repair(name, message, shims=["float_limits"])
    if "cuda_fp16.h" not in reached and reached & _BRING_HALF:
        halves = source.find("half", "half2", "__half", "__half2")
        for name in [name for name in halves if not source.defines(name.text)][:1]:
            message = f"{name.text} comes in through a library's header, and not through its twin."
            yield Repair(name, message, shims=["half_type"])
