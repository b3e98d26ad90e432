"""CMake looks for the CUDA toolkit, or for one of its libraries.

```diff
CMakeLists.txt:
  project(app LANGUAGES CXX CUDA)
+ if(NOT USE_HIP)
!   find_package(CUDAToolkit REQUIRED)
+ endif()
```

Under HIP, `cuda_to_hip.cmake` defines the `CUDA::` targets, the `CUDA_` variables and the commands
of FindCUDA that the project uses, so the lines that use them stay as they are.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, file_rule
from rocm_migrate.hipify.build.cmake.module import linked_as
from rocm_migrate.hipify.build.cmake.port import HipBranch, branched, written
from rocm_migrate.hipify.build.cmake.switch import ported_tree
from rocm_migrate.hipify.build.cmake.tree import TRIGGER
from rocm_migrate.hipify.catalog import link_names
from rocm_migrate.hipify.catalog.flags import is_in_toolkit
from rocm_migrate.languages.cmake import CMAKE_FILES, CMakeFile, Command

_FOLDER_COMMANDS = r"(?:target_)?(?:include|link)_directories"
_KEYWORDS = ("SYSTEM", "BEFORE", "AFTER", "PUBLIC", "PRIVATE", "INTERFACE")


@file_rule(CMAKE_FILES, model=CMakeFile, trigger=TRIGGER)
def cmake_package(file: CMakeFile) -> Iterator[Finding]:
    if tree := ported_tree(file):
        yield from branched(file, tree, lambda command: _branch(file, command))


def _branch(file: CMakeFile, command: Command) -> HipBranch | None:
    is_package = command.name == "find_package" and command.first in ("CUDA", "CUDAToolkit")
    if is_package or (
        command.name == "include" and re.match(r"FindCUDA\b|FindCUDAT", command.first)
    ):
        return HipBranch(None, "This needs the CUDA toolkit; -DUSE_HIP=ON finds ROCm's libraries.")
    if command.name == "find_library":
        names = command.values[1:3] if "NAMES" in command.values else command.values[1:2]
        if library := next(filter(None, map(link_names.equivalent, names)), None):
            line = written(file, command, [command.first, linked_as(library)], name="set")
            return HipBranch(
                line, f"This finds a CUDA library, whose ROCm equivalent is {library.name}."
            )
    if re.fullmatch(_FOLDER_COMMANDS, command.name):
        texts = [argument.text for argument in command.arguments]
        kept = [text for text in texts if "${" in text or not is_in_toolkit(text)]
        folders = [
            text for text in kept[command.name.startswith("target") :] if text not in _KEYWORDS
        ]
        if kept != texts:
            shorter = written(file, command, kept) if folders else None
            return HipBranch(shorter, "CUDA's own folders would hide ROCm's Thrust and CUB.")
    return None
