"""Ported projects are built with the real compilers, and their programs are started."""

import pytest

BUILTIN = ("--hipify", "builtin")


def has_code_for(project, program, gpu):
    return f"amdgcn-amd-amdhsa--{gpu}".encode() in (project.root / program).read_bytes()


def test_cmake_project_builds_for_amd(project, on_rocm):
    project.copy("build/cmake").apply(*BUILTIN)
    assert project.scan(*BUILTIN)["verdict"] == "ready"
    on_rocm("cmake -B out -DUSE_HIP=ON -DCMAKE_HIP_ARCHITECTURES=gfx942 && cmake --build out")
    assert has_code_for(project, "out/scale", "gfx942")
    assert on_rocm("out/scale").stdout.startswith("status: hip")


def test_cmake_project_still_builds_for_nvidia(project, on_cuda):
    project.copy("build/cmake").apply(*BUILTIN)
    (project.root / "cuda_to_hip.cmake").unlink()
    on_cuda("cmake -B out && cmake --build out")
    assert on_cuda("out/scale").stdout.startswith("status: cuda")


def test_make_project_builds_for_amd(project, on_rocm):
    project.copy("build/make").apply(*BUILTIN)
    assert project.scan(*BUILTIN)["verdict"] == "ready"
    on_rocm("make USE_HIP=1 HIP_ARCH=gfx942")
    for program in ("scale", "scale_in_one_step"):
        assert has_code_for(project, program, "gfx942")
        assert on_rocm(f"./{program}").stdout.startswith("status: hip")


def test_make_project_still_builds_for_nvidia(project, on_cuda):
    project.copy("build/make")
    before = on_cuda("make -n").stdout
    project.apply(*BUILTIN)
    assert on_cuda("make -n").stdout == before
    on_cuda("make scale")
    assert on_cuda("./scale").stdout.startswith("status: cuda")


@pytest.mark.parametrize(
    "link",
    [
        b"nvcc -arch=sm_80 $^ -o $@",
        b"nvcc -arch=sm_80 -dlink $^ -o link.o\n\tg++ $^ link.o -lcudart -o $@",
    ],
)
def test_relocatable_device_code_links_under_make(project, on_rocm, link):
    project.write(
        {
            "Makefile": b"app: a.o b.o\n\t" + link + b"\n%.o: %.cu\n\tnvcc -arch=sm_80 -dc $<\n",
            "a.cu": "__device__ int f();\n__global__ void k(int *p) { *p = f(); }\n"
            "int main() { k<<<1, 1>>>(nullptr); }\n",
            "b.cu": "__device__ int f() { return 7; }\n",
        }
    ).apply(*BUILTIN)
    on_rocm("make USE_HIP=1 HIP_ARCH=gfx1100")
    assert has_code_for(project, "app", "gfx1100")


def test_cmake_project_that_reads_cudas_variables_builds(project, on_rocm):
    project.write(
        {
            "CMakeLists.txt": """
                cmake_minimum_required(VERSION 3.18)
                project(app CXX CUDA)
                find_package(CUDAToolkit)
                if(${CUDAToolkit_VERSION_MAJOR} LESS 11)
                  message(FATAL_ERROR "too old")
                endif()
                get_filename_component(BIN ${CMAKE_CUDA_COMPILER} DIRECTORY)
                add_library(kernels INTERFACE)
                target_sources(kernels INTERFACE ${CMAKE_SOURCE_DIR}/gpu.cu)
                add_executable(app app.cpp)
                target_link_libraries(app kernels)
                set_target_properties(app PROPERTIES CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES})
                if(${CMAKE_CUDA_COMPILER_ID} STREQUAL NVIDIA)
                  set_property(TARGET app PROPERTY COMPILE_OPTIONS
                               "$<$<COMPILE_LANGUAGE:CUDA>:-DONE=1;--extended-lambda>")
                endif()

                find_package(CUDA)
                set(CMAKE_BUILD_TYPE Debug)
                set(CMAKE_CXX_FLAGS -fno-tree-pre)
                set(CUDA_PROPAGATE_HOST_FLAGS OFF)
                set(CUDA_NVCC_FLAGS_DEBUG -DONE=1 -G -DNAME="a b")
                set_source_files_properties(old.cpp PROPERTIES CUDA_SOURCE_PROPERTY_FORMAT OBJ)
                cuda_compile(OBJECTS old.cpp OPTIONS -DTWO=2 -arch=sm_80)
                add_library(old ${OBJECTS})
                """,
            "gpu.cu": "__global__ void k(int *p) { *p = ONE; }\nvoid go() { k<<<1, 1>>>(0); }\n",
            "old.cpp": "#include <cuda_runtime.h>\n__global__ void k(int *p) { *p = ONE + TWO; }\n"
            'static_assert(sizeof NAME == 4, "");\n',
            "app.cpp": "void go();\nint main() { go(); }\n",
        }
    ).apply(*BUILTIN)
    assert project.scan(*BUILTIN)["verdict"] == "ready"
    on_rocm("cmake -B out -DUSE_HIP=ON -DCMAKE_HIP_ARCHITECTURES=gfx942 && cmake --build out")
    assert has_code_for(project, "out/app", "gfx942")
    assert has_code_for(project, "out/libold.a", "gfx942")


def test_find_cuda_project_links_the_twin_of_each_library(project, on_rocm):
    project.write(
        {
            "CMakeLists.txt": """
                cmake_minimum_required(VERSION 3.10)
                project(old)
                set(CMAKE_CXX_FLAGS "-Werror -Wno-maybe-uninitialized")
                add_subdirectory(gpu)
                add_executable(app app.cpp)
                target_link_libraries(app gpu)
                add_executable(cpu_only cpu_only.cpp)
                add_executable(needs_npp EXCLUDE_FROM_ALL cpu_only.cpp)
                target_link_libraries(needs_npp CUDA::nppc)
                """,
            "gpu/CMakeLists.txt": """
                find_package(CUDA 9.0 REQUIRED)
                find_package(CUDAToolkit)
                if(NOT CUDA_FOUND)
                  message(FATAL_ERROR "no GPU")
                endif()
                cuda_select_nvcc_arch_flags(ARCH_FLAGS Auto)
                list(APPEND CUDA_NVCC_FLAGS ${ARCH_FLAGS} -DONE=1 -Xptxas -v -rdc=true)
                find_library(SOLVER cusolver HINTS /usr/local/cuda/lib64)
                cuda_add_library(gpu STATIC gpu.cu OPTIONS -arch=sm_35 -DTWO=2 -DNAME="a b")
                cuda_add_cublas_to_target(gpu)
                target_link_libraries(gpu ${CUDA_curand_LIBRARY} CUDA::cufft -lcusparse ${SOLVER}
                                      nvrtc nvToolsExt)
                """,
            "gpu/gpu.cu": "__global__ void k(int *p) { *p = ONE + TWO; }\n"
            'static_assert(sizeof NAME == 4, "");\nvoid go() { k<<<1, 1>>>(nullptr); }\n',
            "app.cpp": "void go();\nint main() { go(); }\n",
            "cpu_only.cpp": "int main() {}\n",
        }
    ).apply(*BUILTIN)
    on_rocm("cmake -B out -DUSE_HIP=ON && cmake --build out")
    assert has_code_for(project, "out/app", "gfx942") and has_code_for(
        project, "out/app", "gfx1100"
    )
    link = project.read("out/CMakeFiles/app.dir/link.txt")
    for library in ("hipblas", "hiprand", "hipfft", "hipsparse", "hipsolver", "hiprtc", "roctx64"):
        assert library in link
    assert "hip" not in project.read("out/CMakeFiles/cpu_only.dir/link.txt")
