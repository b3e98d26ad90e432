"""gfx942 has no texture or surface instructions, and gfx90a's differ from NVIDIA's.

```diff
kernel.cu:
  __device__ float sample(cudaTextureObject_t image, float x, float y) {
!   return tex2D<float>(image, x, y);
  }
```

This compiles for Radeon cards such as gfx1100. For Instinct cards, read linear memory and filter
in software under `__HIP_NO_IMAGE_SUPPORT`. The first read in each function is reported, and so are
the settings that silently go wrong on gfx90a.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import (
    CudaSource,
    kernel_rule,
)

_ACCESS = re.compile(
    r"tex(?:[123]D|Cubemap)(?:Layered)?(?:Lod|Grad|fetch|gather)?"
    r"|surf(?:[123]D|Cubemap)(?:Layered)?(?:read|write)"
)
_SETTINGS = {
    "cudaFilterModeLinear": "cannot filter floats linearly. Filter in software there",
    "cudaResourceTypePitch2D": "needs a pitch that is a multiple of 256 bytes. Copy to that pitch",
    "cudaBoundaryModeClamp": "and the others do not clamp on a surface. Clamp the coordinates",
    "cudaArrayLayered": "reads layered arrays wrongly. Use a 3-D array there",
}


@kernel_rule(trigger=("tex", "surf", *_SETTINGS))
def texture(source: CudaSource) -> Iterator[Finding]:
    names = filter(_ACCESS.fullmatch, source.cpp.names)
    calls = source.calls(*(name for name in names if not source.defines(name)))
    unguarded = [c.name for c in calls if not source.branches.is_written_for_hip(c.name.start)]
    for name in source.first_in_each_function(unguarded):
        yield source.manual(
            name,
            f"{name.text} compiles for Radeon cards, but gfx942 has no texture instructions. For "
            "it, read linear memory and filter in software under __HIP_NO_IMAGE_SUPPORT.",
        )
    for setting, trouble in _SETTINGS.items():
        for name in source.find(setting)[:1]:
            if not source.branches.is_written_for_hip(name.start):
                yield source.manual(name, f"At run time, gfx90a {trouble}.")
