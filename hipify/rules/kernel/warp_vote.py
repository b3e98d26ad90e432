"""A vote or ballot written for 32 lanes silently loses or mixes half of a 64-lane wave.

```diff
kernel.cu:
  __device__ unsigned ready(bool done) {
!   return __ballot_sync(0xffffffff, done);
  }
```

The fix is a shim with which each half of a wave votes by itself. It is unsafe, because it is right
only if the code around it works in warps of 32 throughout. The other way is to go to 64-bit masks,
`__popcll` and `__ffsll` by hand.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.warps import SHUFFLES, VOTES, has_wide_mask, reads_warp_size
from rocm_migrate.hipify.api import (
    SHIMS,
    CudaSource,
    kernel_rule,
)

_MASKLESS = ("__ballot", "__any", "__all")


@kernel_rule(trigger=(*_MASKLESS, "__match_", "__activemask"))
def warp_vote(source: CudaSource) -> Iterator[Finding]:
    if not source.has_device_code:
        return
    masked = source.calls(*SHUFFLES, "__syncwarp")
    masks = {call.arguments[0].start for call in masked if call.arguments}
    for call in source.calls(*_MASKLESS, *VOTES):
        name = call.name.text
        if call.name.start in masks or source.is_declaration(call.name) or has_wide_mask(call):
            continue
        if name in _MASKLESS and source.branches.is_written_for_hip(call.name.start):
            continue
        message = f"{name} is written for 32 lanes, and some AMD GPUs have 64."
        if reads_warp_size(source) or name == "__match_all_sync" or source.has_macro(name):
            yield source.manual(
                call.name, f"{message} Use 64-bit masks, __popcll and __ffsll under HIP."
            )
            continue
        opening = source.cpp.after(call.name.end).end
        to_sync = (
            [source.edit((call.name.end, opening), "_sync(__activemask(), ")]
            if name in _MASKLESS
            else []
        )
        reason = "it lets each half of a wave vote alone, which suits only code with warps of 32"
        yield source.mechanical(
            call.name, message, Fix(to_sync, [SHIMS["vote"]], unsafe_because=reason)
        )
