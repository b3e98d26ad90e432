"""A CUB warp primitive with no width spans 64 lanes on some AMD GPUs.

```diff
kernel.cu:
- using Reduce = cub::WarpReduce<float>;
+ using Reduce = cub::WarpReduce<float, 32>;
```

The port has warps of 32 lanes on every GPU, so CUB's lane and warp numbers are counted that way
too. Its warp-striped loads and stores take no width, so they must be ported by hand.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.warps import follows_hardware
from rocm_migrate.hipify.api import CudaSource, Layout, Token, kernel_rule
from rocm_migrate.hipify.output.selector import for_hip

# The template arguments between the required ones and the width.
_DEFAULTS = {
    "WarpReduce": (1, ()),
    "WarpScan": (1, ()),
    "WarpExchange": (2, ()),
    "WarpMergeSort": (2, ()),
    "WarpLoad": (2, ("cub::WARP_LOAD_DIRECT",)),
    "WarpStore": (2, ("cub::WARP_STORE_DIRECT",)),
}
_LANE = "__lane_id() % 32"
_NUMBERS = {
    "LaneId": f"({_LANE})",
    "WarpId": "((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) / 32)",
    "LaneMaskLt": f"((1u << {_LANE}) - 1)",
    "LaneMaskLe": f"((2u << {_LANE}) - 1)",
    "LaneMaskGt": f"(~1u << {_LANE})",
    "LaneMaskGe": f"(~0u << {_LANE})",
}
_STRIPED = r"\b(?:\w+WarpStriped|WarpStripedTo\w+)\b"


@kernel_rule(trigger=("Warp", "Lane", "CUB_PTX"))
def cub_warp_width(source: CudaSource) -> Iterator[Finding]:
    if not source.sees("cub") or follows_hardware(source):
        return
    cpp = source.cpp
    for name in source.live(cpp.find([*_DEFAULTS, *_NUMBERS])):
        owner = cpp.before(cpp.before(name.start).start) if cpp.is_member(name) else None
        if (owner.text != "cub" if owner else name.text in _NUMBERS) or _is_own(source):
            continue
        message = f"cub::{name.text} spans 64 lanes on some AMD GPUs."
        if name.text in _NUMBERS:
            if owner and (call := cpp.call(name)):
                whole = Token("", owner.start, call.close + 1)
                yield source.mechanical(name, message, for_hip(source, whole, _NUMBERS[name.text]))
        elif (
            arguments := _template_arguments(source, name)
        ) and not source.branches.is_only_for_hip(name.start):
            count, end = arguments
            required, defaults = _DEFAULTS[name.text]
            if required <= count <= required + len(defaults):
                space = "hip" * (source.layout is Layout.HIP)
                added = "".join(f", {space}{text}" for text in defaults[count - required :])
                yield source.mechanical(name, message, Fix([source.insert(end, f"{added}, 32")]))
    for name in (
        source.find("CUB_PTX_WARP_THREADS") if not source.has_macro("CUB_PTX_WARP_THREADS") else ()
    ):
        message = "hipCUB has no CUB_PTX_WARP_THREADS, and the port has warps of 32 lanes."
        yield source.mechanical(name, message, Fix([source.edit(name, "32")]))
    for name in source.search(_STRIPED) if not _is_own(source) else ():
        if not source.defines(name.text):
            yield source.manual(
                name,
                f"{name.text} arranges items for 64 lanes on some AMD GPUs, and the port has warps "
                "of 32. Use the blocked or striped form, or index the items yourself.",
            )


def _is_own(source: CudaSource) -> bool:
    return source.fact(_defines_cub)


def _defines_cub(source: CudaSource) -> bool:
    return source.defines_namespace("cub")


def _template_arguments(source: CudaSource, name: Token) -> tuple[int, int] | None:
    """The number of template arguments, and the offset of the closing bracket."""
    if source.cpp.after(name.end).text != "<":
        return None
    depth, count = 0, 1
    for mark in re.compile(r"[<>(),;]").finditer(source.cpp.masked, name.end, name.end + 400):
        depth += (mark[0] in "<(") - (mark[0] in ">)")
        count += mark[0] == "," and depth == 1
        if mark[0] == ";" or not depth:
            return (count, mark.start()) if mark[0] == ">" else None
    return None
