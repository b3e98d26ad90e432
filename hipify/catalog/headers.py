"""NVIDIA's headers: what ROCm has in place of each, or what to do where it has nothing."""

import re
from collections.abc import Iterable
from functools import cache

from rocm_migrate.hipify.catalog.names import DATA
from rocm_migrate.languages.cpp.tokens import Include

RUNTIME = "hip/hip_runtime.h"

_REPLACED_BY = {
    RUNTIME: """
        cuda.h cuda_runtime.h cuda_runtime_api.h cuda_device_runtime_api.h cuda_profiler_api.h
        cudaProfiler.h builtin_types.h channel_descriptor.h common_functions.h
        cuda_surface_types.h cuda_texture_types.h device_atomic_functions.h
        device_double_functions.h device_functions.h device_launch_parameters.h device_types.h
        driver_functions.h driver_types.h host_config.h host_defines.h crt/host_defines.h
        crt/host_config.h crt/device_functions.h crt/math_functions.h library_types.h
        math_functions.h surface_functions.h surface_indirect_functions.h surface_types.h
        texture_fetch_functions.h texture_indirect_functions.h texture_types.h
        vector_functions.h vector_types.h sm_20_atomic_functions.h sm_20_intrinsics.h
        sm_30_intrinsics.h sm_32_atomic_functions.h sm_32_intrinsics.h sm_35_atomic_functions.h
        sm_35_intrinsics.h sm_60_atomic_functions.h sm_61_intrinsics.h""",
    "hip/hip_bf16.h": "cuda_bf16.h cuda_bf16.hpp",
    "hip/hip_complex.h": "cuComplex.h",
    "hip/hip_cooperative_groups.h": "cooperative_groups.h cooperative_groups/reduce.h",
    "hip/hip_fp16.h": "cuda_fp16.h cuda_fp16.hpp",
    "hip/hip_fp8.h": "cuda_fp8.h",
    "hip/hip_gl_interop.h": "cuda_gl_interop.h cudaGL.h",
    "hip/hip_math_constants.h": "math_constants.h",
    "hip/hiprtc.h": "nvrtc.h",
    "hipblas/hipblas.h": "cublas_v2.h cublas_api.h cublas.h",
    "hipblaslt/hipblaslt.h": "cublasLt.h",
    "hipfft/hipfft.h": "cufft.h",
    "hipfft/hipfftXt.h": "cufftXt.h",
    "hiprand/hiprand.h": "curand.h",
    "hiprand/hiprand_kernel.h": """
        curand_kernel.h curand_discrete.h curand_globals.h curand_lognormal.h curand_mrg32k3a.h
        curand_mtgp32.h curand_mtgp32_kernel.h curand_normal.h curand_philox4x32_x.h
        curand_poisson.h curand_uniform.h""",
    "hiprand/hiprand_mtgp32_host.h": "curand_mtgp32_host.h",
    "hipsolver/hipsolver.h": "cusolverDn.h cusolverSp.h cusolverRf.h cusolver_common.h",
    "hipsparse/hipsparse.h": "cusparse.h cusparse_v2.h",
    "rccl/rccl.h": "nccl.h",
    "roctracer/roctx.h": """
        nvToolsExt.h nvToolsExtCuda.h nvToolsExtCudaRt.h nvtx3/nvToolsExt.h
        nvtx3/nvToolsExtCuda.h nvtx3/nvToolsExtCudaRt.h""",
}
TWINS = {cuda: hip for hip, names in _REPLACED_BY.items() for cuda in names.split()}
# What NVIDIA's header includes and its twin does not.
_BRINGS_IN = {"hip/hip_gl_interop.h": ("GL/gl.h",)}

_ADVICE = {
    r"cudnn\w*\.h": "MIOpen does cuDNN's job through another API: rewrite these calls on "
    "<miopen/miopen.h>, or switch the feature off for HIP",
    r"mma\.h": "Rewrite the WMMA code on rocWMMA (<rocwmma/rocwmma.hpp>), which not every card "
    "supports, or as a plain loop",
    r"(?:cutlass|cute)/.*": "Rewrite the CUTLASS kernels on Composable Kernel, or call hipBLASLt",
    r"npp[is]?(?:_\w+|core|defs)?\.h": "Rewrite the NPP calls on RPP, or as kernels",
    r"optix\w*\.h": "Rewrite the OptiX code on HIPRT, or switch the feature off for HIP",
    r"nvjpeg\w*\.h": "Rewrite the nvJPEG calls on rocJPEG",
    r"(?:nvcuvid|cuviddec|nvEncodeAPI)\.h": "Use rocDecode or VA-API for video",
    r"cutensor\w*\.h": "Rewrite the cuTENSOR calls on hipTensor",
    r"cusparseLt\.h": "Rewrite the calls on hipSPARSELt",
    r"cufile\.h": "Read into pinned host memory and copy to the device",
    r"nvml\.h": "Rewrite the NVML calls on AMD SMI",
    r"(?:cupti|nvperf)\w*\.h": "Rewrite the CUPTI calls on ROCprofiler-SDK",
    r"nvshmem\w*\.h": "Rewrite the NVSHMEM calls on rocSHMEM",
    r"cuda/(?:barrier|pipeline)|cuda_(?:pipeline|awbarrier)\w*\.h"
    r"|cooperative_groups/memcpy_async\.h": "HIP has no asynchronous copy or barrier objects: "
    "copy with plain loads and stores, then call __syncthreads()",
    r"cuda/[\w/]+|nv/target": "Add ROCm's libhipcxx as a dependency, or use the standard library",
    r"cooperative_groups/\w+\.h": "Write the operation with the group's shuffles",
    r"cuda_?(?:egl|EGL|vdpau|VDPAU|d3d\d+|D3D\d+)\w*\.h|cudla\w*\.h|nvsci(?:buf|sync|error)\.h": (
        "HIP shares memory only with OpenGL and through external memory handles: use those, or "
        "switch the feature off for HIP"
    ),
    r"(?:nvvm|nvJitLink|nvPTXCompiler|nvFatbin)\.h": "Compile HIP source with hipRTC instead",
    r"nvtx3/.*|nvToolsExt\w+\.h": "ROCTx has only ranges and marks: use <roctracer/roctx.h>",
    r"cub/.*\.cuh": "hipCUB has no such header: try <hipcub/hipcub.hpp>",
    r"thrust/system/cuda/.*": "rocThrust has no such header: look in thrust/system/hip/",
    r"cu(?:blasXt|blasMp|fftw|fftMp|solverMg|solverSp_LOWLEVEL_PREVIEW|rand_mtgp32dc_p_11213)\.h"
    r"|cuda(?:Typedefs|_occupancy|_fp[46])\.h": "Rewrite what uses it, or switch that off for HIP",
}


def twin(header: str) -> str | None:
    """The ROCm header to include in place of one of NVIDIA's."""
    if header.startswith("cub/"):
        renamed = f"hip{header.replace('/cub.', '/hipcub.').removesuffix('.cuh')}.hpp"
    elif header.startswith("thrust/system/cuda/"):
        renamed = header.replace("/cuda/", "/hip/")
    else:
        return TWINS.get(header)
    return renamed if _listed().get(renamed) == "rocm" else None


def includes_for(replaced: Iterable[Include]) -> str:
    """The lines that stand in for these, in a file that has the runtime already."""
    twins = [name for include in replaced if (name := twin(include.header.text))]
    wanted = dict.fromkeys(part for name in twins for part in (*_BRINGS_IN.get(name, ()), name))
    return "".join(f"#include <{name}>\n" for name in wanted if name != RUNTIME)


@cache
def advice(header: str) -> str | None:
    """What to do about one of NVIDIA's headers, should it have no twin."""
    return next((text for name, text in _ADVICE.items() if re.fullmatch(name, header)), None)


def is_nvidias(header: str) -> bool:
    return header in TWINS or advice(header) is not None


def renamed_by_torch(header: str) -> bool:
    return _listed().get(header) == "torch"


@cache
def _listed() -> dict[str, str]:
    lines = (DATA / "headers.tsv").read_text(encoding="ascii").splitlines()[1:]
    return dict(line.split("\t") for line in lines)
