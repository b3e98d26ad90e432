"""NVIDIA's headers: the ROCm equivalent of each, or what to do if there is none."""

import re
from collections.abc import Iterable
from functools import cache

from rocm_migrate.hipify.catalog.libraries import LIBRARIES, RUNTIME_HEADER, with_missing_header
from rocm_migrate.hipify.catalog.names import DATA
from rocm_migrate.languages.cpp.tokens import Include

RUNTIME = RUNTIME_HEADER
EQUIVALENTS = {
    cuda: hip for row in LIBRARIES for hip, names in row.headers.items() for cuda in names.split()
}
GUARDS = {
    cuda: hip for row in LIBRARIES for names, hip in row.guards.items() for cuda in names.split()
}
"""The macro that each CUDA header defines, with HIP's header and the macro that it defines."""
BFLOAT16_HEADERS = tuple(name for name, hip in EQUIVALENTS.items() if hip == "hip/hip_bf16.h")
TORCH_FOLDERS = ("torch/", "ATen/", "c10/", "THC/")
# What NVIDIA's header includes and ROCm's does not.
_ALSO_INCLUDES = {"hip/hip_gl_interop.h": ("GL/gl.h",)}
# As in /usr/local/cuda-12.4/include/cuda.h.
_TOOLKIT_FOLDER = re.compile(
    r"\A(?:[^/]*/)*?cuda[-\d.]*/(?:targets/[^/]+/|v[\d.]+/)?include/", re.I
)


def equivalent(header: str) -> str | None:
    """The ROCm header to include instead of one of NVIDIA's."""
    header = _in_toolkit(header)
    if header in EQUIVALENTS:
        return EQUIVALENTS[header]
    if header.startswith("cub/"):
        renamed = f"hip{header.replace('/cub.', '/hipcub.').removesuffix('.cuh')}.hpp"
    elif header.startswith("thrust/system/cuda/"):
        renamed = header.replace("/cuda/", "/hip/")
    else:
        return None
    return renamed if _listed().get(renamed) == "rocm" else None


def includes_for(replaced: Iterable[Include]) -> str:
    """The lines that replace these includes, in a file that already includes the runtime."""
    names = [name for include in replaced if (name := equivalent(include.header.text))]
    wanted = dict.fromkeys(part for name in names for part in (*_ALSO_INCLUDES.get(name, ()), name))
    return "".join(f"#include <{name}>\n" for name in wanted if name != RUNTIME)


@cache
def advice(header: str) -> str | None:
    """What to do about one of NVIDIA's headers, if ROCm lacks it."""
    library = with_missing_header(_in_toolkit(header))
    return library.advice if library else None


def is_nvidias(header: str) -> bool:
    return _in_toolkit(header) in EQUIVALENTS or advice(header) is not None


def renamed_by_torch(header: str) -> bool:
    return _listed().get(header) == "torch"


@cache
def _in_toolkit(header: str) -> str:
    """The name without the toolkit's folder, which some projects spell out."""
    return _TOOLKIT_FOLDER.sub("", header)


@cache
def _listed() -> dict[str, str]:
    lines = (DATA / "headers.tsv").read_text(encoding="ascii").splitlines()[1:]
    return dict(line.split("\t") for line in lines)
