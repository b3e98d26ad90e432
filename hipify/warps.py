"""What the rules about warps need to know of a file."""

import re

from rocm_migrate.hipify.cpp.code import Call
from rocm_migrate.hipify.source import CudaSource

SHUFFLES = [f"__shfl{way}{sync}" for way in ("", "_up", "_down", "_xor") for sync in ("", "_sync")]
_WARP_SIZE = ("warpSize", "C10_WARP_SIZE")


def reads_warp_size(source: CudaSource, *, also_on_host: bool = False) -> bool:
    """Whether code that is compiled with this file follows the hardware's width.

    `also_on_host` counts the device's properties too, if this file is the one that reads them.
    """
    users = filter(None, map(source.other, source.graph.users(source.path)))
    # A header with no device code, such as a library of helpers, has no part in its users' warps.
    files = [*source.closure, *(users if source.has_device_code else ())]
    if any(_reads(file, on_host=False) for file in files):
        return True
    return also_on_host and _reads(source, on_host=True)


def has_wide_mask(call: Call) -> bool:
    """Whether the mask is written with 64 bits, and so for HIP."""
    mask = call.arguments[0].text if call.arguments and call.name.text.endswith("_sync") else ""
    return bool(re.fullmatch(r"(?i)0x[0-9a-f]{9,16}u?l*|[~-][01]u?ll", mask))


def _reads(source: CudaSource, *, on_host: bool) -> bool:
    cpp = source.cpp
    uses = source.live(cpp.find(_WARP_SIZE))
    if on_host:
        printed = [(c.name.end, c.close) for c in source.calls("printf", "fprintf")] if uses else []
        return any(all(not a < use.start < b for a, b in printed) for use in uses)
    return any(not cpp.is_member(use) and not source.defines(use.text) for use in uses)
