"""What the rules about warps need to know of a file."""

import re

from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.languages.cpp.spans import Nest
from rocm_migrate.languages.cpp.tokens import Call

SHUFFLES = [f"__shfl{way}{sync}" for way in ("", "_up", "_down", "_xor") for sync in ("", "_sync")]
VOTES = ["__activemask", *(f"__{v}_sync" for v in "ballot any all match_any match_all".split())]
_WARP_SIZE = ("warpSize", "C10_WARP_SIZE")


def reads_warp_size(source: CudaSource, *, also_on_host: bool = False) -> bool:
    """Whether code that is compiled with this file follows the hardware's width.

    `also_on_host` counts the device's properties too, if this file is the one that reads them.
    """
    return source.fact(_is_compiled_with_a_reader) or (also_on_host and _reads_on_host(source))


def has_wide_mask(call: Call) -> bool:
    """Whether the mask is written with 64 bits, and so for HIP."""
    mask = call.arguments[0].text if call.arguments and call.name.text.endswith("_sync") else ""
    return bool(re.fullmatch(r"(?i)0x[0-9a-f]{9,16}u?l*|[~-][01]u?ll", mask))


def _is_compiled_with_a_reader(source: CudaSource) -> bool:
    # A header with no device code, such as a library of helpers, has no part in its users' warps.
    files = [*source.closure, *(source.users if source.has_device_code else ())]
    return any(file.fact(_reads_on_device) for file in files)


def _reads_on_device(source: CudaSource) -> bool:
    return any(not source.defines(use.text) for use in source.find(*_WARP_SIZE))


def _reads_on_host(source: CudaSource) -> bool:
    uses = source.live(source.cpp.find(_WARP_SIZE))
    printed = Nest(call.inside for call in source.calls("printf", "fprintf") if uses)
    return not all(printed.holds(use.start) for use in uses)
