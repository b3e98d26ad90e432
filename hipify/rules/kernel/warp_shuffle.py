"""A shuffle written for 32 lanes does not compile, or silently mixes two warps on 64 lanes.

    __shfl_down_sync(0xffffffff, sum, offset)  ->  __shfl_down_sync(0xffffffff, sum, offset, 32)

The width keeps logical warps of 32 and means the same to nvcc; a shim takes the 32-bit mask. Code
that reads `warpSize` gets that as the width instead. That fix is unsafe, because every lane count
round the shuffle then has to follow `warpSize` too.
"""

from collections.abc import Iterator

from rocm_migrate.hipify.repairs import Repair, Report, kernel_rule
from rocm_migrate.hipify.source import CudaSource
from rocm_migrate.hipify.warps import SHUFFLES, has_wide_mask, reads_warp_size


@kernel_rule("__shfl")
def warp_shuffle(source: CudaSource) -> Iterator[Report]:
    for call in source.calls(*SHUFFLES):
        name, arguments = call.name.text, call.arguments
        takes_mask = name.endswith("_sync")
        if (
            not arguments
            or source.is_declaration(call.name)
            or (takes_mask and has_wide_mask(call))
        ):
            continue
        shims = ["shuffle"] if takes_mask and not source.has_macro(name) else []
        end = arguments[-1].end
        if len(arguments) != 2 + takes_mask or arguments[-1].text == "__VA_ARGS__":
            if shims:
                yield Repair(call.name, f"HIP's {name} does not take a 32-bit mask.", shims=shims)
        elif reads_warp_size(source):
            yield Repair(
                call.name,
                f"{name} spans 64 lanes on some AMD GPUs, where warpSize is 64.",
                [(end, end, ", warpSize")],
                shims,
                unsafe_because="every lane count near it must follow warpSize, with no 32 or 16",
            )
        else:
            message = f"{name} is written for 32 lanes, and would span 64 on some AMD GPUs."
            yield Repair(call.name, message, [(end, end, ", 32")], shims)
