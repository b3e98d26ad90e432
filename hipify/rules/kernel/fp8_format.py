"""The 8-bit floats of gfx942 have another bit layout than NVIDIA's.

```diff
kernel.cu:
! __nv_fp8_e4m3 weight;
```

They are translated to HIP's FNUZ types, whose exponent bias differs and which have no negative
zero. Data that was quantised for NVIDIA silently reads as half its value: convert it, or its scale.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger=("__nv_fp8", "__NV_E"))
def fp8_format(source: CudaSource) -> Iterator[Finding]:
    names = source.search(r"\b(?:__nv_fp8(?:x[24])?_e[45]m[23]|__NV_E[45]M[23])\b")
    for name in [name for name in names if not source.defines_for_hip(name.text)][:1]:
        yield source.manual(
            name,
            f"{name.text} becomes HIP's FNUZ type, whose bits silently mean other values. Convert "
            "stored data or its scales, or use HIP's OCP types on cards that have them.",
        )
