"""Which layout a file gets, and how generated files are kept up to date."""

import pytest

from tests.hipify.compilers import check_for_amd, compile_for_amd, compile_for_host
from tests.support import require_tool, run

KERNELS = ("--select", "kernel", "--hipify", "builtin")
KERNEL = "#include <cuda_runtime.h>\nvoid release(void *p) { cudaFree(p); }\n"
EXTENSION = "from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('a', ['a.cu'])\n"


def files(project):
    return sorted(p.relative_to(project.root).as_posix() for p in project.root.rglob("?*.*"))


def test_each_part_of_a_project_gets_the_layout_of_its_build(project):
    project.write({f"{folder}/a.cu": KERNEL for folder in ("cmake", "make", "torch", "loose")})
    project.write(
        {
            "cmake/CMakeLists.txt": "project(a CUDA)\nadd_library(a a.cu)\n",
            "make/Makefile": "a.o: a.cu\n\tnvcc -c a.cu\n",
            "torch/setup.py": EXTENSION,
        }
    )
    before = files(project)
    project.apply(*KERNELS)
    added = sorted({*files(project)} - {*before})
    assert added == ["cmake/cuda_to_hip.h", "loose/a.hip", "make/cuda_to_hip.h"]
    assert project.read("torch/a.cu") == project.read("loose/a.cu") == KERNEL


@pytest.mark.parametrize(("layout", "ported"), [("single-source", "a.cpp"), ("hip", "a.cpp.hip")])
def test_kernels_in_a_cpp_file_get_the_runtime(project, layout, ported):
    project.write({"a.cpp": "__global__ void idle() {}\nvoid go() { idle<<<1, 1>>>(); }\n"})
    project.apply(*KERNELS, "--layout", layout)
    compile_for_amd(project, ported)


def test_unchecked_calls_build_with_warnings_as_errors(project):
    project.write({"a.cpp": KERNEL}).apply(*KERNELS, "--layout", "single-source")
    strict = ("-std=c++17", "-Wall", "-Werror", "-DUSE_HIP", "-fsyntax-only", "a.cpp")
    run(require_tool("rocm-run"), "g++", *strict, cwd=project.root)
    run(
        require_tool("hipcc"),
        "--offload-arch=gfx942",
        "-Qunused-arguments",
        *strict,
        cwd=project.root,
    )


def test_host_files_and_headers_are_part_of_the_port(project):
    project.write(
        {
            "CMakeLists.txt": "find_package(CUDAToolkit)\nadd_library(a src/a.cpp)\n",
            "include/helper_cuda.h": "#include <cuda_runtime.h>\nvoid check(cudaError_t);\n",
            "src/a.cpp": '#include "helper_cuda.h"\nvoid wait() { check(cudaFree(0)); }\n',
        }
    )
    project.apply(*KERNELS)
    assert project.read("src/a.cpp").startswith('#include "helper_cuda.h"\nvoid')
    compile_for_host(project, "src/a.cpp", "-Iinclude", "-DUSE_HIP")


def test_twins_cover_the_headers_they_need_and_stay_out_of_globs(project):
    project.write({"a.h": KERNEL, "plain.h": "int n;\n", "b.cpp": '#include "a.h"\n'})
    project.write({"a.cu": '#include "a.h"\n#include "plain.h"\n'}).apply(*KERNELS)
    assert files(project) == ["a.cu", "a.h", "a.hip", "a.hip.h", "b.cpp", "b.cpp.hip", "plain.h"]
    assert '#include "a.hip.h"\n#include "plain.h"\n' in project.read("a.hip")


def test_a_twin_is_made_again_until_a_person_edits_it(project):
    project.write({"a.cu": KERNEL}).apply(*KERNELS)
    project.write({"a.cu": KERNEL + "void wait() { cudaDeviceSynchronize(); }\n"}).apply(*KERNELS)
    assert "hipDeviceSynchronize" in project.read("a.hip")

    project.write({"a.hip": project.read("a.hip") + "// tuned\n", "a.cu": KERNEL})
    assert project.apply(*KERNELS) == b""
    [finding] = project.findings(*KERNELS)
    assert finding["category"] == "manual"
    assert "a.hip has been edited" in finding["message"]


def test_a_persons_own_hip_file_is_never_replaced(project):
    project.write({"a.cu": KERNEL, "a.hip": "// mine\n"})
    assert project.apply(*KERNELS) == b""
    assert "is in the way" in project.findings(*KERNELS)[0]["message"]


def test_the_alias_header_holds_only_the_names_in_use_and_grows(project):
    flags = (*KERNELS, "--layout", "single-source")

    def aliases():
        lines = project.read("cuda_to_hip.h").splitlines()
        return [line.split()[1] for line in lines if line.startswith("#define cu")]

    project.write({"a.cu": KERNEL}).apply(*flags)
    assert aliases() == ["cudaFree"]
    project.write({"b.cu": "cudaEvent_t event;\n"}).apply(*flags)
    assert aliases() == ["cudaEvent_t", "cudaFree"]

    project.write({"cuda_to_hip.h": project.read("cuda_to_hip.h") + "// mine\n"})
    project.write({"c.cu": "cudaStream_t stream;\n"})
    assert project.apply(*flags) == b""
    assert "lacks cudaStream_t" in project.findings(*flags)[-1]["message"]


def test_a_projects_own_alias_header_is_left_alone(project):
    project.write({"a.cu": KERNEL, "cuda_to_hip.h": "// mine\n"})
    project.apply(*KERNELS, "--layout", "single-source")
    assert project.read("cuda_to_hip.h") == "// mine\n"
    assert '#include "cuda_to_hip_aliases.h"' in project.read("a.cu")


def test_an_extension_that_needs_nothing_gets_nothing(project):
    source = KERNEL + "void start(void *kernel) { cudaLaunchKernel(kernel, 1, 1, 0, 0, 0); }\n"
    source += "__global__ void add(float *__restrict__ sum, half x) { atomicAdd(&sum[1], x); }\n"
    source += "float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }\n"
    assert project.write({"setup.py": EXTENSION, "a.cu": source}).apply(*KERNELS) == b""


def test_a_bundled_glm_must_stay_out_of_hipifys_reach(project):
    project.write({"setup.py": EXTENSION, "a.cu": "#include <glm/glm.hpp>\n", "glm/glm.hpp": ""})
    assert [f["rule"] for f in project.findings(*KERNELS)] == ["bundled-glm"]
    project.write({"setup.py": EXTENSION + "flags = ['-I' + 'third_party/glm']\n"})
    assert project.findings(*KERNELS) == []


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [("durée", "latin-1"), ("初始化", "gbk"), ("сумма элементов", "cp1251")],
)
def test_an_extension_must_become_utf8(project, comment, encoding):
    project.write({"setup.py": EXTENSION, "a.cu": f"// {comment}\n{KERNEL}".encode(encoding)})
    assert project.apply(*KERNELS) == b""
    project.apply(*KERNELS, "--unsafe-fixes")
    assert project.read("a.cu") == f"// {comment}\n{KERNEL}"


@pytest.mark.parametrize(("layout", "path"), [("hip", "a.hip"), ("single-source", "a.cu")])
def test_line_ends_and_the_byte_order_mark_stay(project, layout, path):
    project.write({"a.cu": KERNEL.replace("\n", "\r\n").encode("utf-8-sig")})
    project.apply(*KERNELS, "--layout", layout)
    ported = project.read(path)
    assert ported.rfind("\ufeff") == 0
    assert ported.count("\n") == ported.count("\r\n") > 2


def test_a_twin_keeps_the_comment_on_an_include(project):
    project.write({"a.cu": "#include <cuda.h>\n#include <cuda_fp16.h>  // half\n"}).apply(*KERNELS)
    assert "#include <hip/hip_fp16.h>  // half\n" in project.read("a.hip")


def test_guards_are_indented_like_the_include(project):
    project.write({"a.cu": "#ifdef GPU\n  #include <cuda.h>\n#endif\n"})
    project.apply(*KERNELS, "--layout", "single-source")
    assert all(line.startswith("  #") for line in project.read("a.cu").splitlines()[1:-1])


def test_a_hip_file_takes_the_projects_own_rocm_branch(project):
    code = "#ifndef USE_ROCM\n#include <cudnn.h>\n#endif\n"
    project.write({"a.cu": code + KERNEL}).apply(*KERNELS)
    check_for_amd(project, "a.hip")


def test_no_shim_captures_a_call_that_is_left_to_a_person(project):
    shuffle = "__device__ int next(int x) { return __shfl_down_sync(0xffffffff, x, 1); }\n"
    wide = "#include <cuda.h>\n#ifdef USE_HIP\n#define WARP_SIZE 64\n#endif\n"
    project.write({"a.cu": shuffle, "b.cu": wide + shuffle})
    project.apply(*KERNELS, "--layout", "single-source")
    check_for_amd(project, "a.cu")
    assert "64-bit" in check_for_amd(project, "b.cu", check=False).stderr
