"""HIP's floats of 8 bits have other formats than NVIDIA's on gfx942, and HIP 6 has no smaller ones.

```diff
kernel.cu:
  #include <cuda_fp8.h>
! __device__ float widen(__nv_fp8_e4m3 weight) { return float(weight); }
! cudaDataType_t type = CUDA_R_8F_E4M3;
```

A shim supplies NVIDIA's types of 8, 6 and 4 bits and their conversions in software, so stored data
keeps its meaning on every AMD GPU. ROCm's libraries do not use the shim. On gfx942 they take only
the FNUZ formats, whose exponent bias differs, so passing FP8 data to a library is a manual finding.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, kernel_rule
from rocm_migrate.hipify.catalog.libraries import SMALL_FLOATS

_LIBRARY_TYPES = ("CUDA_R_8F_E4M3", "CUDA_R_8F_E5M2")


@kernel_rule(trigger=("__nv_", "__NV_", "cudaRound", *_LIBRARY_TYPES))
def fp8_format(source: CudaSource) -> Iterator[Finding]:
    uses = source.find_all(SMALL_FLOATS.supplies)
    if name := next((use for use in uses if not source.defines_for_hip(use.text)), None):
        message = f"HIP has no {name.text} with NVIDIA's format on every GPU."
        if source.is_read_as_c:
            yield source.manual(name, f"{message} The port supplies it for C++: move this there.")
        else:
            fix = Fix(needs=[SMALL_FLOATS])
            yield source.mechanical(name, f"{message} The port converts in software.", fix)
    uses = source.find(*_LIBRARY_TYPES)
    for name in [use for use in uses if source.cpp.before(use.start).text != "case"][:1]:
        if not source.branches.is_written_for_hip(name.start):
            yield source.manual(
                name,
                f"On gfx942, ROCm's libraries do not support the format {name.text}. They take the "
                "FNUZ formats, whose bits mean other values. Convert the data or its scales there.",
            )
