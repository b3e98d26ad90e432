"""Which code is given warps of 32 lanes, and which must not be."""

import textwrap

import pytest

KERNELS = ("--select", "kernel", "--hipify", "builtin")
EXTENSION = "from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('e', ['a.cu'])\n"


def port(project, source, **others):
    """The lines of the extension's file that the port changes, and the rules that still block."""
    project.write({"setup.py": EXTENSION, "a.cu": source, **others}).apply(*KERNELS)
    after = project.read("a.cu").splitlines()
    changed = [line.strip() for line in textwrap.dedent(source).splitlines() if line not in after]
    blocking = [f["rule"] for f in project.findings(*KERNELS) if f["blocking"]]
    return [line for line in changed if line], blocking


def test_the_projects_own_variables_of_that_name_stay(project):
    source = """
        struct Plan { int warpSize, n; __device__ int half() { return warpSize / 2; } };
        __device__ int given(int warpSize) { return warpSize; }
        __global__ void kernel(int *out, Plan plan) {
          { const int n = 1, warpSize = 8; out[0] = warpSize; }
          out[1] = plan.warpSize;
          int tiles = Tiles<int, warpSize>::count;
          out[2] = warpSize;
        }
        void host(Plan &plan, const cudaDeviceProp *devices) {
          printf("%d", devices[0].warpSize);
          read(&devices[0].warpSize);
          plan.warpSize = devices[first()].warpSize;
        }
    """
    changed = [
        "int tiles = Tiles<int, warpSize>::count;",
        "out[2] = warpSize;",
        "plan.warpSize = devices[first()].warpSize;",
    ]
    assert port(project, source) == (changed, [])
    assert "plan.warpSize = LANES_PER_WARP;" in project.read("a.cu")


@pytest.mark.parametrize("test", ["defined(USE_ROCM)", "defined(__HIPCC__)", "MINE_USE_HIP"])
def test_code_for_the_hardwares_width_stays(project, test):
    header = f"""
        #if {test}
        #define LANES 64
        #define DOWN(v, d) __shfl_down(v, d)
        #else
        #define LANES 32
        #define DOWN(v, d) __shfl_down_sync(0xffffffff, v, d)
        #endif
    """
    source = """
        #include "lanes.h"
        __device__ int first(int v) { return threadIdx.x % warpSize ? 0 : DOWN(v, LANES / 2); }
    """
    assert port(project, source, **{"lanes.h": header})[0] == []
    assert "__shfl_down(v, d)\n" in project.read("lanes.h")


def test_a_file_that_is_written_in_hip_stays(project):
    source = """
        #include <hip/hip_runtime.h>
        __device__ int across(int v) { return __shfl_xor(v, warpSize / 2); }
    """
    assert port(project, source) == ([], [])


def test_a_32_bit_mask_beside_such_code_needs_a_person(project):
    source = """
        #ifdef __HIPCC__
        #define WARP 64
        #else
        #define WARP 32
        #endif
        __device__ int across(int v) { return __shfl_xor_sync(0xffffffff, v, WARP / 2); }
    """
    assert port(project, source) == ([], ["warp-shuffle"])


BY_TORCH = """
    __device__ float sum(float v) {
      for (int d = C10_WARP_SIZE / 2; d; d /= 2)
        v += WARP_SHFL_XOR(v, d);
      return v;
    }
    int threads() { return 4 * at::cuda::warp_size(); }
"""


def test_code_that_uses_only_pytorchs_wrappers_stays(project):
    assert port(project, BY_TORCH) == ([], [])


def test_pytorchs_widths_become_32_beside_cudas_intrinsics(project):
    source = BY_TORCH + "    __device__ int first(int v) { return __shfl_sync(~0u, v, 0); }\n"
    assert port(project, source + "    __device__ int n() { return WARP_BALLOT(1); }\n")[1] == [
        "warp-size"
    ]
    ported = project.read("a.cu")
    expected = ("d = LANES_PER_WARP / 2", "WARP_SHFL_XOR(v, d, 32)", "4 * LANES_PER_WARP;")
    assert all(text in ported for text in expected)


def test_the_host_sees_the_capability_whose_device_code_hip_has(project):
    source = """
        __global__ void kernel(int *v) {
        #if __CUDA_ARCH__ >= 900
          asm("wgmma.fence.sync.aligned;");
        #elif __CUDA_ARCH__ >= 800
          *v = 8;
        #endif
        }
        bool is_hopper(cudaDeviceProp p) { return p.major * 10 + p.minor >= 90; }
    """
    assert port(project, source)[1] == []
    assert "HIP_OR_CUDA(8, p.major) * 10 + HIP_OR_CUDA(9, p.minor)" in project.read("a.cu")


@pytest.mark.parametrize(
    ("size", "blocking"),
    [("TILE * sizeof(float)", [True]), ("TILE * 2", []), ("bytes", [True]), ("asked", [False])],
)
def test_shared_memory_blocks_only_when_it_is_too_large(project, size, blocking):
    source = f"""
        #define SIDE 128
        constexpr int TILE = 2 * SIDE * SIDE;
        void prepare(int asked) {{
          const size_t bytes = 3 * TILE;
          cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, {size});
        }}
    """
    findings = project.write({"a.cu": source}).findings("--select", "large-shared-memory")
    assert [finding["blocking"] for finding in findings] == blocking


def test_a_macro_of_the_port_is_defined_once_in_a_chain_of_includes(project):
    use = "inline __device__ int {}() {{ return warpSize + __activemask(); }}\n".format
    files = {
        "base.cuh": "#pragma once\n" + use("base"),
        "middle.cuh": '#pragma once\n#include "base.cuh"\n',
        "a.cu": '#include "middle.cuh"\n' + use("a"),
        "optional.cu": '#ifdef MORE\n#include "base.cuh"\n#endif\n' + use("optional"),
    }
    project.write(files).apply(
        "--select", "kernel", "--hipify", "builtin", "--layout", "single-source"
    )
    for macro in ("#define LANES_PER_WARP", "#define HIP_OR_CUDA"):
        assert [path for path in files if macro in project.read(path)] == [
            "base.cuh",
            "optional.cu",
        ]


def test_the_constant_does_not_clash_with_one_of_the_projects(project):
    code = "constexpr int LANES_PER_WARP = 8;\n__device__ int lanes() { return warpSize; }\n"
    project.write({"a.cu": code}).apply("--select", "warp-size", "--layout", "single-source")
    assert project.read("a.cu") == code.replace("warpSize", "32")
