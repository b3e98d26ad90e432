"""CMake is told to enable the CUDA language, so configuring needs nvcc.

```diff
CMakeLists.txt:
- project(app LANGUAGES CXX CUDA)
+ project(app LANGUAGES CXX)
+ option(USE_HIP "Build for AMD GPUs with HIP" OFF)
+ if(USE_HIP)
+   include("${CMAKE_CURRENT_LIST_DIR}/cuda_to_hip.cmake")
+ else()
+   enable_language(CUDA)
+ endif()
```

The fix adds the option `USE_HIP`, and the file `cuda_to_hip.cmake`. That file enables HIP and gives
it the `.cu` files of every target, with the target's C++ standard and separable compilation.
"""

from collections.abc import Iterator
from dataclasses import replace

from rocm_migrate.api import Finding, Fix, file_rule
from rocm_migrate.hipify.build.cmake.port import HipBranch, branched, written
from rocm_migrate.hipify.build.cmake.switch import Switch, ported_tree, switch_needs
from rocm_migrate.hipify.build.cmake.tree import Tree, assignment
from rocm_migrate.hipify.build.sides import Side, side_of
from rocm_migrate.languages.cmake import CMAKE_FILES, CMakeFile, Command, unquoted

_MESSAGE = "The CUDA language needs nvcc; -DUSE_HIP=ON enables HIP instead."
_LANGUAGES = ("C", "CXX", "Fortran", "ASM", "ASM_NASM", "OBJC", "OBJCXX", "ISPC", "CSharp")


@file_rule(CMAKE_FILES, model=CMakeFile, trigger="CUDA")
def cmake_language(file: CMakeFile) -> Iterator[Finding]:
    tree = ported_tree(file)
    if not tree:
        return
    for command in file.commands:
        if (
            command.name == "project"
            and side_of(command) is Side.BOTH
            and "CUDA" in command.values[1:]
        ):
            yield _project(file, tree, command)
    yield from branched(file, tree, lambda command: _branch(file, tree, command))


def _project(file: CMakeFile, tree: Tree, command: Command) -> Finding:
    at = command.values.index("CUDA", 1)
    before, cuda = command.arguments[at - 1 : at + 1]
    if not any(value in _LANGUAGES for value in command.values[1:]):
        edit = file.edit(cuda.span, "NONE")
    elif "#" in file.chars[before.end : cuda.start]:
        edit = file.edit(cuda.span, "")
    else:
        edit = file.edit((before.end, cuda.end), "")
    needs = [
        replace(need, enables_cuda_after=command.start)
        if isinstance(need, Switch) and need.path == file.path
        else need
        for need in switch_needs(file, tree)
    ]
    return file.mechanical(command.span, _MESSAGE, Fix([edit], needs))


def _branch(file: CMakeFile, tree: Tree, command: Command) -> HipBranch | None:
    if not any("CUDA" in value.split(";") for value in command.values):
        return None
    texts = [argument.text for argument in command.arguments]
    if command.name in ("enable_language", "check_language"):
        others = [text for text in texts if unquoted(text) not in ("CUDA", "OPTIONAL")]
        return HipBranch(written(file, command, others) if others else None, _MESSAGE)
    variable, _ = assignment(command) or ("", None)
    enabling = (c for c in tree.commands if c.name in ("project", "enable_language"))
    if variable and any(f"${{{variable}}}" in c.values[c.name == "project" :] for c in enabling):
        texts = [text if text == variable else text.replace("CUDA", "CXX") for text in texts]
        return HipBranch(written(file, command, texts), _MESSAGE)
    return None
