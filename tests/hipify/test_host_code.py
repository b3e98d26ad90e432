"""Host code that compiles under HIP and would silently give other results."""

from tests.hipify.compilers import check_for_amd, hipcc, nvcc
from tests.support import require_tool, run

KERNELS = ("--select", "kernel", "--hipify", "builtin", "--layout", "single-source")
MIN_MAX = """
    #include <algorithm>
    #include <cmath>
    #include <cstdio>
    __host__ __device__ float larger(float a, float b) { return max(a, b); }
    __global__ void k(float *p, size_t n) { p[min(n, (size_t)4)] = larger(p[0], p[1]); }
    namespace mixed {
    using namespace std;
    double least(float a, double b) { return min(a, b) + min(b, b); }
    }
    int main() {
      size_t size = 3000000000u, limit = 4000000000u;
      short few = 3;
      printf("%g %g %zu ", larger(0.f, 0.75f), mixed::least(0.5f, 0.75), (size_t)min(size, limit));
      printf("%g %lld %u ", (double)max(NAN, 2.5f), (long long)max(1ll << 40, 1ll), min(-1, 7u));
      printf("%d\\n", min(few, few));
    }
"""
EXTENSION = "from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('a', ['a.cu'])\n"


def output_of(project, program):
    return run(require_tool("rocm-run"), project.root / program).stdout


def test_min_and_max_give_what_they_give_under_nvcc(project):
    project.write({"a.cu": MIN_MAX}).apply(*KERNELS)
    nvcc(project, "a.cu", "-o", "nvidia")
    hipcc(project, "a.cu", "--offload-arch=gfx1100", "-O0", "-o", "amd")
    expected = "0.75 1.25 3000000000 2.5 1099511627776 7 3\n"
    assert output_of(project, "amd") == output_of(project, "nvidia") == expected


def test_min_of_ints_or_on_the_device_needs_nothing(project):
    code = """
        int blocks(int n) { return min(n / 256 + 1, 4096); }
        __device__ float larger(float a, float b) { return max(a, b); }
    """
    assert project.write({"a.cu": code}).findings("--select", "host-min-max") == []


def test_an_extension_keeps_the_standard_min(project):
    code = "#include <algorithm>\nfloat least(float a) { return std::min(a, 0.5f); }\n"
    project.write({"a.cu": code, "setup.py": EXTENSION}).apply(*KERNELS)
    assert "return (std::min)(a, 0.5f);" in project.read("a.cu")


def test_a_type_of_the_projects_own_keeps_its_name(project):
    code = "struct cuComplex { float r, i; };\n__global__ void k(cuComplex *c) { c->r = c->i; }\n"
    project.write({"a.cu": code}).apply(*KERNELS)
    assert "cuComplex" not in project.read("cuda_to_hip.h")


def test_headers_are_known_by_a_path_through_the_toolkit(project):
    code = """
        #include "/usr/local/cuda-10.1/targets/x86_64-linux/include/cuda_runtime.h"
        #include </opt/cuda/include/cuda_fp16.h>
        __global__ void k(half *p) { *p = __float2half(1); }
    """
    project.write({"a.cu": code}).apply(*KERNELS)
    check_for_amd(project, "a.cu")
    project.write({"b.cu": '#include "/usr/local/cuda/include/cudnn.h"\n'})
    assert len(project.findings("--select", "no-twin-header")) == 1


def test_a_linked_source_finds_the_alias_header(project):
    project.write(
        {"CMakeLists.txt": "project(a CUDA)\nadd_library(a a.cu)\n", "py/setup.py": EXTENSION}
    )
    project.write({"a.cu": "#include <cuda_runtime.h>\nvoid wait() { cudaDeviceSynchronize(); }\n"})
    (project.root / "py/a.cu").symlink_to("../a.cu")
    project.apply("--select", "kernel", "--hipify", "builtin")
    check_for_amd(project, "py/a.cu")


def test_a_signed_product_wraps_in_a_ported_build_as_under_nvcc(project):
    code = """
        #include <cstdio>
        int main(int count, char **) {
          long long sum = 0;
          for (int i = 46340; i < 46350 * count; i++) sum += i * i / 4096;
          printf("%lld", sum);
        }
    """
    makefile = "NVCC = nvcc\nmain: a.cu\n\t$(NVCC) a.cu -o main\n"
    project.write({"a.cu": code, "Makefile": makefile}).apply("--hipify", "builtin")
    nvcc(project, "a.cu", "-x", "c++", "-cudart", "none", "-o", "nvidia")
    hipcc(project, "a.cu", "--cuda-host-only", "--offload-arch=gfx1100", "-o", "plain")
    make = ("make", "USE_HIP=1", "HIP_ARCH=gfx1100", f"HIPCC={require_tool('hipcc')}")
    run(*make, cwd=project.root)
    assert output_of(project, "main") == output_of(project, "nvidia") != output_of(project, "plain")
