"""CUB and Thrust's CUDA back end have different namespaces on ROCm.

```diff
kernel.cu:
  #include <cub/cub.cuh>
! using Reduce = cub::BlockReduce<float, 256>;
```

A translated file uses `hipcub::` for `cub::`, and `thrust::hip::` for `thrust::cuda::`. A file that
keeps its CUDA names gets a namespace alias instead.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import SHIMS, CudaSource, Layout, kernel_rule
from rocm_migrate.hipify.catalog.names import table


@kernel_rule(trigger=("cub", "thrust"))
def library_namespace(source: CudaSource) -> Iterator[Finding]:
    if source.cpp.names.isdisjoint(("cub", "thrust")):
        return
    cpp, layout = source.cpp, source.layout
    by_torch = layout is Layout.TORCH_EXTENSION and source.is_read_by_torch
    cub = [
        name
        for name in source.find("cub")
        if cpp.after(name.end).text == "::" or any(cpp.search(r"cub\s*;", name.start, name.end + 9))
        if cpp.after(name.end).text == "::" or cpp.before(name.start).text in ("namespace", "=")
    ]
    if by_torch:
        spelled = [f"cub::{cpp.after(cpp.after(name.end).end).text}" for name in cub]
        cub = [n for n, s in zip(cub, spelled, strict=True) if s not in table().renamed_by_torch]
    if cub and not source.defines_namespace("cub"):
        message = "CUB's namespace is hipcub on ROCm."
        if layout is Layout.HIP:
            yield source.mechanical(
                cub[0], message, Fix([source.edit(name, "hipcub") for name in cub])
            )
        else:
            yield source.mechanical(cub[0], message, Fix(needs=[SHIMS["cub_namespace"]]))
    systems = source.search(r"\bthrust\s*::\s*(?:system\s*::\s*)?cuda(?:_cub)?\b")
    if systems and not by_torch:
        message = "Thrust's cuda back end is called hip on ROCm."
        if layout is Layout.HIP:
            names = [cpp.before(system.end) for system in systems]
            yield source.mechanical(
                systems[0], message, Fix([source.edit(name, "hip") for name in names])
            )
        else:
            yield source.mechanical(systems[0], message, Fix(needs=[SHIMS["thrust_system"]]))
