"""A project that supports ROCm by itself keeps its code and its build."""

import pytest

KERNELS = ("--select", "kernel", "--hipify", "builtin")
VENDOR = """
    #ifdef APP_USE_HIP
    #include <hip/hip_runtime.h>
    #define cudaFree hipFree
    #else
    #include <cuda_runtime.h>
    #include <cudnn.h>
    #endif
"""
KERNEL = """
    #include "vendor.h"
    __global__ void k(int *p) { *p = __shfl_down_sync(0xffffffff, *p, 1); __syncwarp(); }
    void release(void *p) { cudaFree(p); }
"""
SOURCES = {"cuda/vendor.h": VENDOR, "cuda/k.cu": KERNEL}
PLAIN = "#include <cuda_runtime.h>\nvoid release(void *p) { cudaFree(p); }\n"
CUDA_ONLY = "cmake_minimum_required(VERSION 3.21)\nproject(a CUDA)\nadd_library(a k.cu)\n"
SIBLING = {
    "CMakeLists.txt": "project(a CXX)\nif(APP_HIP)\nadd_subdirectory(hip)\nendif()\n",
    "hip/CMakeLists.txt": "enable_language(HIP)\nfile(GLOB K ../cuda/k*.cu)\nadd_library(k ${K})\n",
}
BUILDS = {
    "sibling folder": SIBLING,
    "option": {
        "CMakeLists.txt": 'project(a CXX)\nif(GPU STREQUAL "hip")\nenable_language(HIP)\nendif()\n'
    },
    "make": {"Makefile": "ifdef AMD\nNVCC = hipcc\nelse\nNVCC = nvcc\nendif\n"},
    "second makefile": {"Makefile": "NVCC = nvcc\n", "Makefile.amd": "NVCC = hipcc\n"},
    "hand-made copy": {
        "CMakeLists.txt": "project(a CXX)\nregister_model(hip)\nregister_model(cuda)\n",
        "hip/k.cpp": "#include <hip/hip_runtime.h>\n",
    },
    "meson": {"meson.build": "compiler = find_program('hipcc')\n"},
    "script": {"tools/amd.sh": "hipify-perl -inplace cuda/*\n"},
    "extension": {
        "setup.py": "import torch\nfrom torch.utils.cpp_extension import CUDAExtension\n"
        "is_rocm = torch.version.hip is not None\nCUDAExtension('a', ['cuda/k.cu'])\n"
    },
}


def blockers(project):
    return [(f["rule"], f["path"]) for f in project.findings(*KERNELS) if f["blocking"]]


@pytest.mark.parametrize("build", BUILDS)
def test_nothing_is_edited_and_nothing_blocks(project, build):
    project.write({**SOURCES, **BUILDS[build]})
    assert project.cli("apply", "--dry-run", "--unsafe-fixes", *KERNELS).stdout == ""
    assert blockers(project) == []
    assert project.scan(*KERNELS)["own_port"] or build == "extension"


def test_a_name_that_the_port_lacks_blocks(project):
    code = KERNEL + "    void wait() { cudaDeviceSynchronize(); }\n"
    project.write({**SOURCES, **SIBLING, "cuda/k.cu": code})
    [gap] = project.findings("--select", "own-port-gap", "--hipify", "builtin")
    assert gap["blocking"]
    assert "#define cudaDeviceSynchronize hipDeviceSynchronize" in gap["message"]


def test_nvidias_header_blocks_only_in_a_file_that_the_port_compiles(project):
    project.write({**SOURCES, **SIBLING, "cuda/fast.cu": "#include <cudnn.h>\n"})
    assert blockers(project) == []
    assert any("leaves out" in f["message"] for f in project.findings(*KERNELS))
    project.write({"cuda/k2.cu": "#include <cudnn.h>\n"})
    assert blockers(project) == [("own-port-gap", "cuda/k2.cu")]


def test_a_file_that_only_the_cuda_branch_names_is_left_out(project):
    lists = """
        project(a CXX)
        if(BUILD_CUDA)
          add_library(a cuda/k.cu cuda/sm80.cu)
        elseif(BUILD_HIP)
          enable_language(HIP)
          add_library(a cuda/k.cu)
        endif()
    """
    fast = '#include "vendor.h"\nvoid wait() { cudaDeviceSynchronize(); }\n'
    project.write({**SOURCES, "CMakeLists.txt": lists, "cuda/sm80.cu": fast})
    assert blockers(project) == []


def test_a_hip_folder_covers_only_its_cuda_sibling(project):
    project.write({f"{name}-cuda/Makefile": "CC = nvcc\n" for name in "ab"})
    project.write({f"{name}-cuda/k.cu": PLAIN for name in "ab"})
    project.write({"a-hip/Makefile": "CC = hipcc\n"}).apply(*KERNELS)
    assert project.read("a-cuda/k.cu") == PLAIN != project.read("b-cuda/k.cu")


def test_an_alias_header_of_its_own_needs_no_build(project):
    aliases = "".join(f"#define cuda{n} hip{n}\n" for n in ("Free", "Malloc", "Memcpy"))
    header = f"#ifdef __HIPCC__\n#include <hip/hip_runtime.h>\n{aliases}#endif\n"
    assert project.write({**SOURCES, "cuda/vendor.h": header}).apply(*KERNELS) == b""


@pytest.mark.parametrize(
    "extra",
    [
        {"third_party/lib/CMakeLists.txt": "enable_language(HIP)\n"},
        {"lib/CMakeLists.txt": "project(lib HIP)\n"},
        {"cmake/FindHIP.cmake": "find_program(HIPCC hipcc)\n"},
        {"env.sh": "hipcc --version\n"},
        {"Makefile": "# one day, hipcc\nall:\n\tcmake -B build\n"},
    ],
)
def test_a_mention_of_hip_is_no_port(project, extra):
    project.write({"CMakeLists.txt": CUDA_ONLY, "k.cu": PLAIN, **extra}).apply(*KERNELS)
    assert "cuda_to_hip.h" in project.read("k.cu")


@pytest.mark.parametrize(
    "build", [{"CMakeLists.txt": CUDA_ONLY}, {"Makefile": "k: k.cu\n\tnvcc -o k k.cu\n"}]
)
def test_our_own_port_is_still_kept_up_to_date(project, build):
    project.write({"k.cu": PLAIN, **build}).apply("--hipify", "builtin")
    project.write({"k.cu": project.read("k.cu") + "cudaEvent_t event;\n"}).apply(*KERNELS)
    assert "cudaEvent_t" in project.read("cuda_to_hip.h")
    assert not project.scan(*KERNELS)["own_port"]


def test_no_fix_edits_the_rocm_side_of_a_guard(project):
    launch = "void go() { k<< <1, 1>> >(); }\n"
    code = f"__global__ void k();\n#if APP_USE_HIP\n{launch}#else\n{launch}#endif\n"
    project.write({"k.cu": code}).apply(*KERNELS, "--layout", "single-source")
    assert f"{launch}#else\nvoid go() {{ k<<<1, 1>>>(); }}" in project.read("k.cu")


def test_an_optional_extension_of_a_library_with_its_own_port_is_left_alone(project):
    extension = "from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('e', ['{}'])\n"
    kernel = "__global__ void k(int *p) { *p = __shfl_sync(0xffffffff, 1, 0); }\n"
    files = {
        "setup.py": "import torch\nIS_ROCM = torch.version.hip\n" + extension.format("main.cu"),
        "library/__init__.py": "",
        "main.cu": "__global__ void k() {}\n",
        "extras/fused/setup.py": extension.format("fused.cu"),
        "extras/fused/fused.cu": f"#include <cudnn.h>\n{kernel}",
    }
    assert project.write(files).scan("--hipify", "builtin")["verdict"] == "ready"


def test_a_missed_header_of_small_floats_names_hips_own(project):
    build = "project(a CXX HIP)\nset_source_files_properties(k.cu PROPERTIES LANGUAGE HIP)\n"
    project.write({"CMakeLists.txt": build, "k.cu": "#include <cuda_fp8.h>\n"})
    assert any("<hip/hip_fp8.h>" in f["message"] for f in project.findings(*KERNELS))
