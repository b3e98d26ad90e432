"""A vote or ballot that is written for 32 lanes loses or mixes half of a 64-lane wave.

```diff
kernel.cu:
  __device__ unsigned ready(bool done) {
!   return __ballot_sync(0xffffffff, done);
  }
```

With a shim, each half of a wave votes by itself, as a warp of 32 lanes. This also covers
`__match_any_sync`, `__match_all_sync`, `__activemask` and the old votes that take no mask. Code
that is already written for the hardware's width is left alone.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis import warps
from rocm_migrate.hipify.api import SHIMS, CudaSource, kernel_rule
from rocm_migrate.hipify.output.selector import for_hip


@kernel_rule(trigger=(*warps.MASKLESS_VOTES, "__match_", "__activemask", "__reduce_"))
def warp_vote(source: CudaSource) -> Iterator[Finding]:
    if not source.has_device_code:
        return
    for use in source.find(*warps.MASKLESS_VOTES, *warps.VOTES, *warps.REDUCTIONS):
        name, call = use.text, source.cpp.call(use)
        takes_mask = name.endswith("_sync")
        if source.is_declaration(use) or source.has_macro(name):
            continue
        if warps.has_wide_mask(call) if call else not source.cpp.directive_at(use.start):
            continue
        message = f"{name} is written for 32 lanes, and some AMD GPUs have 64."
        is_for_hip = source.branches.is_only_for_hip(use.start)
        if warps.follows_hardware(source):
            if takes_mask and not is_for_hip and not source.fact(warps.has_wide_masks):
                yield source.manual(use, f"{message} {warps.HARDWARE_ADVICE}")
        elif takes_mask:
            shim = (
                "match" if name in warps.MATCHES else "warp_reduce" if "reduce" in name else "vote"
            )
            yield source.mechanical(use, message, Fix(warps.narrowed(source, call), [SHIMS[shim]]))
        elif not is_for_hip and not source.defines_for_hip(name):
            helper = f"cuda_to_hip::{name[2:]}"
            if call and not call.arguments:
                fix = for_hip(source, use._replace(end=call.close + 1), f"{helper}()")
            else:
                fix = for_hip(source, use, helper)
            yield source.mechanical(use, message, fix)
