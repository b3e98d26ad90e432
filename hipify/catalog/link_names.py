"""NVIDIA's libraries as a linker names them, and the ROCm equivalent of each."""

import re
from collections.abc import Iterable

from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.libraries import LIBRARIES, NVTX, Link, with_missing_link

_EQUIVALENTS = {
    name: link for row in LIBRARIES for names, link in row.links.items() for name in names.split()
}
RUNTIME, ROCTX = _EQUIVALENTS["cudart"], _EQUIVALENTS["nvtx3"]
# Parts of the CUDA runtime that HIP has no separate file for.
ABSORBED = frozenset(["culibos", "cudadevrt"])
_NVTX_HEADERS = {name for name, hip in headers.EQUIVALENTS.items() if hip in NVTX.headers}


def _stem(name: str) -> str:
    return re.sub(r"_static(?:_nocallback)?$", "", name.lower())


def equivalent(name: str) -> Link | None:
    return _EQUIVALENTS.get(_stem(name))


def needs_roctx(included: Iterable[str]) -> bool:
    """NVTX 3 is only headers, so a project may link nothing for it, while ROCTx is a library."""
    return not _NVTX_HEADERS.isdisjoint(included)


def obstacle(name: str) -> str | None:
    """The message for one of NVIDIA's libraries that ROCm lacks."""
    library = with_missing_link(_stem(name))
    if not library:
        return None
    advice = library.link_advice or library.advice
    return f"ROCm has no {name}. {advice}, or leave this out of the HIP build."
