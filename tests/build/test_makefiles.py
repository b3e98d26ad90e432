"""Make itself says which commands a ported Makefile runs."""

import pytest

from tests.support import require_tool, run

LIKE_NVCC = "-fwrapv -Wno-c++11-narrowing -Wno-register -Wno-reserved-user-defined-literal"
HIPCC = f"hipcc -DUSE_HIP -fPIC --offload-arch=gfx942 {LIKE_NVCC}"
LINK = "-L/rocm/lib -Wl,-rpath,/rocm/lib"
HOST = "-DUSE_HIP -D__HIP_PLATFORM_AMD__ -I/rocm/include"
SOURCES = {"a.cu": "__global__ void k() {}\n", "b.o": ""}
HOST_SOURCE = {"main.cpp": "#include <cuda_runtime.h>\nint main() { cudaFree(0); }\n"}
CASES = {
    "literal": (
        "app: a.cu\n\t@nvcc -arch=sm_80 -O3 $< -o $@ -lcublas && echo nvcc -G done\n",
        f"{HIPCC} -O3 a.cu -o app {LINK} -lhipblas && echo nvcc -G done",
    ),
    "C with a C++ standard": (
        "NVCC = nvcc\napp: c.o\n%.o: %.c\n\t$(NVCC) -std=c++17 -c $<\nc.c:\n",
        f"{HIPCC} -std=c++17 -c c.c -std=gnu17",
    ),
    "inline recipe": ("app: a.cu ; nvcc -G $<\n", f"{HIPCC} -g -O0 a.cu"),
    "found by which": (
        "NVCC := $(shell which nvcc || echo nvcc)\nifeq ($(NVCC),)\n$(error none)\nendif\n"
        "app: a.cu\n\t$(NVCC) $<\n",
        f"{HIPCC} a.cu",
    ),
    "compiler with flags": (
        "CC = /opt/cuda/bin/nvcc -O2 -ccbin g++\nCFLAGS = -G\napp: a.cu\n\t$(CC) $(CFLAGS) $<\n",
        f"{HIPCC} -O2 -g -O0 a.cu",
    ),
    "never assigned": ("app: a.cu\n\t$(NVCC) -lineinfo $<\n", f"{HIPCC} -gline-tables-only a.cu"),
    "one of two compilers": (
        "GPU = 1\nifeq ($(GPU),1)\nC = nvcc\nelse\nC = g++\nendif\napp: a.cu\n\t$(C) $<\n",
        f"{HIPCC} a.cu",
    ),
    "functions": (
        "F = -Wall\nALL = $(addprefix -Xcompiler ,$(F)) $(if $(F),-G -DX,)\n"
        "$(foreach sm,70 80,$(eval ALL += -gencode arch=compute_$(sm),code=sm_$(sm)))\n"
        "app: a.cu\n\tnvcc $(ALL) $<\n",
        f"{HIPCC} -Wall -g -O0 -DX a.cu",
    ),
    "lists of lists of GPUs": (
        "A = -arch=sm_70\nB = $(foreach n,80, \\\n -gencode code=sm_$(n))\nALL := $(A) $(B)\n"
        "app: a.cu\n\tnvcc $(ALL) $<\n",
        f"{HIPCC} a.cu",
    ),
    "continued lines that all go": (
        "F = --use_fast_math \\\n  -ccbin g++\nG = -t 4 \\\n -DX \\\n -t 2\n"
        "app: a.cu\n\tnvcc $(F) $(G) $<\n",
        f"{HIPCC} -DX a.cu",
    ),
    "target variable": (
        "app: F += --use_fast_math -DX # why\napp: a.cu\n\tnvcc $(F) $<\n",
        f"{HIPCC} -DX a.cu",
    ),
    "define": (
        "define compile\nnvcc -arch=sm_80 $(1)\nendef\napp: a.cu\n\t$(call compile,$<)\n",
        f"{HIPCC} a.cu",
    ),
    "library names": (
        "LIBS = cufft m\napp: a.cu\n\tnvcc $< $(addprefix -l,$(LIBS))\n",
        f"{HIPCC} a.cu -lhipfft -lm",
    ),
    "in a subshell": ("app: a.cu\n\t(nvcc -G $< )\n", f"({HIPCC} -g -O0 a.cu )"),
    "a variable in a folder": (
        "BIN = /cuda/bin\nNVCC = nvcc\nCU = $(BIN)/$(NVCC) -G\n"
        "app: a.cu\n\t$(CU) $< && $(BIN)/$(NVCC) $<\n",
        f"{HIPCC} -g -O0 a.cu && {HIPCC} a.cu",
    ),
    "flags for a sub-make": (
        "export NVFLAGS = -G\napp:\n\techo $(NVFLAGS)\nNVCC = nvcc\n",
        "echo -g -O0",
    ),
    "archive": ("app: b.o\n\tnvcc -lib -arch=sm_80 $^ -o lib.a\n", "ar rcs lib.a b.o"),
    "libraries by path": (
        "C = /usr/local/cuda/lib64\nL = $(C)/libcudart_static.a $(C)/libcublas.so own/libcuda.a\n"
        "app: b.o\n\tg++ b.o $(L)\n",
        f"g++ b.o {LINK} -lamdhip64 -lhipblas own/libcuda.a",
    ),
    "silent": ("Q = @\nC = nvcc\napp: a.cu\n\t$(Q)$(C) -G --m64 $<\n", f"{HIPCC} -g -O0 -m64 a.cu"),
    "search in a recipe": (
        "app:\n\tcommand -v nvcc || exit 1; nvcc a.cu\n",
        f"command -v hipcc || exit 1; {HIPCC} a.cu",
    ),
    "a comment after added words": (
        "app: c.c\n\tnvcc -std=c++17 -c $< # why\nc.c:\n",
        f"{HIPCC} -std=c++17 -c c.c -std=gnu17 # why",
    ),
    "exported under any name": (
        "export F = -Werror all-warnings -Xcompiler -Wall\napp:\n\techo $(F)\nNVCC = nvcc\n",
        "echo -Wall",
    ),
    "code object": ("app: a.cu\n\tnvcc -fatbin $< -o $@\n", f"{HIPCC} --genco a.cu -o app"),
    "object after source": ("app: a.cu\n\tnvcc a.cu b.o\n", f"{HIPCC} a.cu -x none b.o"),
    "own cuda folder": (
        "CUDA_DIR = src/cuda\napp: a.cu\n\tnvcc -I$(CUDA_DIR) -I$(CUDA_HOME)/include $<\n",
        f"{HIPCC} -Isrc/cuda a.cu",
    ),
    "bytes that are not UTF-8": (
        "F = -DN=\udce9 -G\napp: a.cu\n\tnvcc $(F) $< # caf\udce9\n",
        f"{HIPCC} -DN=\udce9 -g -O0 a.cu # caf\udce9",
    ),
}


def commands(project, *arguments):
    make = require_tool("make")
    result = run(make, "-nsB", *arguments, cwd=project.root, errors="surrogateescape")
    return result.stdout.replace("\\\n", " ")


def hip_commands(project):
    output = commands(project, "USE_HIP=1", "HIP_ARCH=gfx942", "ROCM_PATH=/rocm")
    return [" ".join(line.split()) for line in output.splitlines()]


def port(project, makefile, **files):
    project.write({"Makefile": makefile.encode(errors="surrogateescape"), **SOURCES, **files})
    before = commands(project)
    patch = project.apply("--select", "build")
    assert commands(project) == before
    return patch


def manual(project):
    findings = project.findings("--select", "build")
    return {f["line"]: f["message"] for f in findings if f["category"] == "manual"}


@pytest.mark.parametrize("case", CASES)
def test_hip_gets_its_own_commands_and_nvidia_keeps_its(project, case):
    makefile, expected = CASES[case]
    patch = port(project, makefile)
    assert hip_commands(project) == [expected]
    assert not [line for line in patch.splitlines() if line[:1] == b"-" and line[:3] != b"---"]


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("%.o: %.cpp\n\t$(CXX) $(CXXFLAGS) -c $<\nCXXFLAGS = -O1\n", f"g++ -O1 {HOST} -c main.cpp"),
        ("%.o: %.cpp\n\tg++ -c $<\n", f"g++ {HOST} -c main.cpp"),
        ("", f"g++ {HOST} -c -o main.o main.cpp"),
    ],
)
def test_host_code_finds_hip(project, rules, expected):
    port(project, f"app: main.o\n\t$(CXX) $^ -lcudart\n{rules}", **HOST_SOURCE)
    compiled, linked = hip_commands(project)
    assert compiled == expected
    assert linked.endswith(f"main.o {LINK} -lamdhip64")


def test_an_included_file_holds_the_only_switch(project):
    shared = {"mk/common.mk": "NVCC = nvcc\nFLAGS = -O2\n"}
    port(
        project,
        "TOP = .\ninclude $(TOP)/mk/common.mk\nFLAGS += -G\napp:\n\t$(NVCC) $(FLAGS)\n",
        **shared,
    )
    assert hip_commands(project) == [f"{HIPCC} -O2 -g -O0"]
    assert "HIP_ARCH" in project.read("mk/common.mk")
    assert "HIP_ARCH" not in project.read("Makefile")


def test_a_search_that_only_locates_the_toolkit_is_no_obstacle(project):
    search = "ifneq ($(wildcard /usr/bin/nvcc),)\nCUDA_PATH = /usr\nendif\n"
    port(project, f"{search}app: ; $(CUDA_PATH)/bin/nvcc a.cu\n")
    assert hip_commands(project) == [f"{HIPCC} a.cu"]
    assert not manual(project)


@pytest.mark.parametrize(
    "check",
    [
        "ifndef NO_SUCH_HOME\n  $(error CUDA was not found)\nendif\n",
        "C = /no/nvcc\nifeq ($(wildcard $(C)),)\n$(error It was not found)\nendif\n",
        "SM = $(shell true nvidia-smi)\nifeq ($(SM),)\n$(error A GPU was not found)\nendif\n",
    ],
)
def test_an_error_about_a_missing_toolkit_stops_only_nvidias_build(project, check):
    project.write({"Makefile": f"{check}app: ; nvcc a.cu\n", **SOURCES}).apply("--select", "build")
    assert hip_commands(project) == [f"{HIPCC} a.cu"]
    assert "was not found" in run("make", "-n", cwd=project.root, check=False).stderr
    assert not manual(project)


def test_a_line_added_after_the_port_is_ported_too(project):
    port(project, "NVCC = nvcc\napp:\n\t$(NVCC) $(LIBS) $(GPUS)\n")
    port(project, project.read("Makefile") + "LIBS = -lcublas\nGPUS = -arch=sm_90\n")
    assert hip_commands(project) == [f"{HIPCC} {LINK} -lhipblas"]
    assert project.read("Makefile").count("HIPCC ?=") == 1


@pytest.mark.parametrize(
    "makefile",
    [
        "app:\n\tcmake -G Ninja . && cuobjdump -arch sm_86 app\n",
        "CFLAGS = -arch x86_64 # not for nvcc\napp:\n\t$(CC) $(CFLAGS) a.c\n",
        "ifdef AMD\nC = hipcc\nelse\nC = nvcc -arch=sm_80\nendif\napp:\n\t$(C) a.cu\n",
        "# CMAKE generated file: DO NOT EDIT!\napp:\n\tnvcc a.cu\n",
        "ifeq ($(OS),Windows_NT)\nF = -Xcompiler /O2 -lcudnn\nendif\napp:\n\techo $(F)\n",
    ],
)
def test_leaves_alone(project, makefile):
    assert port(project, makefile) == b""
    assert not manual(project)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("LIBS = -lcudnn -lcublas", "MIOpen"),
        ("x: ; nvcc -arch=sm_80 -dlink a.cu -o x", "device link"),
        ("x: ; nvcc -dlink a.o -o link.o && ar rcs x.a a.o link.o", "no command here links"),
        ("x: ; nvcc -ccbin mpicxx a.cu", "MPI's headers"),
        ("x: ; nvcc -cuda a.cu", "intermediate"),
        ("x: ; nvcc a.cu /usr/lib/libcudnn.so.9", "MIOpen"),
        ("ifeq ($(shell which nvcc),)\nCC = g++\nelse\nCC = nvcc\nendif", "tests for the CUDA"),
        ("x: ; nvcc -ptx a.cu", "--genco"),
        ("ifneq ($(wildcard /usr/local/cuda),)\nGPU = -G -lcublas\nendif", "tests for the CUDA"),
        ("V = $(shell nvcc --version | tail -1)", "version"),
        ("x: ; nvcc -dc a.cu && mpicxx a.o -lcudart", "Only hipcc"),
        ("x: ; nvcc -std=c++14 a.cu util.c", "on its own"),
    ],
)
def test_reports_what_has_no_twin_before_and_after_the_port(project, line, advice):
    project.write({"Makefile": f"{line}\n", **SOURCES})
    assert advice in manual(project)[1]
    project.apply("--select", "build")
    assert [message for message in manual(project).values() if advice in message]


def test_the_hip_layout_reports_the_build_and_edits_none(project):
    project.write({"Makefile": "app: ; nvcc a.cu\n", **SOURCES})
    assert project.apply("--select", "build", "--layout", "hip") == b""
    [finding] = project.findings("--select", "build", "--layout", "hip")
    assert finding["category"] == "manual"
