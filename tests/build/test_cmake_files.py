"""CMake itself says which commands a ported file runs: stand-ins print their arguments."""

import pytest

from tests.support import require_tool, run

HEAD = "cmake_minimum_required(VERSION 3.21)\nproject(app CXX CUDA)\n"
PRINTED = (
    "project enable_language find_package target_compile_options add_compile_options "
    "target_link_libraries set_target_properties include_directories cuda_add_executable "
    "target_compile_definitions check_language"
).split()
SHOW_FLAGS = 'message("flags ${CMAKE_HIP_FLAGS}")\n'
CASES = {
    "target_compile_options(t PRIVATE -O3 --use_fast_math)": [
        "target_compile_options t;PRIVATE;-O3"
    ],
    "target_compile_options(t PRIVATE -arch=sm_80)": [],
    "add_compile_options(-G)": ["add_compile_options -g;-O0"],
    'add_compile_options("$<$<CONFIG:Debug>:-lineinfo;-Xptxas;-v>")': [
        "add_compile_options $<$<CONFIG:Debug>:-gline-tables-only>"
    ],
    'add_compile_options("SHELL:-Xcompiler -Wall")': ["add_compile_options SHELL:-Wall"],
    "target_compile_definitions(t PUBLIC A PRIVATE $<$<COMPILE_LANGUAGE:CXX,CUDA>:B>)": [
        "target_compile_definitions t;PUBLIC;A;PRIVATE;$<$<COMPILE_LANGUAGE:CXX,CUDA>:B>",
        "target_compile_definitions t;PRIVATE;$<$<COMPILE_LANGUAGE:HIP>:B>",
    ],
    "set(GPUS -gencode arch=compute_80,code=sm_80)\nset(MORE -DX -G)\n"
    "add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:${GPUS}> -lineinfo ${GPUS})": [
        "add_compile_options $<$<COMPILE_LANGUAGE:CUDA>:-gencode;arch=compute_80,code=sm_80>;"
        "-gline-tables-only"
    ],
    f'set(MORE "-DX -G")\nstring(APPEND CMAKE_CUDA_FLAGS " -arch=sm_80 ${{MORE}}")\n{SHOW_FLAGS}': [
        "flags  -DX -g -O0"
    ],
    f'set(CMAKE_CUDA_FLAGS "${{CMAKE_CUDA_FLAGS}} --extended-lambda")\n{SHOW_FLAGS}': ["flags"],
    f'set(CMAKE_CUDA_FLAGS "-DS=\\"a b\\" -Xcompiler \\"-Wall -O1\\"") # why\n{SHOW_FLAGS}': [
        'flags -DS="a b" -Wall -O1'
    ],
    'set_target_properties(t PROPERTIES COMPILE_FLAGS "--use_fast_math" FOLDER x)': [
        "set_target_properties t;PROPERTIES;COMPILE_FLAGS;;FOLDER;x"
    ],
    "target_link_libraries(t -lcublas /usr/local/cuda/lib64/libcudart.so m)": [
        "target_link_libraries t;-lhipblas;-lamdhip64;m"
    ],
    "include_directories(src /usr/local/cuda/include)": ["include_directories src"],
    "FIND_PACKAGE ( CUDA #[[ ) ]]\n  REQUIRED )\ncheck_language(CUDA)\nenable_language(C CUDA)": [
        "enable_language C"
    ],
    f'set(F -DX -G)\nlist(JOIN F " " CMAKE_CUDA_FLAGS)\n{SHOW_FLAGS}': ["flags -DX -g -O0"],
    f'set(F -DX -t 2)\nstring(REPLACE ";" " " CMAKE_CUDA_FLAGS "${{F}}")\n{SHOW_FLAGS}': [
        "flags -DX"
    ],
    f'string(CONCAT CMAKE_CUDA_FLAGS -DX " -arch=sm_80")\n{SHOW_FLAGS}': ["flags -DX"],
    'add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-G -DS="a">)': [
        'add_compile_options $<$<COMPILE_LANGUAGE:CUDA>:-G;-DS="a">',
        'add_compile_options $<$<COMPILE_LANGUAGE:HIP>:-g;-O0;-DS="a">',
    ],
    "add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CXX_COMPILER_ID:MSVC>>:-DA>)": [
        "add_compile_options $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CXX_COMPILER_ID:MSVC>>:-DA>"
    ],
    'function(each name prefix)\nmessage("${name} [${prefix}] ${ARGN}")\nendfunction()\n'
    'each(A "-Xcompiler=" -Wall)\neach(B "-Xcudafe --diag_warning=" hidden)': ["A [] -Wall"],
    'function(pick out)\nset(F "-gencode arch=compute_80,code=sm_80")\n'
    "set(${out} ${F} PARENT_SCOPE)\nendfunction()\npick(GPUS)\n"
    f'set(CMAKE_CUDA_FLAGS "-DX ${{GPUS}}")\n{SHOW_FLAGS}': ["flags -DX"],
    'set(V 80)\nset(G_${V} "-gencode arch=compute_${V},code=sm_${V}")\nset(G ${G} ${G_${V}})\n'
    f'set(CMAKE_CUDA_FLAGS "-DY ${{G}}")\n{SHOW_FLAGS}': ["flags -DY"],
    'set(HELP "pass --use_fast_math for speed")\nmessage("${HELP}")': [
        "pass --use_fast_math for speed"
    ],
}


def trace(project, *options):
    """The printed commands of CMakeLists.txt, run as a script without the generated module."""
    stand_ins = (
        f'function({name})\nmessage("{name} ${{ARGV}}")\nendfunction()\n' for name in PRINTED
    )
    body = project.read("CMakeLists.txt").replace('include("${CMAKE_CURRENT_LIST_DIR}/', '# ("')
    script = project.root.with_name("trace.cmake")
    script.write_text("".join(stand_ins) + body)
    output = run(require_tool("cmake"), *options, "-P", script).stderr
    return [line.rstrip() for line in output.splitlines()]


def manual(project, *options):
    findings = project.findings("--select", "build", *options)
    return {f["line"]: f["message"] for f in findings if f["category"] == "manual"}


@pytest.mark.parametrize("lines", CASES)
def test_hip_gets_its_own_commands_and_nvidia_keeps_its(project, lines):
    project.write({"CMakeLists.txt": f"{HEAD}{lines}\n"})
    before = trace(project)
    project.apply("--select", "build")
    assert trace(project, "-DUSE_HIP=ON") == ["project app;CXX", *CASES[lines]]
    after = [line for line in trace(project) if "HIP" not in line and not line.startswith("flags")]
    expected = ["project app;CXX", "enable_language CUDA", *before[1:]]
    assert after == [line for line in expected if not line.startswith("flags")]


@pytest.mark.parametrize(
    ("opening", "for_hip", "for_cuda"),
    [
        ("project(a CUDA)", ["project a;NONE"], ["project a;NONE", "enable_language CUDA"]),
        (
            "if(NOT CPU)\n  project(a C CUDA)\nelse()\n  project(a C)\nendif()",
            ["project a;C"],
            ["project a;C", "enable_language CUDA"],
        ),
        ("set(L C CUDA)\nproject(a ${L})", ["project a;C;CXX"], ["project a;C;CUDA"]),
    ],
)
def test_ways_to_name_the_language(project, opening, for_hip, for_cuda):
    project.write({"CMakeLists.txt": f"{opening}\n"}).apply("--select", "build")
    assert trace(project, "-DUSE_HIP=ON") == for_hip
    assert trace(project) == for_cuda


def test_a_project_inside_another_builds_alone_too(project):
    files = {"CMakeLists.txt": "project(all)\nadd_subdirectory(one)\n", "one/CMakeLists.txt": HEAD}
    project.write(files).apply("--select", "build")
    assert '/cuda_to_hip.cmake")' in project.read("CMakeLists.txt")
    assert '/../cuda_to_hip.cmake")' in project.read("one/CMakeLists.txt")


def test_the_module_follows_the_project_until_it_is_edited(project):
    project.write({"CMakeLists.txt": HEAD}).apply("--select", "build")
    assert "hipfft" not in project.read("cuda_to_hip.cmake")
    ported = project.read("CMakeLists.txt")
    project.write({"CMakeLists.txt": f"{ported}link_libraries(CUDA::cufft)\n"})
    project.apply("--select", "build")
    assert "hip::hipfft" in project.read("cuda_to_hip.cmake")

    project.write({"cuda_to_hip.cmake": project.read("cuda_to_hip.cmake") + "# mine\n"})
    assert not manual(project)
    project.write({"CMakeLists.txt": f"{ported}link_libraries(cublas)\n"})
    assert project.apply("--select", "build") == b""
    assert "has been edited" in manual(project).popitem()[1]


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("target_link_libraries(t nvinfer -lcublas)", "MIGraphX"),
        ("target_link_libraries(t CUDA::nppig)", "RPP"),
        ("find_package(CUDNN)", "MIOpen"),
        ("find_package(Thrust)", "rocthrust"),
        ("set_property(TARGET t PROPERTY CUDA_PTX_COMPILATION ON)", "--genco"),
        ("execute_process(COMMAND ${CMAKE_CUDA_COMPILER} -V)", "runs nvcc"),
        ("if(CUDA_VERSION VERSION_LESS 13)\nmessage(FATAL_ERROR old)\nendif()", "reports CUDA 12"),
        ("if(CUDA_VERSION GREATER 11)\nadd_subdirectory(new)\nendif()", "reports CUDA 12"),
        ('if("CUDA" IN_LIST languages)\nendif()', "Test for USE_HIP"),
        ("add_compile_options($<IF:$<COMPILE_LANGUAGE:CUDA>,-DA,-DB>)", "LANGUAGE:HIP"),
    ],
)
def test_reports_what_has_no_twin_before_and_after_the_port(project, line, advice):
    project.write({"CMakeLists.txt": f"{HEAD}{line}\n"})
    assert advice in manual(project)[3]
    project.apply("--select", "build")
    assert [message for message in manual(project).values() if advice in message]


@pytest.mark.parametrize(
    ("text", "options", "categories"),
    [
        (f"{HEAD}find_package(Torch)\n", (), ["manual"]),
        (HEAD, ("--layout", "hip"), ["manual"]),
        ("find_package(CUDA)\n", (), ["manual"]),
        (f"{HEAD}if(AMD)\nenable_language(HIP)\nendif()\n", (), []),
        ("project(cuda_notes CXX)\nadd_compile_options(-G0 -arch x86_64)\n", (), []),
    ],
)
def test_builds_that_get_no_switch(project, text, options, categories):
    project.write({"CMakeLists.txt": text, "a.cpp": "#include <torch/torch.h>\n"})
    assert project.apply("--select", "build", *options) == b""
    assert [f["category"] for f in project.findings("--select", "build", *options)] == categories


@pytest.mark.parametrize("broken", ['set(A "x)', "if(A)", "endif()", "set(A (x)", "@TEMPLATE@"])
def test_a_broken_file_is_named_and_left_alone(project, broken):
    project.write({"CMakeLists.txt": f"{HEAD}{broken}\n"})
    [skipped] = project.scan("--select", "build")["skipped"]
    assert "is not valid CMake" in skipped["reason"]
    assert project.apply("--select", "build") == b""
