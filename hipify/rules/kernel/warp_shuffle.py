"""A shuffle written for 32 lanes does not compile, or silently mixes two warps on 64 lanes.

```diff
kernel.cu:
  __device__ float next(float sum, int offset) {
-   return __shfl_down_sync(0xffffffff, sum, offset);
+   return __shfl_down_sync(0xffffffff, sum, offset, 32);
  }
```

The width keeps logical warps of 32 and means the same to nvcc; a shim takes the 32-bit mask. Code
that reads `warpSize` gets that as the width instead. That fix is unsafe, because every lane count
around the shuffle then has to follow `warpSize` too.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.warps import SHUFFLES, has_wide_mask, reads_warp_size
from rocm_migrate.hipify.api import (
    SHIMS,
    CudaSource,
    kernel_rule,
)


@kernel_rule(trigger="__shfl")
def warp_shuffle(source: CudaSource) -> Iterator[Finding]:
    for use in source.find(*SHUFFLES):
        name, call = use.text, source.cpp.call(use)
        takes_mask, line = name.endswith("_sync"), source.cpp.directive_at(use.start)
        if source.is_declaration(use) or (call and has_wide_mask(call)):
            continue
        shims = [SHIMS["shuffle"]] if takes_mask and not source.has_macro(name) else []
        arguments = [argument.text for argument in call.arguments] if call else []
        count = 0 if "__VA_ARGS__" in arguments else len(arguments)
        message = f"{name} is written for 32 lanes, and would span 64 on some AMD GPUs."
        if call and count == 2 + takes_mask:
            end = call.arguments[-1].end
            if reads_warp_size(source):
                reason = "every lane count near it must follow warpSize, with no 32 or 16"
                yield source.mechanical(
                    use,
                    message,
                    Fix([source.insert(end, ", warpSize")], shims, unsafe_because=reason),
                )
            else:
                yield source.mechanical(use, message, Fix([source.insert(end, ", 32")], shims))
        elif count or (shims and not reads_warp_size(source)):
            # It gives a width, or else gets the shim's, which is 32.
            if shims:
                yield source.mechanical(
                    use, f"HIP's {name} does not take a 32-bit mask.", Fix(needs=shims)
                )
        elif line and line.keyword == "define":
            yield source.manual(use, f"{message} See that each use of this macro passes a width.")
