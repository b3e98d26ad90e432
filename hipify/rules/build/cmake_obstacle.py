"""A CMake file does something that the HIP build has no equivalent for.

```diff
CMakeLists.txt:
  project(app LANGUAGES CXX CUDA)
  add_executable(app main.cu)
! target_link_libraries(app PRIVATE cudnn)
```

That is a library or package such as cuDNN or TensorRT, PTX output, a command that runs nvcc
itself, or a test of CUDA's version that decides more than flags. A build on libtorch gets one
finding for the whole build, since its sources need PyTorch's hipify. So does any build under
`--layout hip`.

It does not block under an option that is off by default, or where the build goes on without it.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Span, file_rule
from rocm_migrate.hipify.analysis.own_port import own_port
from rocm_migrate.hipify.build.cmake import version
from rocm_migrate.hipify.build.cmake.module import lacks_stand_in
from rocm_migrate.hipify.build.cmake.switch import is_vendored_extra, ported_tree
from rocm_migrate.hipify.build.cmake.tree import TRIGGER, Tree, asks_for_cuda, tree_of
from rocm_migrate.hipify.build.optional import is_in_optional_package, is_optional_in_cmake
from rocm_migrate.hipify.build.sides import Side, shared_commands, side_of
from rocm_migrate.hipify.catalog import headers, link_names
from rocm_migrate.languages.cmake import CMAKE_FILES, CMakeFile, Command

_RUNS_NVCC = r"\$\{(?:CMAKE_CUDA_COMPILER|\w*NVCC_EXECUTABLE)\}|(?:^|[\s/\"])nvcc\b"
_MAKES_PTX = r"cuda_compile_(?:ptx|cubin|fatbin)|cuda_wrap_srcs"
_PTX_PROPERTY = r"\bCUDA_(?:PTX|CUBIN|FATBIN|OPTIX)_COMPILATION\b"
_ASKS_FOR_LANGUAGE = r'\bCUDA"? IN_LIST \w*(?i:lang)|^FIND \w*(?i:lang)\w* "?CUDA\b'
_PKG_CONFIG_NAME = re.compile(r"cu(?:da|dart|blas|fft|rand|solver|sparse)\b")
_TOOLKIT_FILE = re.compile(
    r'EXISTS "?(?:/usr/local/cuda|\$(?:ENV)?\{CUDA\w*\}/\S*(?:cu\w*\.|nvcc)|\$ENV\{CUDA)'
)
_LINKS = ("target_link_libraries", "link_libraries", "find_library", "set", "list")
_PACKAGES = {
    "nccl": "Under USE_HIP, find the package rccl and link roc::rccl.",
    "thrust": "Under USE_HIP, find the package rocthrust and link roc::rocthrust.",
    "cub": "Under USE_HIP, find the package hipcub and link hip::hipcub.",
    "cccl": "Under USE_HIP, find the packages rocthrust and hipcub.",
}


@file_rule(CMAKE_FILES, model=CMakeFile, trigger=(*TRIGGER, "TensorRT", "NCCL", "Thrust"))
def cmake_obstacle(file: CMakeFile) -> Iterator[Finding]:
    tree = ported_tree(file)
    if not tree:
        for finding in _whole_build(file):
            is_optional = is_in_optional_package(file.project, file.path)
            yield finding._replace(blocking=finding.blocking and not is_optional)
        return
    for command in file.commands:
        if side_of(command) in (Side.BOTH, Side.HIP):
            found = list(_libraries(command))
            if message := _obstacle(file, command) or _unknown_command(tree, command):
                found.append((command.span, message))
            for where, message in found:
                blocking = _stops(file, command) and not is_optional_in_cmake(file, command, tree)
                yield file.manual(where, message, blocking=blocking)


def _stops(file: CMakeFile, command: Command) -> bool:
    """Whether the build stops here. It does not for a search whose result is optional."""
    if command.name in ("execute_process", "find_package") or command.name.startswith("pkg_"):
        return "REQUIRED" in command.values or "COMMAND_ERROR_IS_FATAL" in command.values
    if command.name.startswith("find_") and "REQUIRED" not in command.values:
        tests = file.fact(_tests).get(command.first, ())
        return not tests or any(version.is_error(c) for test in tests for c in file.block_of(test))
    if version.decides_more_than_flags(file, command):
        return version.may_stop_the_build(file, command)
    return True


def _tests(file: CMakeFile) -> dict[str, list[Command]]:
    """For each word, the `if` commands that have it."""
    tests: dict[str, list[Command]] = {}
    for command in (command for command in file.commands if command.name == "if"):
        for value in command.values:
            tests.setdefault(value, []).append(command)
    return tests


def _whole_build(file: CMakeFile) -> Iterator[Finding]:
    first = next(filter(asks_for_cuda, shared_commands(file)), None)
    if first is None or is_vendored_extra(file) or own_port(file.project, file.path):
        return
    tree = tree_of(file)
    if tree is None:
        message = "No CMakeLists.txt with a project() is above this file, so it gets no "
        message += "USE_HIP option. Run on the whole project, or add a project() and run again."
        yield file.manual(first.span, message, blocking=file.name.lower() == "cmakelists.txt")
    elif tree.is_an_extensions:
        message = "These sources belong to a PyTorch extension. On ROCm, build them with setup.py, "
        yield file.manual(first.span, message + "which runs PyTorch's hipify.", blocking=False)
    elif tree.uses_libtorch:
        yield file.manual(
            first.span,
            "These sources rely on PyTorch's hipify, which CMake does not run. Add that step and "
            "enable HIP here, or build with torch.utils.cpp_extension, which does both.",
        )
    else:
        yield file.manual(
            first.span,
            "--layout hip leaves this build on nvcc. Add targets for the .hip files, or use "
            "--layout single-source, which adds -DUSE_HIP=ON.",
        )


def _libraries(command: Command) -> Iterator[tuple[Span, str]]:
    if command.name not in _LINKS:
        return
    skipped = 0 if command.name == "link_libraries" else 1 + (command.name == "list")
    for argument, value in list(zip(command.arguments, command.values, strict=True))[skipped:]:
        name = re.fullmatch(
            r"(?:CUDA::|-l|.*/lib)?([a-z][\w-]*)(?:\.so|\.a)?|\$\{CUDA_(\w+)_LIBRARY\}", value
        )
        if name and (message := link_names.obstacle(name[1] or name[2])):
            yield argument.span, message


def _obstacle(file: CMakeFile, command: Command) -> str | None:
    if command.name == "find_package":
        return link_names.obstacle(command.first) or _package_advice(command.first)
    if re.fullmatch(_MAKES_PTX, command.name) or re.search(_PTX_PROPERTY, command.text):
        return (
            "AMD GPUs load neither PTX nor cubins. Under USE_HIP, make a code object with "
            "`hipcc --genco`."
        )
    runs = ("execute_process", "add_custom_command", "add_custom_target")
    if command.name in runs and re.search(_RUNS_NVCC, command.text):
        return "This runs nvcc, which ROCm lacks. Under USE_HIP, skip it or run the HIP compiler."
    if command.name in ("find_program", "find_path", "find_file") and any(
        name == "nvcc" or name in headers.EQUIVALENTS for name in command.values[1:]
    ):
        return "A ROCm machine does not have this file. Skip the search under USE_HIP."
    if command.name.startswith("pkg_") and any(map(_PKG_CONFIG_NAME.match, command.values[1:])):
        return "pkg-config has no CUDA on a ROCm machine. Under USE_HIP, name ROCm's libraries."
    if _requires_a_toolkit_file(file, command):
        return "A ROCm machine does not have this file. Skip the test under USE_HIP."
    if command.name in ("try_compile", "try_run") and re.search(r"\.cu\b", command.text):
        return "This compiles CUDA while configuring, which needs nvcc. Skip it under USE_HIP."
    if version.decides_more_than_flags(file, command) or version.may_stop_the_build(file, command):
        return (
            f"The HIP build reports CUDA {version.STAND_IN} to this test. Add USE_HIP to the "
            "test, on the side that HIP should take."
        )
    if re.search(_ASKS_FOR_LANGUAGE, command.text) and "USE_HIP" not in command.values:
        return "This test fails in the HIP build, which does not enable CUDA. Test for USE_HIP too."
    return None


def _requires_a_toolkit_file(file: CMakeFile, command: Command) -> bool:
    asks = command.name == "if" and _TOOLKIT_FILE.search(command.text)
    is_asked = bool(asks) and "USE_HIP" not in command.values
    return is_asked and any(map(version.is_error, file.block_of(command)))


def _unknown_command(tree: Tree, command: Command) -> str | None:
    if not lacks_stand_in(tree, command.name):
        return None
    return f"The HIP build cannot replace FindCUDA's {command.name}. Skip it under USE_HIP."


def _package_advice(package: str) -> str | None:
    advice = _PACKAGES.get(package.lower())
    return advice and f"{package} is NVIDIA's package. {advice}"
