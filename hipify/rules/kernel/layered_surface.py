"""HIP's functions for layered surfaces take the layer for a mipmap level.

```diff
pyramid.cu:
  __global__ void store(cudaSurfaceObject_t pyramid, int layer) {
!   surf2DLayeredwrite(1.0f, pyramid, 0, 0, layer);
  }
```

Every layer then reads back as the one that was written last. The functions also take no boundary
mode, so a call with one does not compile. A 3-D array without `cudaArrayLayered` works.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_CALLS = ("surf2DLayeredwrite", "surf2DLayeredread")


@kernel_rule(trigger=_CALLS)
def layered_surface(source: CudaSource) -> Iterator[Finding]:
    names = (name for name in source.find(*_CALLS) if not source.defines_for_hip(name.text))
    for name in list(names)[:1]:
        yield source.manual(
            name,
            f"With HIP's texture hardware, {name.text} uses the same memory for every layer. Use a "
            "3-D array with surf3Dwrite and surf3Dread, and give the layer as z.",
        )
