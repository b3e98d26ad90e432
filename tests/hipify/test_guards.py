"""After the port, the HIP device pass takes the side of each `#if` that a new NVIDIA card takes."""

import pytest

from tests.support import require_tool, run

CONDITIONS = [
    "if __CUDA_ARCH__ >= 600",
    "if __CUDA_ARCH__ < 600",
    "if 350 <= __CUDA_ARCH__ && defined(OPTION)",
    "if defined(OPTION) || __CUDA_ARCH__ < 530",
    "if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 600",
    "if (defined __CUDA_ARCH__) && \\\n (__CUDA_ARCH__ >= 700)  // a comment",
    "if __CUDA_ARCH__ >= PASCAL",
    "if defined(OPTION) && __CUDA_ARCH__ >= PASCAL",
    "if __CUDA_ARCH__ >= 800\nnewest\n#elif __CUDA_ARCH__ >= 600",
    "ifdef __CUDA_ARCH__",
    "  ifndef __CUDA_ARCH__",
    "ifdef __CUDACC__",
    "if defined(__CUDACC__) && defined(__CUDA_ARCH__)",
    "if !defined(__CUDACC__) || defined(OPTION)",
    "if CUDART_VERSION < 4000",
]
SOURCE = "#define PASCAL 600\n" + "".join(
    f"#{condition}\nyes{number}\n#else\nno{number}\n#endif\n"
    for number, condition in enumerate(CONDITIONS)
)
NVCC = ("-D__CUDACC__", "-DCUDART_VERSION=13000")
HIPCC = ("-D__HIPCC__",)


def sides(project, *macros):
    command = (require_tool("g++"), "-E", "-P", "-x", "c++", "a.cu", *macros)
    return run(*command, cwd=project.root).stdout.split()


@pytest.mark.parametrize("option", ["-DOPTION", "-UOPTION"])
def test_hip_goes_the_newest_way_and_nvidia_as_before(project, option):
    builds = [(*NVCC, "-D__CUDA_ARCH__=900"), (*NVCC, "-D__CUDA_ARCH__=500"), NVCC, ()]
    project.write({"a.cu": SOURCE.encode()})
    before = [sides(project, option, *macros) for macros in builds]
    project.apply("--hipify", "builtin", "--layout", "single-source")
    assert [sides(project, option, *macros) for macros in builds] == before
    assert sides(project, option, *HIPCC, "-D__HIP_DEVICE_COMPILE__") == before[0]
    assert sides(project, option, *HIPCC) == before[2]


@pytest.mark.parametrize(("other", "is_in_host_pass"), [("", True), ("#define ON_GPU 1\n", False)])
def test_qualifiers_that_only_the_device_pass_had_reach_both(project, other, is_in_host_pass):
    macros = f"#define BOTH __host__ __device__\n{other}#else\n#define BOTH /* nothing */\n"
    project.write({"a.cu": f"#ifdef __CUDA_ARCH__\n{macros}#endif\nBOTH int f();\n"})
    project.apply("--hipify", "builtin", "--layout", "single-source", "--select", "arch-guard")
    assert ("__device__" in sides(project, *HIPCC)) is is_in_host_pass
    assert "__device__" not in sides(project, *NVCC)
