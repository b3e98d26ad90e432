"""HIP does not convert a `uint3` to the `dim3` that a launch takes.

```diff
main.cu:
  void launch(uint3 grid) {
-   kernel<<<grid, 64>>>();
+   kernel<<<dim3(grid.x, grid.y, grid.z), 64>>>();
  }
```

nvcc reads both alike.
"""

from collections.abc import Iterator

from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.output.repairs import Repair, Report, kernel_rule


@kernel_rule("uint3")
def launch_size(source: CudaSource) -> Iterator[Report]:
    cpp = source.cpp
    declared = {(cpp.after(t.end).text, source.function_at(t.start)) for t in source.find("uint3")}
    for opening, closing in source.launches:
        function = source.function_at(opening.start)
        sizes = source.search(r"\w+(?=\s*(?:,|$))", cpp.token(opening.end, closing.start))
        changes = [
            (size.start, size.end, f"dim3({size.text}.x, {size.text}.y, {size.text}.z)")
            for size in sizes
            if (size.text, function) in declared and not cpp.is_member(size)
        ]
        if changes:
            yield Repair(opening, "HIP does not take a uint3 as a launch's size.", changes)
