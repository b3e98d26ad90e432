"""What the compilers make of sources that a build reaches in unusual ways."""

import pytest

from tests.hipify.compilers import check_for_amd, compile_for_host
from tests.support import require_tool, run, run_python

BUILTIN = ("--hipify", "builtin")
MAKE = "app: k.cu\n\tnvcc k.cu\n"


def preprocessed(project, path, *macros):
    command = (require_tool("g++"), "-E", "-P", "-x", "c++", "-Istubs", path, *macros)
    return run(*command, cwd=project.root).stdout.split()


@pytest.fixture
def stub_hip(project):
    return lambda: project.write({"stubs/hip/hip_runtime.h": ""})


def test_a_probe_for_a_replaced_header_is_true_under_hip(project, stub_hip):
    source = "#if !__has_include(<cuda.h>)\ncpu\n#else\n#include <cuda.h>\ngpu\n#endif\n"
    project.write({"Makefile": MAKE, "k.cu": source}).apply(*BUILTIN)
    stub_hip()
    assert preprocessed(project, "k.cu", "-nostdinc", "-DUSE_HIP")[-1] == "gpu"
    assert preprocessed(project, "k.cu", "-nostdinc") == ["cpu"]


@pytest.mark.parametrize(("layout", "path"), [("single-source", "k.cu"), ("hip", "k.hip")])
def test_a_context_is_synchronized_through_the_device(project, stub_hip, layout, path):
    source = "#include <cuda.h>\nvoid f() { cuCtxSynchronize (); }\n"
    project.write({"k.cu": source}).apply(*BUILTIN, "--layout", layout)
    stub_hip()
    assert "hipDeviceSynchronize" in preprocessed(project, path, "-DUSE_HIP")


def test_a_linked_header_has_its_hip_file_beside_the_link(project, stub_hip):
    header = "#include <cuda_runtime.h>\ncudaStream_t stream;\n"
    project.write({"common/util.h": header, "app/k.cu": '#include "util.h"\n'})
    (project.root / "app/util.h").symlink_to("../common/util.h")
    project.apply(*BUILTIN)
    stub_hip()
    assert "hipStream_t" in preprocessed(project, "app/k.hip")


def test_a_shim_comes_before_the_header_that_expands_its_name(project):
    files = {
        "Makefile": MAKE,
        "k.cu": '#include "common.h"\n',
        "host.cpp": '#include "common.h"\n',
        "common.h": '#include <cuda/std/atomic>\n#define STD cuda::std\n#include "most.h"\n',
        "most.h": "STD::atomic<int> most;\n",
    }
    project.write(files).apply(*BUILTIN)
    compile_for_host(project, "host.cpp", "-DUSE_HIP")


def test_a_sub_make_gets_the_whole_compiler(project, on_rocm):
    rules = "NVCC = nvcc\nall:\n\t@make -s -C lib CC=$(NVCC)\n"
    project.write({"Makefile": rules, "lib/Makefile": "all:\n\t@echo $(CC)\n"}).apply()
    assert "hipcc -DUSE_HIP" in on_rocm("make USE_HIP=1").stdout
    assert on_rocm("make").stdout == "nvcc\n"


def test_a_c_file_that_is_compiled_as_cuda_keeps_its_standard(project, on_rocm):
    rules = "FLAGS = -std=c++17 --x cu\nk.o: k.c\n\tnvcc $(FLAGS) -c $<\n"
    project.write({"Makefile": rules, "k.c": ""}).apply()
    assert on_rocm("make -n USE_HIP=1").stdout.count("-std=") == 1


def test_a_sub_makefile_that_is_given_nvcc_compiles_as_hip(project, on_rocm):
    top = "CC = nvcc\nall:\n\t$(MAKE) -C lib CC=$(CC)\n"
    inner = "CFLAGS = --x cu\nk.o: k.c\n\t$(CC) $(CFLAGS) -c $<\n"
    project.write({"Makefile": top, "lib/Makefile": inner, "lib/k.c": ""}).apply()
    assert "-x hip -c k.c" in on_rocm("make -n USE_HIP=1").stdout
    assert "nvcc --x cu -c k.c" in on_rocm("make -n").stdout


@pytest.mark.parametrize(
    ("parameter", "expected"), [("int x", ["-fwrapv"]), ("unsigned x", ["None"])]
)
def test_an_extension_with_a_signed_hash_wraps(project, parameter, expected):
    script = """
        from torch.utils.cpp_extension import CUDAExtension

        CUDAExtension("ops", ["ops.cu"])
    """
    kernel = f"__device__ int hash({parameter}) {{ return x * 73856093; }}\n"
    project.write({"setup.py": script, "ops.cu": kernel}).apply(*BUILTIN)
    stand_in = """
        import os
        def CUDAExtension(*_):
            print(os.environ.get("HIPCC_COMPILE_FLAGS_APPEND"))
    """
    project.write({"torch/utils/cpp_extension.py": stand_in, "torch/__init__.py": ""})
    assert run_python("setup.py", cwd=project.root).stdout.split() == expected


def test_hipcc_reads_the_variable_for_more_flags(project):
    project.write({"k.hip": ""})
    steps = check_for_amd(project, "k.hip", "-###", env={"HIPCC_COMPILE_FLAGS_APPEND": "-fwrapv"})
    assert '"-fwrapv"' in steps.stderr


def test_try_compile_can_link_the_runtime(project, on_rocm):
    cmake = """
        cmake_minimum_required(VERSION 3.21)
        project(p CXX)
        find_package(CUDA)
        try_compile(WORKS ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/probe.cpp
                    CMAKE_FLAGS -DLINK_LIBRARIES:STRING=${CUDA_CUDART_LIBRARY})
        message("works: ${WORKS}")
    """
    project.write({"CMakeLists.txt": cmake, "probe.cpp": "int main() {}\n"}).apply(*BUILTIN)
    assert "works: TRUE" in on_rocm("cmake -B b -DUSE_HIP=ON").stderr


def test_a_makefile_passes_the_switch_to_cmake(project, on_rocm):
    rules = "all:\n\tcd b && cmake ..\n\tcmake --build b\n"
    project.write({"Makefile": rules, "CMakeLists.txt": "project(a CUDA)\n"}).apply()
    assert on_rocm("make -n").stdout == "cd b && cmake ..\ncmake --build b\n"
    assert on_rocm("make -n USE_HIP=1 HIP_ARCH='gfx90a gfx942'").stdout.splitlines() == [
        'cd b && cmake -DUSE_HIP=ON "-DCMAKE_HIP_ARCHITECTURES=gfx90a;gfx942" ..',
        "cmake --build b",
    ]


def test_a_bundled_host_library_is_not_edited(project):
    bundled = {
        "third_party/fmt/base.h": "#ifndef __CUDACC__\n#define HAS_INT128 1\n#endif\n",
        "third_party/fmt/tests/CMakeLists.txt": "enable_language(CUDA)\n",
    }
    own = {"CMakeLists.txt": "project(a CUDA)\n", "k.cu": '#include "third_party/fmt/base.h"\n'}
    project.write({**bundled, **own}).apply(*BUILTIN)
    assert {path: project.read(path) for path in bundled} == bundled
    assert project.scan(*BUILTIN)["verdict"] == "ready"


def test_a_makefile_that_exports_everything_does_not_mislead_hipcc(project, on_rocm):
    rules = "export\nNVCC = nvcc\nall:\n\t@$(NVCC) -E k.cu\n"
    project.write({"Makefile": rules, "k.cu": ""}).apply(*BUILTIN)
    assert on_rocm("make USE_HIP=1 HIP_ARCH=gfx942").returncode == 0


@pytest.mark.parametrize("ending", ["# -DDEBUG \\\n# more\n", "\n"])
def test_a_continuation_that_runs_into_nothing(project, on_rocm, ending):
    rules = f"NVCC = nvcc\nF = -arch=sm_80 \\\n\t-DA \\\n{ending}all:\n\t$(NVCC) $(F) k.cu\n"
    project.write({"Makefile": rules}).apply()
    assert on_rocm("make -n").stdout.split() == ["nvcc", "-arch=sm_80", "-DA", "k.cu"]
    for_hip = on_rocm("make -n USE_HIP=1").stdout.split()
    assert "-DA" in for_hip and "-arch=sm_80" not in for_hip


def test_a_member_template_of_a_dependent_type(project):
    source = """
        template <int N> struct Grid { template <bool B> __device__ void go(int) {} };
        template <int N, class G>
        __global__ void step(Grid<N> *a, G b, Grid<1> c) {
          a->go<true>(1);
          b.go<false>(2);
          c.go<true>(3);
        }
        template __global__ void step(Grid<2> *, Grid<3>, Grid<1>);
    """
    project.write({"Makefile": MAKE, "k.cu": source}).apply(*BUILTIN)
    assert "c.go<true>" in project.read("k.cu")
    check_for_amd(project, "k.cu", "-DUSE_HIP")


def test_a_host_source_that_includes_thrust_goes_to_hipcc(project, on_rocm):
    files = {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(a CXX CUDA)\n"
        "set(CMAKE_CXX_STANDARD 11)\nadd_library(a src/vectors.cpp plain.cpp)\n",
        "src/vectors.cpp": "#include <thrust/device_vector.h>\n",
        "plain.cpp": "",
    }
    project.write(files).apply(*BUILTIN)
    steps = on_rocm("cmake -B b -DUSE_HIP=ON && make -n -C b").stdout.splitlines()
    assert ["vectors.cpp" in step for step in steps if "-x hip" in step] == [True]
    assert not any("++11 " in step for step in steps if "-x hip" in step)


def test_a_header_that_two_programs_share_adds_no_file_at_the_top(project, stub_hip):
    files = {f"{name}/Makefile": MAKE for name in "ab"}
    files |= {"a/k.cu": '#include "../b/util.h"\n', "b/k.cu": '#include "util.h"\n'}
    project.write({**files, "b/util.h": "#include <cuda_runtime.h>\ncudaStream_t stream;\n"})
    project.apply(*BUILTIN)
    assert not (project.root / "cuda_to_hip.h").exists()
    assert project.apply(*BUILTIN) == b""
    stub_hip()
    assert "hipStream_t" in preprocessed(project, "a/k.cu", "-DUSE_HIP")


def test_a_source_that_is_only_included_is_ported_for_the_build_that_includes_it(project, stub_hip):
    files = {"app/Makefile": MAKE, "app/k.cu": '#include "../lib/lib.h"\n'}
    files |= {"lib/lib.h": '#include "body.cu"\n', "lib/body.cu": "void f() { cudaFree(0); }\n"}
    project.write(files).apply(*BUILTIN)
    assert project.apply(*BUILTIN) == b""
    stub_hip()
    assert "hipFree(0);" in preprocessed(project, "app/k.cu", "-DUSE_HIP")
