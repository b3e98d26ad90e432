"""Which findings in build files stop a project on AMD, and which builds get no switch."""

import pytest

KERNEL = "__global__ void fill(int *values) { *values = 1; }\n"
CMAKE = "project(app LANGUAGES CXX CUDA)\nadd_library(app k.cu)\n"
CUDNN = "target_link_libraries(app cudnn)\n"
MAKE = "NVCC = nvcc\napp: k.cu\n\t$(NVCC) -o app k.cu $(LIBS)\n"


def blocking(project, files, rule):
    project.write({"k.cu": KERNEL, **files})
    return [f["blocking"] for f in project.findings("--select", rule) if f["category"] == "manual"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CUDNN, [True]),
        (f'option(FAST "" OFF)\nif(FAST AND UNIX)\n{CUDNN}endif()\n', [False]),
        (f'option(FAST "" OFF)\nif(FAST OR UNIX)\n{CUDNN}endif()\n', [True]),
        (f'option(FAST "" ON)\nif(FAST)\n{CUDNN}endif()\n', [True]),
        (f'option(PLAIN "" ON)\nif(PLAIN)\nelseif(A)\nelse()\n{CUDNN}endif()\n', [False]),
        (f'option(FAST "")\nset(FAST ON)\nif(FAST)\n{CUDNN}endif()\n', [True]),
        (f'option(APP_USE_CUDA "" OFF)\nif(APP_USE_CUDA)\n{CUDNN}endif()\n', [True]),
        (f"find_package(CUDNN)\nif(CUDNN_FOUND)\n{CUDNN}endif()\n", [False, False]),
        ("cuda_find_host_program(A a)\n", [True]),
        ("cuda_find_library_local_first(A cudadevrt a)\n", []),
        ("macro(cuda_own)\nendmacro()\ncuda_own()\n", []),
        ("find_package(CUDNN REQUIRED)\n", [True]),
        ("pkg_check_modules(CU REQUIRED cudart-12.0)\n", [True]),
        ("if(NOT EXISTS ${CUDA_ROOT}/include/cuda.h)\nmessage(FATAL_ERROR no)\nendif()\n", [True]),
        ("if(NOT EXISTS ${CUDA_TOOLKIT_ROOT_DIR})\nmessage(FATAL_ERROR no)\nendif()\n", []),
        ("find_library(L cudnn)\nif(L)\nadd_library(b b.cu)\nendif()\n", [False]),
        ("find_library(L cudnn)\nif(NOT L)\nmessage(FATAL_ERROR no)\nendif()\n", [True]),
        ("if(CUDA_VERSION GREATER 11)\nadd_library(b b.cu)\nendif()\n", [False]),
        ("if(CUDA_VERSION LESS 13)\nmessage(FATAL_ERROR old)\nendif()\n", [True]),
        ("set(M 9.0)\nif(CUDA_VERSION LESS ${M})\nmessage(FATAL_ERROR old)\nendif()\n", []),
        ("set(M 13)\nif(CUDA_VERSION LESS M)\nmessage(FATAL_ERROR old)\nendif()\n", [True]),
    ],
)
def test_cmake_obstacles(project, text, expected):
    assert blocking(project, {"CMakeLists.txt": CMAKE + text}, "cmake-obstacle") == expected


@pytest.mark.parametrize(("default", "expected"), [("OFF", [False]), ("ON", [True])])
def test_a_subdirectory_behind_an_option(project, default, expected):
    top = f'{CMAKE}option(TOOLS "" {default})\nif(TOOLS)\nadd_subdirectory(tools)\nendif()\n'
    files = {"CMakeLists.txt": top, "tools/CMakeLists.txt": CUDNN}
    assert blocking(project, files, "cmake-obstacle") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("LIBS = -lcudnn\n", [True]),
        ("CUDNN = 0\nifeq ($(CUDNN), 1)\nLIBS = -lcudnn\nendif\n", [False]),
        ("CUDNN ?= 1\nifeq ($(CUDNN), 1)\nLIBS = -lcudnn\nendif\n", [True]),
        ("ifdef FAST\nLIBS = -lcudnn\nendif\n", [False]),
        ("ifdef PLAIN\nelse\nLIBS = -lcudnn\nendif\n", [True]),
        ("GPU = 0\nifeq ($(GPU), 1)\nLIBS = -lcudnn\nendif\n", [True]),
        ("asm: k.ptx\n%.ptx: %.cu\n\t$(NVCC) -ptx $<\n", [False]),
        ("app: k.ptx\n%.ptx: %.cu\n\t$(NVCC) -ptx $<\n", [True]),
        ("CC = nvc++\n", [True]),
        ("V := $(shell $(NVCC) --version)\n", [False]),
        ("ifneq (,$(wildcard /usr/local/cuda))\nLIBS += -L/usr/local/cuda/lib64\nendif\n", []),
        ("LIBS = -lm\nifneq (,$(wildcard /usr/local/cuda))\nLIBS = -L/lib64 -lm\nendif\n", []),
        ("ifneq (,$(wildcard /opt/cuda))\nL = -La -lm\nelse\nL = -Lb -lm\nendif\n", []),
        ("ifeq (,$(wildcard /opt/cuda))\nL = -La\nelse\nL = -Lb -DGPU\nendif\n", [True]),
        ("LIBS = /usr/local/cuda/lib64/libcudart_static.a\napp: $(LIBS)\n", [True]),
        ("LIBS = /usr/local/cuda/lib64/libcudart_static.a\n", []),
        ("ifneq (,$(wildcard /usr/local/cuda))\nLIBS += -DGPU\nendif\n", [True]),
    ],
)
def test_make_obstacles(project, text, expected):
    assert blocking(project, {"Makefile": MAKE + text}, "make-obstacle") == expected
    project.apply()
    assert blocking(project, {}, "make-obstacle") == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("meson.build", "project('p', 'cpp', 'cuda')\nexecutable('p', 'k.cu')\n"),
        ("BUILD.bazel", 'cuda_library(name = "k", srcs = glob(["*.cu"]))\n'),
        ("configure.ac", "AC_PATH_PROG([NVCC], [nvcc])\n"),
        ("vs/app.vcxproj", '<CudaCompile Include="..\\k.cu" />\n'),
        ("SConstruct", "env.Program('app', ['k.cu'])\n"),
        ("build.rs", 'cc::Build::new().cuda(true).file("k.cu");\n'),
    ],
)
def test_another_build_system_blocks_unless_a_ported_one_has_the_sources(project, name, text):
    assert blocking(project, {name: text}, "unported-build") == [True]
    project.apply()
    assert project.scan()["verdict"] == "blocked"
    assert blocking(project, {"CMakeLists.txt": CMAKE}, "unported-build") == [False]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$CUDA/bin/nvcc -O3 \\\n  -o app k.cu\n", [True]),
        ("# nvcc k.cu\nnvcc --version\ncat k.cu\n", []),
        ("nvcc elsewhere.cu\n", []),
        ('CXX="/opt/nvidia/bin/nvc++"\n$CXX -cuda -c k.cu\n', [True]),
        ("export NV=$(which nvcc)\n${NV} k.cu\n", [True]),
    ],
)
def test_a_script_as_the_only_build(project, text, expected):
    assert blocking(project, {"build.sh": text}, "unported-build") == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('check_call(["cmake", source, *arguments])\n', [True]),
        ('check_call(["cmake", source, *os.environ.get("CMAKE_ARGS", "").split()])\n', []),
        ("from skbuild import setup\n", []),
        ('check_call(["cmake", source, *(a for a in sys.argv if a.startswith("-D"))])\n', []),
        ('# check_call(["cmake", source])\n', []),
    ],
)
def test_a_setup_script_that_runs_cmake(project, script, expected):
    files = {"setup.py": script, "CMakeLists.txt": CMAKE}
    assert blocking(project, files, "cmake-from-python") == expected


@pytest.mark.parametrize(
    "files",
    [
        {
            "CMakeLists.txt": "project(app CXX)\nif(APP_HIP)\nadd_subdirectory(hip)\nelse()\n"
            "add_subdirectory(cuda)\nendif()\n",
            "hip/CMakeLists.txt": "enable_language(HIP)\nadd_library(k ../k.cu)\n",
            "cuda/CMakeLists.txt": f"enable_language(CUDA)\nadd_library(app ../k.cu)\n{CUDNN}",
        },
        {"Makefile": f"{MAKE}LIBS = -lcudnn\nifdef AMD\nNVCC = hipcc\nLIBS =\nendif\n"},
    ],
)
def test_a_build_with_its_own_hip_support_gets_no_second_switch(project, files):
    assert not project.write({"k.cu": KERNEL, **files}).apply("--select", "build")
    assert project.scan("--select", "build")["verdict"] == "ready"


def test_link_time_optimisation_is_dropped_only_where_hipcc_takes_part(project):
    host = "CXXFLAGS = -O2 -flto\n"
    project.write({"gpu/k.cu": KERNEL, "gpu/Makefile": host + MAKE, "cpu/Makefile": host}).apply()
    assert "ifeq ($(USE_HIP),1)\nCXXFLAGS = -O2\nelse\n" in project.read("gpu/Makefile")
    assert project.read("cpu/Makefile") == host


def test_a_module_with_link_time_optimisation_keeps_its_exports(project, on_rocm):
    cmake = """
        cmake_minimum_required(VERSION 3.21)
        project(p LANGUAGES CXX CUDA)
        set(CMAKE_POSITION_INDEPENDENT_CODE ON)
        add_library(gpu STATIC k.cu)
        add_library(plugin MODULE entry.cpp)
        set_target_properties(plugin PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE TRUE)
        target_compile_options(plugin PRIVATE -flto=auto)
        target_link_libraries(plugin PRIVATE gpu)
    """
    files = {
        "CMakeLists.txt": cmake,
        "k.cu": f"{KERNEL}void go(long n) {{ int v[] = {{n}}; fill<<<1, 1>>>(v); }}\n",
        "entry.cpp": 'void go(long);\nextern "C" void plugin_entry() { go(1); }\n',
    }
    project.write(files).apply()
    options = "-DUSE_HIP=ON -DCMAKE_HIP_ARCHITECTURES=gfx942 -DCMAKE_BUILD_TYPE=Release"
    built = on_rocm(f"cmake -B b {options} && cmake --build b && nm -D b/libplugin.so")
    assert " T plugin_entry" in built.stdout


def test_the_switch_takes_the_rocm_branches_that_the_sources_have(project, on_rocm):
    header = "#ifndef USE_ROCM\n#include <cuda_runtime.h>\n#error no\n#endif\n"
    rules = "NVCC = nvcc\nall:\n\t$(NVCC) -E k.cu\n\t$(CXX) $(CXXFLAGS) -E host.cpp\n"
    sources = dict.fromkeys(["k.cu", "host.cpp"], '#include "gpu.h"\n')
    project.write({"gpu.h": header, "Makefile": rules, **sources}).apply()
    lines = on_rocm("make -n USE_HIP=1").stdout.splitlines()
    assert ["-DUSE_ROCM" in line and "-DUSE_HIP" in line for line in lines] == [True, True]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"meson.build": "executable('p', 'k.cu')\n", "Makefile": "cuda:\n\tninja\n"}, [True]),
        ({"Makefile": "app: k.cu\n\tclang++ --cuda-gpu-arch=sm_80 $<\n"}, [True]),
        ({"Makefile": "include c.mk\napp: k.cu\n\t$(CC) $<\n", "c.mk": "CC = nvcc\n"}, []),
        ({"Makefile": "format:\n\tclang-format -i k.cu\n"}, []),
        ({"build": "#!/bin/sh\nnvcc k.cu\n"}, [True]),
        ({"justfile": "build:\n    nvcc -o app k.cu\n"}, [True]),
        ({"justfile": "format:\n    clang-format -i k.cu\n"}, []),
        ({"build.ninja": "rule cu\n  command = nvcc $in\nbuild app: cu k.cu\n"}, [True]),
        ({"package.json": '{"scripts": {"build": "nvcc k.cu"}}'}, [True]),
        ({"gen.go": "//go:generate nvcc -c k.cu\npackage gpu\n"}, [True]),
        ({"Dockerfile": "FROM base\nRUN nvcc k.cu\n"}, [True]),
        ({"Dockerfile": "FROM base\nRUN nvcc k.cu\n", "Makefile": MAKE}, []),
        ({"ci/check.sh": "nvcc k.cu\n"}, []),
    ],
)
def test_only_a_build_that_runs_nvcc_has_the_switch(project, files, expected):
    assert blocking(project, files, "unported-build") == expected


@pytest.mark.parametrize(("default", "expected"), [("OFF", [False]), ("ON", [True])])
def test_a_macro_from_a_configured_header(project, default, expected):
    files = {
        "CMakeLists.txt": f'{CMAKE}option(FAST "" {default})\nconfigure_file(c.h.in c.h)\n',
        "c.h.in": "#cmakedefine FAST\n",
        "k.cu": f'#include "c.h"\n#ifdef FAST\n#include <cudnn.h>\n#endif\n{KERNEL}',
    }
    assert blocking(project, files, "no-twin-header") == expected


@pytest.mark.parametrize(("sources", "expected"), [("k.cu", [False]), ("*.cu", [True])])
def test_a_source_that_is_included_only_for_a_feature(project, sources, expected):
    files = {
        "Makefile": f"ifdef FAST\nF = -DFAST\nendif\napp: {sources}\n\tnvcc $(F) $^\n",
        "k.cu": f'#ifdef FAST\n#include "fast.cu"\n#endif\n{KERNEL}',
        "fast.cu": "#include <cudnn.h>\n",
    }
    assert blocking(project, files, "no-twin-header") == expected


@pytest.mark.parametrize("text", ["dependency('cudnn')\n", "executable('p', 'generated.cu')\n"])
def test_another_build_whose_cuda_sources_are_not_found_is_listed(project, text):
    report = project.write({"meson.build": text}).scan()
    assert [entry["path"] for entry in report["skipped"]] == ["meson.build"]


@pytest.mark.parametrize(("default", "expected"), [("0", [False]), ("1", [True])])
def test_a_rule_whose_target_only_a_feature_names(project, default, expected):
    rules = (
        f"DNN ?= {default}\nOBJ =\nifeq ($(DNN), 1)\nOBJ = a.o\nendif\n$(OBJ): dnn.cpp\n\tc++ $<\n"
    )
    files = {"Makefile": MAKE + rules, "dnn.cpp": "#include <cudnn.h>\n"}
    assert blocking(project, files, "no-twin-header") == expected


@pytest.mark.parametrize(
    ("after", "expected"), [("", []), ("#undef NVML\n#define NVML 1\n", [True])]
)
def test_code_behind_a_probe_for_a_header_that_rocm_lacks(project, after, expected):
    probe = (
        "#if __has_include(<nvml.h>)\n#include <nvml.h>\n#define NVML 1\n#else\n#define NVML 0\n"
    )
    files = {
        "Makefile": MAKE,
        "probe.h": f"{probe}#endif\n{after}",
        "k.cu": f'#include "probe.h"\n#if NVML\nnvmlDevice_t device;\n#endif\n{KERNEL}',
    }
    assert blocking(project, files, "no-twin-library") == expected
    assert blocking(project, {}, "no-twin-header") == []


@pytest.mark.parametrize(("handler", "expected"), [("print('no')", [False]), ("raise", [True])])
def test_a_search_for_nvcc_that_the_script_survives(project, handler, expected):
    script = f"try:\n    run(['nvcc', '--version'])\nexcept OSError:\n    {handler}\n"
    assert blocking(project, {"setup.py": script}, "extension-cuda-probe") == expected


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("#include <cuda_runtime.h>\n", [True]),
        ("void f(void *p) { cudaFreeHost(p); }\n", [True]),
        ("void f(void *p) { cudaFree(p); }\n", []),
    ],
)
def test_a_template_for_a_source(project, template, expected):
    cmake = f"{CMAKE}configure_file(t.cu.in t.cu)\n"
    files = {"CMakeLists.txt": cmake, "k.cu": "void g() { cudaFree(0); }\n", "t.cu.in": template}
    assert blocking(project, files, "source-template") == expected
    assert bool(project.scan()["skipped"]) != bool(expected)


def test_an_archive_whose_gitignore_matches_its_build_files(project):
    project.write({".gitignore": "*.txt\n", "CMakeLists.txt": CMAKE, "k.cu": KERNEL})
    assert "cmake-language" in {finding["rule"] for finding in project.findings()}


def test_hip_takes_the_fallback_for_nvccs_own_library(project):
    source = "#ifdef __NVCC__\n__device__ int f(float x) { return __nv_isnanf(x); }\n#else\n"
    project.write({"Makefile": MAKE, "k.cu": f"{source}int f(float x);\n#endif\n{KERNEL}"})
    assert project.scan("--hipify", "builtin")["verdict"] == "ready-after-apply"


@pytest.mark.parametrize(("created", "expected"), [("Texture", 1), ("Surface", 0)])
def test_a_handle_that_a_header_declares_with_the_other_type(project, created, expected):
    call = f"cudaCreate{created}Object(&a.handle, 0);"
    files = {
        "image.h": "struct Image { cudaSurfaceObject_t handle; };\n",
        "k.cu": f'#include "image.h"\nvoid f(Image a) {{ {call} }}\n',
    }
    assert len(project.write(files).findings("--select", "handle-type")) == expected


@pytest.mark.parametrize(("prefix", "expected"), [("//", [False]), ("// ", [False]), ("", [True])])
def test_a_definition_in_a_comment_switches_nothing_on(project, prefix, expected):
    source = f"{prefix}#define FAST\n#ifdef FAST\n#include <cudnn.h>\n#endif\n{KERNEL}"
    assert blocking(project, {"Makefile": MAKE, "k.cu": source}, "no-twin-header") == expected


def test_a_separate_package_of_a_library_that_supports_rocm(project):
    files = {
        "setup.py": "import torch\nIS_ROCM = torch.version.hip\n",
        "library/__init__.py": "",
        "extra/setup.py": "",
        "extra/CMakeLists.txt": CMAKE,
        "extra/k.cu": "#include <cudnn.h>\n",
    }
    assert blocking(project, files, "no-twin-header") == [False]


@pytest.mark.parametrize(
    ("other", "expected"), [({}, [True]), ({"CMakeLists.txt": CMAKE}, [False])]
)
def test_an_automake_template_blocks_only_if_it_is_the_only_build(project, other, expected):
    assert blocking(project, {"Makefile.am": MAKE, **other}, "make-obstacle") == expected


@pytest.mark.parametrize(
    ("opening", "flags", "expected"),
    [
        ("#define FAST 0\n#if FAST", "", [False]),
        ("#define FAST 0 // off\n#if !FAST\n#else", "", [False]),
        ("#define FAST 0\n#ifdef FAST", "", [True]),
        ("#define FAST 0\n#undef FAST\n#define FAST 1\n#if FAST", "", [True]),
        ("#ifndef FAST\n#define FAST 0\n#endif\n#if FAST", "LIBS = -DFAST=1\n", [True]),
    ],
)
def test_code_under_a_macro_that_is_always_zero(project, opening, flags, expected):
    files = {"Makefile": MAKE + flags, "k.cu": f"{opening}\n#include <cudnn.h>\n#endif\n"}
    assert blocking(project, files, "no-twin-header") == expected


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("int report() { return ARCH; }", []),
        ("__device__ int choose() { return ARCH; }", [True]),
        ("#if ARCH > 500\nint fast;\n#endif", [True]),
    ],
)
def test_a_copy_of_the_architecture_that_only_the_host_reads(project, use, expected):
    copy = "#ifdef __CUDA_ARCH__\n#define ARCH __CUDA_ARCH__\n#else\n#define ARCH 350\n#endif\n"
    assert blocking(project, {"Makefile": MAKE, "k.cu": f"{copy}{use}\n"}, "arch-guard") == expected
