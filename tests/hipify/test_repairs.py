"""What renaming leaves broken compiles after the port, on AMD and still on NVIDIA."""

import pytest

from rocm_migrate.hipify.engines.external import choose
from tests.hipify.compilers import (
    check_for_amd,
    compile_for_amd,
    compile_for_host,
    device_code,
    nvcc,
)
from tests.support import run

KERNELS = ("--select", "kernel", "--hipify", "builtin")


@pytest.mark.parametrize("layout", ["hip", "single-source"])
def test_repaired_sources_compile(project, layout):
    flags = (*KERNELS, "--layout", layout)
    project.copy("kernels/repairs").apply(*flags)
    assert project.scan(*flags)["verdict"] == "ready"
    if layout == "hip":
        check_for_amd(project, "host.hip")
        check_for_amd(project, "device.hip")
        compile_for_host(project, "pinned.hip.c")
        return
    check_for_amd(project, "host.cu")
    compile_for_amd(project, "device.cu")
    compile_for_host(project, "pinned.c", "-DUSE_HIP")
    for path in ("host.cu", "device.cu"):
        nvcc(project, path, "-arch=sm_80", "-ptx", "-o", project.root.parent / "nvidia.ptx")


def test_an_extension_compiles_after_pytorchs_own_hipify(project):
    project.copy("kernels/extension").apply(*KERNELS)
    assert sorted(path.name for path in project.root.iterdir()) == ["rows.cu", "setup.py"]
    assert "cudaStream_t stream" in project.read("rows.cu")
    hipified = run(*choose("hipify-torch").command, project.root / "rows.cu").stdout
    project.write({"built.hip": hipified.encode()})
    assert "ds_bpermute" in device_code(project, "built.hip", "-DUSE_ROCM")


def test_unsafe_fixes_compile(project):
    source = """
        #include <cublas_v2.h>
        __global__ void count(unsigned *out, int *flags) {
          unsigned lane;
          asm("mov.u32 %0, %%laneid;" : "=r"(lane));
        #if CUDART_VERSION >= 11000
          out[lane] = __ballot_sync(0xffffffff, flags[lane]) + __any(flags[0]);
        #else
        #error too old
        #endif
        }
        __global__ void paint(cudaSurfaceObject_t image) {
          surf2Dwrite(surf2Dread<float>(image, 0, 0), image, 4, 0, cudaBoundaryModeTrap);
        }
        const char *why(cublasStatus_t status) { return cublasGetStatusString(status); }
        void multiply(cublasHandle_t h, float *a, float one) {
          cublasGemmEx(h, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, a, CUDA_R_32F, 1, a, CUDA_R_32F,
                       1, &one, a, CUDA_R_32F, 1, CUDA_R_32F, CUBLAS_GEMM_DEFAULT);
        }
    """
    project.write({"a.cu": source}).apply(*KERNELS)
    assert "_COMPUTE_32F" not in project.read("a.hip")
    project.apply(*KERNELS, "--unsafe-fixes")
    assert "asm" not in project.read("a.hip")
    check_for_amd(project, "a.hip")


def test_thrust_gets_its_back_end_its_missing_header_and_identity(project):
    source = """
        #include <cuda/std/functional>
        #include <thrust/copy.h>
        #include <thrust/device_ptr.h>
        #include <thrust/system/cuda/detail/par.h>
        #include <thrust/system/cuda/execution_policy.h>
        void number(int *values) { thrust::sequence(thrust::cuda::par, values, values + 4); }
        void keep(thrust::device_ptr<int> in, thrust::device_ptr<int> out) {
          thrust::copy_if(in, in + 4, in, out, cuda::std::identity());
        }
    """
    project.write({"a.cu": source}).apply(*KERNELS, "--layout", "single-source")
    check_for_amd(project, "a.cu")


def test_the_factors_of_a_batched_solver_may_be_const(project):
    source = """
        #include <cublas_v2.h>
        void solve(cublasHandle_t h, float **a, const int *pivots, cuComplex **c, int *info) {
          cublasSgetrsBatched(h, CUBLAS_OP_N, 2, 1, (const float **)a, 2, NULL, a, 2, info, 1);
          cublasSgetriBatched(h, 2, a, 2, pivots, a, 2, info, 1);
          cublasCgetriBatched(h, 2, (const cuComplex **)c, 2, pivots, c, 2, info, 1);
        }
    """
    project.write({"a.cpp": source}).apply(*KERNELS, "--layout", "single-source")
    compile_for_host(project, "a.cpp", "-DUSE_HIP")
