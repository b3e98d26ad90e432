"""HIP does not convert a `uint3`, or a list in braces, to the `dim3` that a launch takes.

```diff
main.cu:
  void launch(uint3 grid) {
-   kernel<<<grid, 64>>>();
+   kernel<<<dim3(grid.x, grid.y, grid.z), 64>>>();
  }
```

The fix builds the `dim3` from the three components, which means the same to nvcc.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.index_types import converted_by_components
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger=("uint3", "<<<"), narrow=r"(?:\b|make_)uint3\b|<<<[^>]*\{")
def launch_size(source: CudaSource) -> Iterator[Finding]:
    for opening, closing in source.launches:
        for size in source.cpp.split(opening.end, closing.start)[:2]:
            if size.text.startswith("{"):
                message = "HIP does not take a list as the size of a launch."
                yield source.mechanical(size, message, Fix([source.insert(size.start, "dim3")]))
            else:
                yield from converted_by_components(source, size, "dim3")
