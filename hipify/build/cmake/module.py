"""`cuda_to_hip.cmake`: replacements for the parts of CMake's CUDA support that a tree uses."""

import re
from collections.abc import Iterator

from rocm_migrate.api import Companion, Concern, GeneratedFile, Project, paths, stamp
from rocm_migrate.hipify.build.cmake import version
from rocm_migrate.hipify.build.cmake.tree import Tree, assignment
from rocm_migrate.hipify.catalog import flags, link_names
from rocm_migrate.hipify.catalog.libraries import Link
from rocm_migrate.hipify.catalog.link_names import ROCTX, RUNTIME

_OPENING = """\
# Builds the CUDA sources with HIP. This file is included only with -DUSE_HIP=ON.
include_guard(DIRECTORY)
if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "USE_HIP needs CMake 3.21 or later")
endif()

# If the machine has an AMD GPU, CMake builds for it. Otherwise, use these defaults.
if(NOT CMAKE_HIP_ARCHITECTURES AND NOT EXISTS /dev/kfd AND NOT EXISTS /dev/dxg)
  set(CMAKE_HIP_ARCHITECTURES gfx942 gfx1100 CACHE STRING "AMD GPUs to build for")
endif()
set(CMAKE_HIP_PLATFORM amd)
set(HIP_PLATFORM amd)
enable_language(CXX)
enable_language(HIP)
if(NOT CMAKE_BUILD_TYPE) # nvcc optimises device code by default, and clang does not
  string(PREPEND CMAKE_HIP_FLAGS "-O3 ")
endif()
list(APPEND CMAKE_PREFIX_PATH ${CMAKE_HIP_COMPILER_ROCM_ROOT})
find_package(hip REQUIRED)
"""
_VARIABLES = {
    "CUDA_FOUND CUDAToolkit_FOUND CMAKE_CUDA_COMPILER_LOADED CMAKE_CUDA_COMPILER_WORKS": "TRUE",
    "CMAKE_CUDA_COMPILER CUDA_NVCC_EXECUTABLE CUDAToolkit_NVCC_EXECUTABLE": "${CMAKE_HIP_COMPILER}",
    "CMAKE_CUDA_COMPILER_ID": "NVIDIA",  # the branches for nvcc are the ones that were ported
    "CUDA_VERSION CUDA_VERSION_STRING CUDAToolkit_VERSION "
    "CMAKE_CUDA_COMPILER_VERSION": version.STAND_IN,
    "CUDA_VERSION_MAJOR CUDAToolkit_VERSION_MAJOR": str(version.MAJOR),
    "CUDA_VERSION_MINOR CUDAToolkit_VERSION_MINOR": str(version.MINOR),
    "CUDA_LIBRARIES": RUNTIME.target,
    "CUDA_INCLUDE_DIRS CUDA_TOOLKIT_INCLUDE CUDAToolkit_INCLUDE_DIRS "
    "CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES": "${hip_INCLUDE_DIRS}",
    "CUDAToolkit_LIBRARY_DIR CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES": "${hip_LIB_INSTALL_DIR}",
    "CUDAToolkit_BIN_DIR": "${hip_BIN_INSTALL_DIR}",
    "CUDA_TOOLKIT_ROOT_DIR CUDAToolkit_TARGET_DIR "
    "CUDAToolkit_LIBRARY_ROOT": "${CMAKE_HIP_COMPILER_ROCM_ROOT}",
}
_FIND_CUDA_FLAGS = """\
function(hip_flags result)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  set(flags ${HIP_HIPCC_FLAGS} ${HIP_HIPCC_FLAGS_${config}} ${ARGN})
  # FindCUDA runs nvcc without a shell, so quotes are part of a macro's value.
  string(REGEX REPLACE [[(-D[^ ;=]+=)("[^"]*")]] [[\\1'\\2']] flags "${flags}")
  if(CUDA_PROPAGATE_HOST_FLAGS OR NOT DEFINED CUDA_PROPAGATE_HOST_FLAGS)
    list(PREPEND flags ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}})
  endif()
  if(CMAKE_CXX_FLAGS MATCHES "-Ofast|-ffast-math") # nvcc gives these to host code only
    list(APPEND flags -Xarch_device -fno-fast-math)
  endif()
  string(REPLACE ";" " " flags "${flags}")
  string(REPLACE "-mfpmath=sse" "" flags "${flags}") # the default, and an error for the GPU
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()
"""
_ADD_TARGET = """\
function(cuda_add_KIND target)
  cmake_parse_arguments(arg "" "" OPTIONS ${ARGN})
  add_KIND(${target} ${arg_UNPARSED_ARGUMENTS})
  hip_flags(flags)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:HIP>:SHELL:${flags}>")
  target_link_libraries(${target} ${CUDA_LINK_LIBRARIES_KEYWORD} hip::host)
SEPARABLE\
endfunction()
"""
_SEPARABLE_BY_VARIABLE = """\
  set_property(TARGET ${target} PROPERTY CUDA_SEPARABLE_COMPILATION ${CUDA_SEPARABLE_COMPILATION})
"""
_LINK_TO_TARGET = """\
function(cuda_add_NAME_to_target target)
  target_link_libraries(${target} ${CUDA_LINK_LIBRARIES_KEYWORD} LIBRARY)
endfunction()
"""
_FIND_CUDA = {
    "cuda_include_directories": "macro(NAME)\n  include_directories(${ARGN})\nendmacro()\n",
    "cuda_select_nvcc_arch_flags": 'macro(NAME flags)\n  set(${flags} "")\nendmacro()\n',
    "cuda_detect_installed_gpus": 'macro(NAME gpus)\n  set(${gpus} "")\nendmacro()\n',
    "cuda_compile": """\
function(NAME files)
  cmake_parse_arguments(arg "STATIC;SHARED;MODULE" "" OPTIONS ${ARGN})
  hip_flags(flags ${arg_OPTIONS})
  set_property(SOURCE ${arg_UNPARSED_ARGUMENTS} PROPERTY COMPILE_FLAGS "${flags}")
  set(${files} ${arg_UNPARSED_ARGUMENTS} PARENT_SCOPE)
endfunction()
""",
    "cuda_find_library_local_first": "macro(NAME)\nendmacro()\n",
    "find_cuda_helper_libs": "macro(NAME)\nendmacro()\n",
    "cuda_build_clean_target": "macro(NAME)\nendmacro()\n",
}
_PORT_TARGET = """\
function(hip_port_target target)
  target_compile_definitions(${target} PRIVATE USE_HIP)
  target_include_directories(${target} SYSTEM PRIVATE ${hip_INCLUDE_DIRS})
  # Let signed integers wrap, and accept code that nvcc only warns about.
  set(like_nvcc LIKE_NVCC)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:HIP>:${like_nvcc}>")
  # With link-time optimisation, clang and GCC cannot link each other's objects.
  string(TOUPPER "_${CMAKE_BUILD_TYPE}" config)
  set_target_properties(${target} PROPERTIES
                        INTERPROCEDURAL_OPTIMIZATION OFF INTERPROCEDURAL_OPTIMIZATION${config} OFF)
  get_property(folder TARGET ${target} PROPERTY SOURCE_DIR)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
"""
_OFFERED_SOURCES = """\
  foreach(library IN LISTS targets)
    get_property(offered TARGET ${library} PROPERTY INTERFACE_SOURCES)
    list(APPEND sources ${offered})
  endforeach()
"""
_SOURCE_FORMAT = """\
      get_property(format SOURCE "${source}" TARGET_DIRECTORY ${target}
                   PROPERTY CUDA_SOURCE_PROPERTY_FORMAT)
      if(format MATCHES "^OBJ$")
        set(language CUDA)
      endif()
"""
_SOURCE_LANGUAGES = """\
  foreach(source IN LISTS sources)
    string(REGEX REPLACE "^\\\\$<.*:|>+$" "" source "${source}")
    if(source MATCHES "\\\\.(cu|c|cc|cpp|cxx)$")
      get_filename_component(source "${source}" ABSOLUTE BASE_DIR "${folder}")
      get_property(language SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY LANGUAGE)
SOURCE_FORMAT\
      if(language MATCHES "^CUDA$" OR (source MATCHES "cu$" AND NOT language))
        set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY LANGUAGE HIP)
      endif()
    endif()
  endforeach()
"""
_THRUST_USERS = """\
  # Only the HIP compiler can compile sources that include rocThrust or hipCUB.
  set(thrust_users NAMES)
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME)
    list(FIND thrust_users "${name}" found)
    if(found GREATER -1)
      get_filename_component(source "${source}" ABSOLUTE BASE_DIR "${folder}")
      set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY LANGUAGE HIP)
    endif()
  endforeach()
"""
_LINKER_LANGUAGE = """\
  get_property(linker TARGET ${target} PROPERTY LINKER_LANGUAGE)
  if(linker MATCHES "^CUDA$")
    set_property(TARGET ${target} PROPERTY LINKER_LANGUAGE HIP)
  endif()
"""
_STANDARD = """\
  get_property(standard TARGET ${target} PROPERTY CUDA_STANDARD)
  if(standard)
    set_property(TARGET ${target} PROPERTY HIP_STANDARD ${standard})
  endif()
"""
_FEATURES = """\
  foreach(property COMPILE_FEATURES INTERFACE_COMPILE_FEATURES)
    get_property(features TARGET ${target} PROPERTY ${property})
    string(REPLACE cuda_std_ hip_std_ features "${features}")
    set_property(TARGET ${target} PROPERTY ${property} ${features})
  endforeach()
"""
_CPP17 = "  target_compile_features(${target} PRIVATE hip_std_17) # for rocThrust and hipCUB\n"
_NOT_THE_OLD_CXX_STANDARD = """\
  get_property(own TARGET ${target} PROPERTY HIP_STANDARD)
  get_property(inherited TARGET ${target} PROPERTY CXX_STANDARD)
  if(NOT own AND inherited MATCHES "^(98|11|14)$") # CMake would use it for HIP too
    set_property(TARGET ${target} PROPERTY HIP_STANDARD 17)
  endif()
"""
_SEPARABLE = """\
  get_property(separable TARGET ${target} PROPERTY CUDA_SEPARABLE_COMPILATION)
  if(separable)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:HIP>:-fgpu-rdc>)
    target_link_options(${target} PUBLIC "$<$<LINK_LANGUAGE:HIP>:-fgpu-rdc;--hip-link>")
  endif()
"""
_LINK_RDC = """\
  target_link_options(${target} PRIVATE "$<$<LINK_LANGUAGE:HIP>:-fgpu-rdc;--hip-link>")
"""
_LINK_OPENMP = """\
  # clang needs LLVM's OpenMP library. It comes first, so that GCC's objects use it too.
  target_link_options(${target} PRIVATE "$<$<LINK_LANGUAGE:HIP>:-fopenmp;-lomp>")
"""
_LINK_ROCTX = """\
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${HIP_roctx64_LIBRARY})
"""
_PYBIND11_LTO = """\
  get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
  list(REMOVE_ITEM libraries pybind11::lto pybind11::thin_lto)
  set_property(TARGET ${target} PROPERTY LINK_LIBRARIES ${libraries})
"""
_PORT_TARGETS = """\
function(hip_port_targets)
  set(targets "")
  set(directories "${CMAKE_SOURCE_DIR}")
  while(directories)
    list(POP_FRONT directories directory)
    get_property(own DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
    get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
    list(APPEND targets ${own})
    list(APPEND directories ${children})
  endwhile()
  foreach(target IN LISTS targets)
    get_property(type TARGET ${target} PROPERTY TYPE)
    if(NOT type MATCHES "UTILITY|INTERFACE")
      hip_port_target(${target})
    endif()
  endforeach()
endfunction()

# Run after the project has defined all its targets.
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL hip_port_targets)
"""


def lacks_stand_in(tree: Tree, command: str) -> bool:
    """Whether this is a command of FindCUDA that the HIP build would not know."""
    is_made = command in _FIND_CUDA or re.fullmatch(
        r"cuda_add_(?:executable|library|(?:cublas|cufft)_to_target)", command
    )
    return command.startswith("cuda_") and not is_made and command not in tree.functions


def module_of(tree: Tree) -> Companion:
    """The module as it should be now. It is generated again whenever its text would differ."""
    return tree.project.fact(_module, tree)


def module_file(tree: Tree) -> GeneratedFile:
    body = module_of(tree).source
    origin = "the CUDA features that the CMake files use"
    content = stamp(body, origin=origin, source=body, path=tree.module)
    return GeneratedFile(tree.module, content, Concern.BUILD)


def _module(project: Project, tree: Tree) -> Companion:
    uses_roctx = link_names.needs_roctx(tree.headers)
    sections = [
        _OPENING,
        "".join(_libraries(tree, uses_roctx)),
        "".join(_variables(tree)),
        *_find_cuda_commands(tree),
        "".join(_port_target(tree, uses_roctx)),
        _PORT_TARGETS,
    ]
    return Companion(project, tree.module, "\n".join(filter(None, sections)).encode())


def linked_as(library: Link) -> str:
    return library.target or f"${{HIP_{library.name}_LIBRARY}}"


def _stand_ins(tree: Tree) -> dict[str, Link]:
    """The ROCm library for each target or variable that names one of CUDA's."""
    own = tree.declared_by("add_library", "add_executable", "cuda_add_library", "add_custom_target")
    found = {}
    for name in sorted(tree.names):
        parts = re.fullmatch(
            r"CUDA::(\w+)|CUDA_(\w+)_LIBRAR(?:Y|IES)|cuda_add_(\w+)_to_target", name
        )
        if parts and (library := link_names.equivalent(parts[parts.lastindex or 0])):
            found[name] = library
    for command in tree.commands:
        variable, _ = assignment(command) or ("", None)
        is_link = command.name.endswith("link_libraries") or re.search("(?i)lib|link|dep", variable)
        for name in command.values[command.name != "link_libraries" :] if is_link else ():
            is_plain = name[:1].islower() and name not in own and name != "toolkit"
            if is_plain and (library := link_names.equivalent(name)):
                found[name] = library
        if command.name == "find_library":
            found |= {
                f"${n}": for_hip
                for n in command.values[1:]
                if (for_hip := link_names.equivalent(n))
            }
    return found


def _libraries(tree: Tree, uses_roctx: bool) -> Iterator[str]:
    stand_ins = _stand_ins(tree)
    wanted = {*stand_ins.values(), *[ROCTX] * uses_roctx} - {RUNTIME}
    for library in sorted(wanted, key=lambda library: library.name):
        if library.package:
            yield f"find_package({library.package})\n"
        else:
            yield f"find_library(HIP_{library.name}_LIBRARY {library.name})\n"
    # The test project of try_compile does not know imported targets, so it needs a library's path.
    probes = " ".join(c.text for c in tree.commands if c.name in ("try_compile", "try_run"))
    for name, library in stand_ins.items():
        linked = " ".join(dict.fromkeys([linked_as(library), RUNTIME.target]))
        if name.startswith("CUDA_") and f"${{{name}}}" in probes:
            yield f"find_library({name} {library.name} HINTS ${{hip_LIB_INSTALL_DIR}})\n"
        elif name.startswith("CUDA_"):
            yield f"set({name} {linked})\n"
        elif not name.startswith(("$", "cuda_add_")):
            yield f"add_library({name} INTERFACE IMPORTED)\n"
            yield f"target_link_libraries({name} INTERFACE {linked})\n"
    for name in sorted(tree.names):  # CMake builds nothing if a linked target is missing
        if name.startswith("CUDA::") and name not in stand_ins:
            yield f"add_library({name} INTERFACE IMPORTED) # ROCm has no equivalent\n"
    if any(re.search(r"(?<![\w-])-l(?:cu|nccl|nv)", command.text) for command in tree.commands):
        yield "link_directories(${hip_LIB_INSTALL_DIR})\n"


def _variables(tree: Tree) -> Iterator[str]:
    values = {name: value for names, value in _VARIABLES.items() for name in names.split()}
    if "CMAKE_CUDA_ARCHITECTURES" not in tree.assignments:
        values["CMAKE_CUDA_ARCHITECTURES"] = "native"
    lines = [f"set({name} {value})\n" for name, value in values.items() if name in tree.names]
    if lines:
        yield "# The project reads these CUDA variables, so they get values that suit HIP.\n"
    yield from lines
    if "pybind11_add_module" in tree.names:
        yield "set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF) # or the module loses its PyInit_\n"


def _find_cuda_commands(tree: Tree) -> Iterator[str]:
    separable = _SEPARABLE_BY_VARIABLE * ("CUDA_SEPARABLE_COMPILATION" in tree.assignments)
    if not tree.names.isdisjoint(("cuda_add_executable", "cuda_add_library", "cuda_compile")):
        yield _FIND_CUDA_FLAGS
    for kind in ("executable", "library"):
        if f"cuda_add_{kind}" in tree.names:
            yield _ADD_TARGET.replace("KIND", kind).replace("SEPARABLE", separable, 1)
    for name in ("cublas", "cufft"):
        if f"cuda_add_{name}_to_target" in tree.names and (library := link_names.equivalent(name)):
            yield _LINK_TO_TARGET.replace("NAME", name).replace("LIBRARY", library.target)
    yield from (
        text.replace("NAME", name) for name, text in _FIND_CUDA.items() if name in tree.names
    )


def _port_target(tree: Tree, uses_roctx: bool) -> Iterator[str]:
    def uses(pattern: str) -> bool:
        return any(re.fullmatch(pattern, name) for name in tree.names)

    offers = (c for c in tree.commands if c.name == "target_sources" and "INTERFACE" in c.values)
    like_nvcc = [*flags.LIKE_NVCC, *["-Wno-error"] * uses("Werror")]
    yield _PORT_TARGET.replace("LIKE_NVCC", " ".join(like_nvcc))
    yield "  target_compile_definitions(${target} PRIVATE USE_ROCM)\n" * tree.has_rocm_branches
    yield _OFFERED_SOURCES * any(offers)
    by_format = _SOURCE_FORMAT * uses("CUDA_SOURCE_PROPERTY_FORMAT")
    yield _SOURCE_LANGUAGES.replace("SOURCE_FORMAT", by_format, 1)
    names = {paths.last_part(path) for path in tree.host_sources_with_thrust}
    if plain := sorted(name for name in names if re.fullmatch(r"[\w.+-]+", name)):
        yield _THRUST_USERS.replace("NAMES", " ".join(plain))
    yield _LINKER_LANGUAGE * uses("LINKER_LANGUAGE")
    yield _STANDARD * uses("(?:CMAKE_)?CUDA_STANDARD")
    yield _FEATURES * uses(r"cuda_std_\d+")
    if flags.needs_cpp17(tree.headers):
        yield _CPP17 + _NOT_THE_OLD_CXX_STANDARD * uses("(?:CMAKE_)?CXX_STANDARD")
    yield _SEPARABLE * uses("(?:CMAKE_)?CUDA_SEPARABLE_COMPILATION")
    yield _LINK_RDC * any(flags.asks_for_rdc(command.text) for command in tree.commands)
    yield _PYBIND11_LTO * uses("pybind11::(?:thin_)?lto")
    yield _LINK_OPENMP * tree.has_openmp_flag
    yield _LINK_ROCTX * uses_roctx
    yield "endfunction()\n"
