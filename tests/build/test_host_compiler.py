"""Host code that the HIP build has to compile or link in another way than NVIDIA's does."""

import pytest

from tests.build.test_makefiles import (
    HIPCC,
    HOST,
    HOST_SOURCE,
    commands,
    hip_commands,
    manual,
    port,
)

BUILTIN = ("--hipify", "builtin")
THRUST = {"main.cpp": "#include <thrust/complex.h>\nint main() {}\n", "plain.cpp": ""}
LINK = "CXXFLAGS = -std=c++11\napp: main.o plain.o\n\tnvcc $^ a.cu\n"
OPENMP = """
    #include <omp.h>
    int main() {
      int sum = 0;
    #pragma omp parallel num_threads(3) reduction(+ : sum)
      sum += omp_get_thread_num();
      return sum != 0 + 1 + 2;
    }
    __global__ void k() {}
"""


@pytest.mark.parametrize(
    "rules",
    [
        "%.o: %.cpp\n\t$(CXX) $(CXXFLAGS) -c $<\n",
        "main.o plain.o: %.o: %.cpp\n\tg++ -std=c++11 -c $<\n",
        ".cpp.o:\n\t$(CXX) $(CXXFLAGS) -c $<\n",
        "main.o: main.cpp\n\tg++ -std=c++11 -c $<\nplain.o:\n\tg++ -std=c++11 -c plain.cpp\n",
        "",
    ],
)
def test_only_the_source_with_thrust_goes_to_hipcc(project, rules):
    port(project, LINK + rules, **THRUST)
    main, plain, _ = hip_commands(project)
    assert main.startswith(HIPCC) and main.rindex("-std=c++17") > main.rindex("-std=c++11")
    assert plain.startswith("g++") and "c++17" not in plain
    assert project.apply("--select", "build") == b""

    project.write({"plain.cpp": THRUST["main.cpp"]}).apply("--select", "build")
    assert hip_commands(project)[1].startswith(HIPCC) or rules.startswith("main.o: ")


def test_a_host_source_with_thrust_builds(project, on_rocm):
    makefile = "app: main.o a.cu\n\tnvcc $^ -o $@\n%.o: %.cpp\n\t$(CXX) -std=c++11 -c $<\n"
    project.write({"Makefile": makefile, "a.cu": "__global__ void k() {}\n", **THRUST})
    project.apply(*BUILTIN)
    on_rocm("make USE_HIP=1 HIP_ARCH=gfx942 main.o")
    assert (project.root / "main.o").exists()


@pytest.mark.parametrize("link", ["g++ -fopenmp a.o -lcudart", "nvcc a.o -lgomp"])
def test_openmp_in_a_gpu_source_runs_on_one_library(project, on_rocm, link):
    makefile = f"a.out: a.o\n\t{link}\na.o: a.cu\n\tnvcc -Xcompiler -fopenmp -c a.cu\n"
    project.write({"Makefile": makefile, "a.cu": OPENMP}).apply(*BUILTIN)
    assert on_rocm("make USE_HIP=1 HIP_ARCH=gfx942 && ./a.out").returncode == 0


def test_cmake_links_openmp_that_only_the_cpp_flags_ask_for(project, on_rocm):
    text = (
        'project(app CXX CUDA)\nset(CMAKE_CXX_FLAGS "-fopenmp")\nadd_executable(app m.cpp a.cu)\n'
    )
    project.write(
        {
            "CMakeLists.txt": f"cmake_minimum_required(VERSION 3.18)\n{text}",
            "m.cpp": OPENMP.replace("__global__ ", ""),
            "a.cu": "int unused;\n",
        }
    ).apply(*BUILTIN)
    build = "cmake -B out -DUSE_HIP=ON -DCMAKE_HIP_ARCHITECTURES=gfx942 && cmake --build out"
    assert on_rocm(f"{build} && out/app").returncode == 0


def test_a_part_of_a_recursive_build_gets_hips_flags(project):
    top = "export NVCC = nvcc\nexport INCLUDES = -I.\nall:\n\t@$(MAKE) -C host\n"
    part = {"host/Makefile": "main.o: main.cpp\n\t$(CXX) $(INCLUDES) $(CXXFLAGS) -c $<\n"}
    port(project, top, **part, **{f"host/{name}": text for name, text in HOST_SOURCE.items()})
    assert hip_commands(project)[-1] == f"g++ -I. {HOST} -c main.cpp"


def test_an_object_named_after_its_source_is_an_object(project):
    port(project, "app: a.cu.o\n\tnvcc -lib $^ -o lib.a\n", **{"a.cu.o": ""})
    assert hip_commands(project) == ["ar rcs lib.a a.cu.o"]
    assert commands(project).startswith("nvcc")


def test_a_backup_of_a_makefile_is_left_alone(project):
    assert b"Makefile.bak" not in port(project, "app: ; nvcc a.cu\n", **{"Makefile.bak": LINK})


def test_a_source_with_thrust_and_mpi_is_reported(project):
    source = {"main.cpp": "#include <mpi.h>\n" + THRUST["main.cpp"]}
    port(project, f"{LINK}%.o: %.cpp\n\tmpicxx -c $<\n", **{**THRUST, **source})
    assert [message for message in manual(project).values() if "mpicxx -show" in message]
