"""NVIDIA's libraries, one row each: its headers, names, link names, shims and advice."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from rocm_migrate.hipify.catalog.shim import PREFERRED, Readers, Shim, each


class Link(NamedTuple):
    """A library of ROCm's, as a build names it."""

    name: str  # as `-l` takes it
    package: str | None = None  # for CMake's find_package; else it is found as a file
    target: str = ""


class Library(NamedTuple):
    title: str
    # Its ROCm equivalent:
    headers: Mapping[str, str] = {}
    """Each ROCm header, and the NVIDIA headers that it replaces."""
    guards: Mapping[str, tuple[str, str]] = {}
    """The macros that NVIDIA's headers define, and the ROCm header and macro for each."""
    links: Mapping[str, Link] = {}
    """Its link names in lower case, and what to link instead."""
    shims: tuple[Shim, ...] = ()
    # What ROCm lacks, as regular expressions with no capturing group:
    missing_headers: str = ""
    missing_names: str = ""
    missing_namespaces: tuple[str, ...] = ()
    advice: str = ""
    missing_links: str = ""
    link_advice: str = ""
    """The advice for a link name, if it differs from `advice`."""


RUNTIME_HEADER = "hip/hip_runtime.h"
_NO_ADVICE = "Rewrite what uses it"

RUNTIME = Library(
    "CUDA runtime and driver",
    headers={
        RUNTIME_HEADER: """
            cuda.h cuda_runtime.h cuda_runtime_api.h cuda_device_runtime_api.h cuda_profiler_api.h
            cudaProfiler.h builtin_types.h channel_descriptor.h common_functions.h
            cuda_surface_types.h cuda_texture_types.h device_atomic_functions.h
            device_double_functions.h device_functions.h device_launch_parameters.h device_types.h
            driver_functions.h driver_types.h host_config.h host_defines.h crt/host_defines.h
            crt/host_config.h crt/device_functions.h crt/math_functions.h library_types.h
            math_functions.h surface_functions.h surface_indirect_functions.h surface_types.h
            texture_fetch_functions.h texture_indirect_functions.h texture_types.h
            vector_functions.h vector_types.h sm_20_atomic_functions.h sm_20_intrinsics.h
            sm_30_intrinsics.h sm_32_atomic_functions.h sm_32_intrinsics.h
            sm_35_atomic_functions.h sm_35_intrinsics.h sm_60_atomic_functions.h
            sm_61_intrinsics.h""",
        "hip/hip_bf16.h": "cuda_bf16.h cuda_bf16.hpp",
        "hip/hip_complex.h": "cuComplex.h",
        "hip/hip_fp16.h": "cuda_fp16.h cuda_fp16.hpp",
        "hip/hip_gl_interop.h": "cuda_gl_interop.h cudaGL.h",
        "hip/hip_math_constants.h": "math_constants.h",
    },
    guards={
        "__DRIVER_TYPES_H__ __CUDA_RUNTIME_H__ __CUDA_RUNTIME_API_H__ __cuda_cuda_h__": (
            RUNTIME_HEADER,
            "HIP_INCLUDE_HIP_HIP_RUNTIME_API_H",
        ),
        "__VECTOR_TYPES_H__": (RUNTIME_HEADER, "HIP_INCLUDE_HIP_HIP_VECTOR_TYPES_H"),
        "__CUDA_FP16_H__": ("hip/hip_fp16.h", "HIP_INCLUDE_HIP_HIP_FP16_H"),
        "__CUDA_BF16_H__": ("hip/hip_bf16.h", "HIP_INCLUDE_HIP_HIP_BF16_H"),
        "CU_COMPLEX_H_": ("hip/hip_complex.h", "HIP_INCLUDE_HIP_HIP_COMPLEX_H"),
    },
    links={
        "cuda cudart cuda_driver toolkit culibos cudadevrt": Link("amdhip64", "hip", "hip::host")
    },
)
NVTX = Library(
    "NVTX",
    headers={
        "roctracer/roctx.h": """
            nvToolsExt.h nvToolsExtCuda.h nvToolsExtCudaRt.h nvtx3/nvToolsExt.h
            nvtx3/nvToolsExtCuda.h nvtx3/nvToolsExtCudaRt.h"""
    },
    links={"nvtoolsext nvtx3": Link("roctx64")},
    shims=(
        Shim(
            "trace_names",
            readers=Readers.ALL,
            supplies=each("nvtxName{}", "CudaStreamA CudaEventA CudaDeviceA OsThreadA OsThread"),
        ),
        Shim(
            "trace_attributes",
            readers=Readers.ALL,
            supplies=each("nvtx{}", "EventAttributes_t MarkEx RangePushEx RangeStartEx")
            + each("NVTX_{}", "VERSION EVENT_ATTRIB_STRUCT_SIZE COLOR_ARGB MESSAGE_TYPE_ASCII"),
        ),
    ),
    missing_headers=r"nvtx3/.*|nvToolsExt\w+\.h",
    advice="ROCTx has only ranges and marks: use <roctracer/roctx.h>",
)
CURAND = Library(
    "cuRAND",
    headers={
        "hiprand/hiprand.h": "curand.h",
        "hiprand/hiprand_kernel.h": """
            curand_kernel.h curand_discrete.h curand_globals.h curand_lognormal.h
            curand_mrg32k3a.h curand_mtgp32.h curand_mtgp32_kernel.h curand_normal.h
            curand_philox4x32_x.h curand_poisson.h curand_uniform.h""",
        "hiprand/hiprand_mtgp32_host.h": "curand_mtgp32_host.h",
    },
    guards={"CURAND_H_": ("hiprand/hiprand.h", "HIPRAND_H_")},
    # hipRAND, hipBLASLt and RCCL are found as files: their packages fail on a partial ROCm.
    links={"curand": Link("hiprand")},
    shims=(Shim("half_in_c", readers=Readers.C),),
)
CUB = Library(
    "CUB",
    headers={"hipcub/hipcub.hpp": "cub/util_debug.cuh"},
    shims=(
        Shim("cub_namespace", readers=Readers.CXX),
        Shim(
            "cub_macros",
            readers=Readers.CXX,
            supplies=(
                "CubDebug",
                "CubDebugExit",
                *each("CUB_{}", "MAX MIN QUOTIENT_CEILING ROUND_UP_NEAREST ROUND_DOWN_NEAREST"),
            ),
        ),
    ),
    missing_headers=r"cub/.*\.cuh",
    advice="hipCUB has no such header: try <hipcub/hipcub.hpp>",
)
_PLAIN_COPY = Shim("plain_copy")
_STD = Shim("cuda_std", readers=Readers.CXX, supplies=("cuda::std",), is_heavy=True)
_SCOPES = Shim(
    "thread_scope",
    supplies=each("cuda::thread_{}", "scope scope_system scope_device scope_block scope_thread"),
    is_heavy=True,
)
_ATOMICS = Shim(
    "cuda_atomic",
    supplies=each("cuda::{}", "atomic atomic_ref atomic_thread_fence memory_order")
    + each("cuda::memory_order_{}", "relaxed consume acquire release acq_rel seq_cst"),
    uses=(_STD, _SCOPES),
    is_heavy=True,
    is_separate=True,
)
_BARRIERS = Shim(
    "cuda_barrier",
    supplies=each(
        "cuda::{}",
        "barrier pipeline make_pipeline pipeline_shared_state pipeline_role memcpy_async "
        "aligned_size_t pipeline_consumer_wait_prior",
    ),
    uses=(_ATOMICS, _PLAIN_COPY),
    is_heavy=True,
    is_separate=True,
)
ASYNC_COPIES = Library(
    "Asynchronous copies and barriers",
    headers={
        RUNTIME_HEADER: "cuda/barrier cuda/pipeline cuda_pipeline.h cuda_pipeline_primitives.h"
    },
    shims=(
        _PLAIN_COPY,
        Shim(
            "pipeline_primitives",
            supplies=each("__pipeline_{}", "memcpy_async commit wait_prior"),
            uses=(_PLAIN_COPY,),
        ),
    ),
    missing_headers=r"cuda_(?:pipeline|awbarrier)\w*\.h",
    missing_names=r"__mbarrier_\w+|__pipeline_arrive_on",
    advice="AMD GPUs have no barrier objects in hardware: use cuda::barrier, which the port "
    "supplies, or __syncthreads()",
)
_STANDARD = (
    "algorithm array bit cassert cfloat climits cmath complex concepts cstddef cstdint cstdlib "
    "cstring functional initializer_list iterator limits numbers numeric optional ratio span tuple "
    "type_traits utility variant version"
)
_FUNCTIONS = Shim(
    "cuda_functions",
    readers=Readers.CXX,
    supplies=each("cuda::{}", "maximum minimum ceil_div round_up"),
)
LIBCUDACXX = Library(
    "libcu++",
    headers={
        RUNTIME_HEADER: "cuda/atomic cuda/functional cuda/cmath",
        "atomic": "cuda/std/atomic",  # for the host compiler; hipcc also gets the shim
        **{name: f"cuda/std/{name}" for name in _STANDARD.split()},
    },
    shims=(_STD, _SCOPES, _ATOMICS, _BARRIERS, _FUNCTIONS),
    missing_headers=r"cuda/[\w/]+|nv/target",
    advice="Add ROCm's libhipcxx as a dependency, or use the standard library",
)
WMMA = Library(
    "WMMA",
    headers={"hip/hip_fp16.h": "mma.h"},
    shims=(Shim("wmma", is_heavy=True, is_separate=True),),
    advice="Rewrite this WMMA code on rocWMMA (<rocwmma/rocwmma.hpp>), or as a plain loop",
)
_SMALL_FORMATS = {"fp8": "e4m3 e5m2", "fp6": "e2m3 e3m2", "fp4": "e2m1"}


def _small_float_names(fp: str, formats: str) -> tuple[str, ...]:
    return (
        f"__nv_{fp}_interpretation_t",
        *each("__NV_{}", formats.upper()),
        *(name for n in ("", "x2", "x4") for name in each(f"__nv_{fp}{n}_{{}}", formats)),
        *each("__nv_{}_storage_t", f"{fp} {fp}x2 {fp}x4"),
        *each(f"__nv_cvt_{{}}_to_{fp}", "float double halfraw bfloat16raw"),
        *each(f"__nv_cvt_{{}}2_to_{fp}x2", "float double halfraw bfloat16raw"),
        *each("__nv_cvt_{}", f"{fp}_to_halfraw {fp}x2_to_halfraw2"),
    )


SMALL_FLOATS = Shim(
    "small_floats",
    readers=Readers.CXX,
    supplies=(
        *(name for row in _SMALL_FORMATS.items() for name in _small_float_names(*row)),
        *("__nv_saturation_t", "__NV_NOSAT", "__NV_SATFINITE"),
        *each("cudaRound{}", "Mode Nearest Zero PosInf MinInf"),
    ),
    is_heavy=True,
    is_separate=True,
)
_GROUP_REDUCE = Shim("group_reduce", uses=(PREFERRED,), is_separate=True)
_TEXTURE_OBJECTS = Shim("texture_objects", readers=Readers.CXX, is_separate=True)
OPENCV = Library(
    "OpenCV's CUDA modules",
    missing_headers=r"opencv2/(?:cuda\w+|cudev(?:/.*)?|gpu/\w+|core/cuda/.*"
    r"|core/cuda_stream_accessor|xfeatures2d/cuda)\.hpp",
    advice="OpenCV's CUDA modules have no ROCm build: use cv::UMat, which runs on OpenCL, or RPP",
    missing_links=r"opencv_(?:cuda\w+|cudev|gpu)",
)

# The first row that matches a header gives the advice.
LIBRARIES = (
    RUNTIME,
    NVTX,
    CURAND,
    CUB,
    ASYNC_COPIES,
    LIBCUDACXX,
    Library(
        "Cooperative groups",
        headers={
            "hip/hip_cooperative_groups.h": """
                cooperative_groups.h cooperative_groups/reduce.h cooperative_groups/scan.h
                cooperative_groups/memcpy_async.h"""
        },
        shims=(
            _GROUP_REDUCE,
            Shim("wide_tiles", uses=(_GROUP_REDUCE,), is_separate=True),
            Shim("group_words", supplies=("cuda_to_hip::by_words",)),
            Shim("nested_tiles"),
            Shim("group_copy", uses=(_PLAIN_COPY,)),
        ),
        missing_headers=r"cooperative_groups/\w+\.h",
        advice="Write the operation with the group's shuffles",
    ),
    Library(
        "Thrust",
        headers={
            "thrust/system/hip/execution_policy.h": """
                thrust/system/cuda/detail/par.h thrust/system/cuda/detail/execution_policy.h"""
        },
        shims=(Shim("thrust_system", is_heavy=True),),
        missing_headers=r"thrust/system/cuda/.*",
        advice="rocThrust has no such header: look in thrust/system/hip/",
    ),
    Library(
        "cuBLAS",
        headers={"hipblas/hipblas.h": "cublas_v2.h cublas_api.h cublas.h"},
        guards={"CUBLAS_API_H_ CUBLAS_V2_H_": ("hipblas/hipblas.h", "HIPBLAS_H")},
        links={"cublas": Link("hipblas", "hipblas", "roc::hipblas")},
        shims=(Shim("batched_lu", readers=Readers.CXX, is_heavy=True, is_separate=True),),
    ),
    Library(
        "cuBLASLt",
        headers={"hipblaslt/hipblaslt.h": "cublasLt.h"},
        links={"cublaslt": Link("hipblaslt")},
    ),
    Library(
        "cuFFT",
        headers={"hipfft/hipfft.h": "cufft.h", "hipfft/hipfftXt.h": "cufftXt.h"},
        guards={"_CUFFT_H_": ("hipfft/hipfft.h", "HIPFFT_H_")},
        links={"cufft": Link("hipfft", "hipfft", "hip::hipfft")},
    ),
    Library(
        "cuSOLVER",
        headers={
            "hipsolver/hipsolver.h": "cusolverDn.h cusolverSp.h cusolverRf.h cusolver_common.h"
        },
        guards={"CUSOLVER_COMMON_H_": ("hipsolver/hipsolver.h", "HIPSOLVER_H")},
        links={"cusolver": Link("hipsolver", "hipsolver", "roc::hipsolver")},
    ),
    Library(
        "cuSPARSE",
        headers={"hipsparse/hipsparse.h": "cusparse.h cusparse_v2.h"},
        guards={"CUSPARSEAPI CUSPARSE_H_": ("hipsparse/hipsparse.h", "HIPSPARSE_H")},
        links={"cusparse": Link("hipsparse", "hipsparse", "roc::hipsparse")},
    ),
    Library(
        "NVRTC",
        headers={"hip/hiprtc.h": "nvrtc.h"},
        links={"nvrtc": Link("hiprtc", "hiprtc", "hiprtc::hiprtc")},
    ),
    Library("NCCL", headers={"rccl/rccl.h": "nccl.h"}, links={"nccl": Link("rccl")}),
    Library(
        "cuDNN",
        missing_headers=r"cudnn\w*\.h",
        missing_names=r"cudnn[A-Z]\w+|CUDNN_(?:STATUS|DATA|TENSOR|CONVOLUTION)_\w+",
        advice="MIOpen has cuDNN's features behind a different API: rewrite these calls on "
        "<miopen/miopen.h>, or switch the feature off for HIP",
        missing_links=r"cudnn\w*",
        link_advice="Rewrite the cuDNN calls on MIOpen and link that",
    ),
    WMMA,
    Library(
        "Floats of 8, 6 and 4 bits",
        # The shim defines the types. A host compiler cannot compile hip_fp8.h of HIP 6.
        headers={"hip/hip_bf16.h": "cuda_fp8.h cuda_fp6.h cuda_fp4.h"},
        shims=(SMALL_FLOATS,),
    ),
    Library(
        "Textures and surfaces",
        shims=(
            _TEXTURE_OBJECTS,
            Shim("texture_names", readers=Readers.CXX, uses=(_TEXTURE_OBJECTS,)),
            Shim("texture_reads", uses=(_TEXTURE_OBJECTS, PREFERRED), is_separate=True),
        ),
    ),
    Library(
        "CUTLASS",
        missing_headers=r"(?:cutlass|cute)/.*",
        missing_namespaces=("cutlass", "cute"),
        advice="Rewrite the CUTLASS kernels on Composable Kernel, or call hipBLASLt",
    ),
    Library(
        "NPP",
        missing_headers=r"npp[is]?(?:_\w+|core|defs)?\.h",
        missing_names=r"npp[is]?[A-Z]\w+|Npp(?:\d|[is]?[A-Z])\w+",
        advice="Rewrite the NPP calls on RPP, or as kernels",
        missing_links=r"npp[cis]\w*",
        link_advice="Rewrite the NPP calls on RPP",
    ),
    Library(
        "OptiX",
        missing_headers=r"optix\w*\.h",
        missing_names=r"optix[A-Z]\w+",
        advice="Rewrite the OptiX code on HIPRT, or switch the feature off for HIP",
        missing_links=r"optix",
        link_advice="Rewrite the OptiX code on HIPRT",
    ),
    Library(
        "nvJPEG",
        missing_headers=r"nvjpeg\w*\.h",
        missing_names=r"nvjpeg[A-Z]\w+",
        advice="Rewrite the nvJPEG calls on rocJPEG",
        missing_links=r"nvjpeg\w*",
    ),
    Library(
        "Video Codec SDK",
        missing_headers=r"(?:nvcuvid|cuviddec|nvEncodeAPI)\.h",
        advice="Use rocDecode or VA-API for video",
        missing_links=r"nvcuvid|nvidia-encode",
    ),
    Library(
        "cuTENSOR",
        missing_headers=r"cutensor\w*\.h",
        missing_names=r"cutensor[A-Z]\w+",
        advice="Rewrite the cuTENSOR calls on hipTensor",
        missing_links=r"cutensor\w*",
    ),
    Library(
        "cuSPARSELt",
        missing_headers=r"cusparseLt\.h",
        advice="Rewrite the calls on hipSPARSELt",
        missing_links=r"cusparselt",
    ),
    Library(
        "cuFile",
        missing_headers=r"cufile\.h",
        advice="Read into pinned host memory and copy to the device",
        missing_links=r"cufile\w*",
        link_advice=_NO_ADVICE,
    ),
    Library(
        "NVML",
        missing_headers=r"nvml\.h",
        missing_names=r"nvml[A-Z]\w+",
        advice="Rewrite the NVML calls on AMD SMI",
        missing_links=r"nvidia-ml|nvml",
        link_advice="Rewrite the NVML calls on AMD SMI and link amd_smi",
    ),
    Library(
        "CUPTI",
        missing_headers=r"(?:cupti|nvperf)\w*\.h",
        missing_names=r"cupti[A-Z]\w+",
        advice="Rewrite the CUPTI calls on ROCprofiler-SDK",
        missing_links=r"cupti|nvperf\w+",
    ),
    Library(
        "NVSHMEM",
        missing_headers=r"nvshmem\w*\.h",
        advice="Rewrite the NVSHMEM calls on rocSHMEM",
        missing_links=r"nvshmem\w*",
    ),
    Library(
        "TensorRT",  # the rule tensorrt-cpp reports its headers
        missing_links=r"nvinfer\w*|nv(?:onnx|caffe_?)?parsers?|tensorrt",
        link_advice="Rewrite the TensorRT code on MIGraphX",
    ),
    Library(
        "Interoperability with other APIs",
        missing_headers=r"cuda_?(?:egl|EGL|vdpau|VDPAU|d3d\d+|D3D\d+)\w*\.h|cudla\w*\.h"
        r"|nvsci(?:buf|sync|error)\.h",
        advice="HIP shares memory only with OpenGL and through external memory handles: use "
        "those, or switch the feature off for HIP",
        missing_links=r"cudla",
        link_advice=_NO_ADVICE,
    ),
    OPENCV,
    Library(
        "RAPIDS",
        missing_headers=r"(?:cudf|raft|rmm|cuvs|cuml|cugraph|cuco)/.*",
        advice="Build against AMD's ROCm-DS port of this library, which is installed separately",
        missing_links=r"cudf|raft|rmm|cuvs|cuml\W*|cugraph",
    ),
    Library(
        "Image and video SDKs",
        missing_headers=r"(?:nvcv|cvcuda|vpi|dali)/.*|(?:nvbufsurf|nvds|gstnvds|nvOpticalFlow"
        r"|nvimgcodec|nvtiff)\w*\.h",
        advice="It has no ROCm build: look at RPP, rocAL and rocDecode, or switch the feature off "
        "for HIP",
        missing_links=r"cvcuda|nvcv_types|nvvpi|nvbufsurf\w+|nvds\w+",
    ),
    Library(
        "Other libraries that run only on CUDA",
        missing_headers=r"(?:nvcomp|tiny-cuda-nn|nvbench|cusp|pcl/(?:gpu|cuda))/.*|(?:nvcomp|cudss"
        r"|custatevec|amgx_c|cudpp|cula|nvgraph|matx|cu(?:fft|blas|solver|rand)dx|af/cuda)\.h(?:pp)?",
        advice="The library has no ROCm build: replace it, or switch the feature off for HIP",
        missing_links=r"nvcomp\w*|cudss|custatevec|amgx\w*|cudpp",
        link_advice=_NO_ADVICE,
    ),
    Library(
        "Compiler libraries",
        missing_headers=r"(?:nvvm|nvJitLink|nvPTXCompiler|nvFatbin)\.h",
        advice="Compile HIP source with hipRTC instead",
        missing_links=r"nvjitlink|nvvm|nvptxcompiler|nvfatbin",
    ),
    Library(
        "Smaller parts of the toolkit",
        missing_headers=r"cuda(?:Typedefs|_occupancy)\.h|cu(?:blasXt|blasMp|fftw|fftMp"
        r"|solverMg|solverSp_LOWLEVEL_PREVIEW|rand_mtgp32dc_p_11213)\.h",
        advice="Rewrite what uses it, or switch that off for HIP",
        missing_links=r"cufftw|cublas_device|nvgraph|nvblas",
        link_advice=_NO_ADVICE,
    ),
)


def _finder(pattern_of: Callable[[Library], str]) -> Callable[[str], Library | None]:
    rows = [row for row in LIBRARIES if pattern_of(row)]
    either = cache(lambda: re.compile("|".join(f"({pattern_of(row)})" for row in rows)))

    def find(text: str) -> Library | None:
        match = either().fullmatch(text)
        return rows[match.lastindex - 1] if match and match.lastindex else None

    return find


with_missing_header = _finder(lambda row: row.missing_headers)
with_missing_name = _finder(lambda row: row.missing_names)
with_missing_link = _finder(lambda row: row.missing_links)
MISSING_NAMESPACES = {name: row for row in LIBRARIES for name in row.missing_namespaces}
