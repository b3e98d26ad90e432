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
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger=("uint3", "<<<"), narrow=r"\buint3\b|<<<[^>]*\{")
def launch_size(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    for opening, closing in source.launches:
        sizes = source.search(r"\w+(?=\s*(?:,|$))", cpp.token(opening.end, closing.start))
        edits = [
            source.edit(size, f"dim3({size.text}.x, {size.text}.y, {size.text}.z)")
            for size in sizes
            if not cpp.is_member(size) and source.has_type(size, "uint3")
        ]
        braces = source.search(r"\{", cpp.token(opening.end, closing.start))
        lists = (b for b in braces if cpp.before(b.start).text in ("<", ","))
        edits += (source.insert(brace.start, "dim3") for brace in lists)
        if edits:
            yield source.mechanical(
                opening, "HIP does not take a uint3 or a list as the size of a launch.", Fix(edits)
            )
