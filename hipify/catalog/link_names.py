"""NVIDIA's libraries as a linker names them, and what ROCm has in place of each."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rocm_migrate.hipify.catalog import headers


class Library(NamedTuple):
    name: str  # as `-l` takes it
    package: str | None = None  # for CMake's find_package; else it is found as a file
    target: str = ""


RUNTIME = Library("amdhip64", "hip", "hip::host")
ROCTX = Library("roctx64")
# Parts of the CUDA runtime that HIP has no separate file for.
ABSORBED = frozenset(["culibos", "cudadevrt"])
_TWINS = {
    **dict.fromkeys(["cuda", "cudart", "cuda_driver", "toolkit", *ABSORBED], RUNTIME),
    **dict.fromkeys(["nvtoolsext", "nvtx3"], ROCTX),
    "cublas": Library("hipblas", "hipblas", "roc::hipblas"),
    "cufft": Library("hipfft", "hipfft", "hip::hipfft"),
    "cusolver": Library("hipsolver", "hipsolver", "roc::hipsolver"),
    "cusparse": Library("hipsparse", "hipsparse", "roc::hipsparse"),
    "nvrtc": Library("hiprtc", "hiprtc", "hiprtc::hiprtc"),
    # On a partial ROCm their packages stop CMake, even where no target links them.
    "cublaslt": Library("hipblaslt"),
    "curand": Library("hiprand"),
    "nccl": Library("rccl"),
}
_ADVICE = {
    r"cudnn\w*": "Rewrite the cuDNN calls on MIOpen and link that",
    r"nvinfer\w*|nv(?:onnx|caffe_?)?parsers?|tensorrt": "Rewrite the TensorRT code on MIGraphX",
    r"nvidia-ml|nvml": "Rewrite the NVML calls on AMD SMI and link amd_smi",
    r"npp[cis]\w*": "Rewrite the NPP calls on RPP",
    r"nvjpeg\w*": "Rewrite the nvJPEG calls on rocJPEG",
    r"nvcuvid|nvidia-encode": "Use rocDecode or VA-API for video",
    r"cutensor\w*": "Rewrite the cuTENSOR calls on hipTensor",
    r"cusparselt": "Rewrite the calls on hipSPARSELt",
    r"cupti|nvperf\w+": "Rewrite the CUPTI calls on ROCprofiler-SDK",
    r"nvshmem\w*": "Rewrite the NVSHMEM calls on rocSHMEM",
    r"nvjitlink|nvvm|nvptxcompiler|nvfatbin": "Compile HIP source with hipRTC instead",
    r"optix": "Rewrite the OptiX code on HIPRT",
    r"cufile\w*|cufftw|cudla|cublas_device|nvgraph|nvblas": "Rewrite what uses it",
}


def _stem(name: str) -> str:
    return re.sub(r"_static(?:_nocallback)?$", "", name.lower())


def twin(name: str) -> Library | None:
    return _TWINS.get(_stem(name))


def needs_roctx(included: Iterable[str]) -> bool:
    """NVTX 3 is only headers, so a project may link nothing for it, while ROCTx is a library."""
    return any(headers.TWINS.get(header) == "roctracer/roctx.h" for header in included)


def obstacle(name: str) -> str | None:
    """The message for one of NVIDIA's libraries that has no twin."""
    for pattern, advice in _ADVICE.items():
        if re.fullmatch(pattern, _stem(name)):
            return f"ROCm has no {name}. {advice}, or leave this out of the HIP build."
    return None
