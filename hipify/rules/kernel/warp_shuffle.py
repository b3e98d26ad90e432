"""A shuffle that is written for 32 lanes does not compile, or mixes two warps on a 64-lane wave.

```diff
kernel.cu:
  __device__ float add_next(float sum) {
!   return sum + __shfl_down_sync(0xffffffff, sum, 1);
  }
```

A shim takes CUDA's 32-bit mask and shuffles within 32 lanes, so the call stays as it is. A shuffle
with no mask, or through PyTorch's `WARP_SHFL`, gets a width of 32. Code that is already written for
the hardware's width is left alone.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis import warps
from rocm_migrate.hipify.api import SHIMS, CudaSource, kernel_rule


@kernel_rule(trigger=("__shfl", "WARP_SHFL"))
def warp_shuffle(source: CudaSource) -> Iterator[Finding]:
    for use in source.find(*warps.SHUFFLES, *warps.TORCH_SHUFFLES):
        name, call = use.text, source.cpp.call(use)
        if source.is_declaration(use) or (call and warps.has_wide_mask(call)):
            continue
        arguments = [argument.text for argument in call.arguments] if call else []
        count = 0 if "__VA_ARGS__" in arguments else len(arguments)
        message = f"{name} is written for 32 lanes, and would span 64 on some AMD GPUs."
        if name.endswith("_sync"):
            if source.has_macro(name):
                continue
            if count != 4 and warps.follows_hardware(source):
                if not source.branches.is_only_for_hip(use.start) and not source.fact(
                    warps.has_wide_masks
                ):
                    yield source.manual(use, f"{message} {warps.HARDWARE_ADVICE}")
                continue
            yield source.mechanical(
                use, message, Fix(warps.narrowed(source, call), [SHIMS["shuffle"]])
            )
        elif warps.follows_hardware(source) or source.branches.is_only_for_hip(use.start):
            continue
        elif source.has_macro(name) or source.defines_for_hip(name):
            continue  # the call in that definition gets the width
        elif call and count == 2:
            yield source.mechanical(
                use, message, Fix([source.insert(call.arguments[1].end, ", 32")])
            )
        elif not count and source.cpp.directive_at(use.start):
            yield source.manual(
                use, f"{message} Make sure that each use of this macro passes a width."
            )
