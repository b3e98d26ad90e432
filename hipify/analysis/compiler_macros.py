"""The macros that nvcc and hipcc define, and the state in which the HIP build meets them."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from rocm_migrate.hipify.analysis.header_probes import macros_from_probes
from rocm_migrate.hipify.analysis.own_port import is_hip_switch
from rocm_migrate.hipify.analysis.project_file import ProjectFile, mentions
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.languages.cpp.conditions import Macros
from rocm_migrate.languages.cpp.files import has_cuda_suffix


class Subject(Enum):
    """What a condition asks about. One that asks several things counts as the first."""

    VERSION = auto()
    ARCHITECTURE = auto()
    COMPILER = auto()
    HEADER = auto()


ARCHITECTURES = (1200, 900, 860, 800, 750, 700, 610, 600, 530, 350, 200)
CAPABILITIES = (900, 1000, 1200, 890, 860, 800, 750, 700, 610, 600, 530, 350, 200)
"""The capabilities that a port may report, best first. AMD GPUs report 9.0 or more."""
_RELEASES = (120, 118, 110, 102, 100, 92, 90, 80, 70, 60, 50)
VERSIONS: dict[str, Sequence[int]] = {
    **dict.fromkeys(
        ("CUDART_VERSION", "CUDA_VERSION", "__CUDART_API_VERSION"),
        tuple(release // 10 * 1000 + release % 10 * 10 for release in _RELEASES),
    ),
    "__CUDACC_VER_MAJOR__": [release // 10 for release in _RELEASES],
    "CUBLAS_VER_MAJOR": [release // 10 for release in _RELEASES],
    "__CUDACC_VER_MINOR__": [release % 10 for release in _RELEASES],
    "CUBLAS_VERSION": [release * (1000 if release >= 118 else 100) for release in _RELEASES],
    "CUSPARSE_VERSION": [release * 100 for release in _RELEASES],
    # hipCUB of ROCm 6.4 follows CUB 2.5. CUDA had no CUB before release 11.
    "CUB_VERSION": [{120: 200500, 118: 101501, 110: 100909}.get(each, 0) for each in _RELEASES],
}
NVIDIA_MACROS = {
    **dict.fromkeys(VERSIONS, Subject.VERSION),
    "__CUDA_ARCH__": Subject.ARCHITECTURE,
    **dict.fromkeys(("__CUDACC__", "__NVCC__"), Subject.COMPILER),
    **dict.fromkeys(headers.GUARDS, Subject.HEADER),
}
_ON_AMD: Macros = {
    **dict.fromkeys(("USE_HIP", "USE_ROCM", "__HIP_PLATFORM_AMD__", "__HIP_PLATFORM_HCC__"), 1),
    **dict.fromkeys(("__HIP_PLATFORM_NVIDIA__", "__HIP_PLATFORM_NVCC__", "__CUDACC_RTC__")),
    **dict.fromkeys(("NV_NPPIDEFS_H", "NVJPEGAPI", "CUDNN_H_")),
    **dict.fromkeys(NVIDIA_MACROS),
}
UNDER_HIPCC: Macros = {"__HIPCC__": 1, "__HIP__": 1, "__cplusplus": 201703}


def macros_under_hip(source: ProjectFile, is_own_port: bool) -> Macros:
    """The macros whose state is known when the HIP build reads this file."""
    macros = dict(_ON_AMD)
    if has_cuda_suffix(source.path) or (is_own_port and source.has_device_code):
        macros.update(UNDER_HIPCC)
    if "__CUDACC__" in source.cpp.names and source.is_read_by_torch:
        del macros["__CUDACC__"]  # PyTorch's hipify renames it
    macros.update(_thresholds(source))
    if source.cpp.directives:
        macros.update(macros_from_probes(source))
    if is_own_port:  # it has its own switches, and may define NVIDIA's macros itself
        macros.update(dict.fromkeys(filter(is_hip_switch, source.cpp.names), 1))
        for name in filter(source.defines, NVIDIA_MACROS.keys() & source.cpp.names):
            macros.pop(name, None)
    return macros


def nvidia_value(name: str, age: int) -> int:
    """The value of one of NVIDIA's macros, where age 0 is the newest GPU and CUDA release."""
    if name == "__CUDA_ARCH__":
        return ARCHITECTURES[age]
    return VERSIONS[name][age] if name in VERSIONS else 1


def compared_macros(condition: str) -> list[str]:
    """The macros that a condition compares with the architecture or a version."""
    ours = "|".join(["__CUDA_ARCH__", *VERSIONS])
    pairs = re.findall(
        rf"\b(?:{ours})\s*[<>=!]=?\s*([A-Za-z_]\w*)|\b([A-Za-z_]\w*)\s*[<>=!]=?\s*(?:{ours})\b",
        condition,
    )
    return [right or left for right, left in pairs]


def _thresholds(source: ProjectFile) -> Iterator[tuple[str, int]]:
    """The values of the compared macros, where the project gives each just one."""
    if source.cpp.names.isdisjoint(NVIDIA_MACROS):
        return
    conditions = " ; ".join(line.argument.text for line in source.cpp.directives)
    for name in set(compared_macros(conditions)):
        files = (file.cpp for file in source.included_where(mentions, name))
        values = {m.body.text.strip("()") for file in files for m in file.macros if m.name == name}
        if len(values) == 1 and re.fullmatch(r"[1-9]\d{0,8}", value := values.pop()):
            yield name, int(value)
