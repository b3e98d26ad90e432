"""`cuda_to_hip.cmake` is missing, or lacks something that the CMake files have started to use.

```diff
CMakeLists.txt:
  project(app LANGUAGES CXX)
  if(USE_HIP)
!   include("${CMAKE_CURRENT_LIST_DIR}/cuda_to_hip.cmake")
  else()
    enable_language(CUDA)
  endif()
cuda_to_hip.cmake:
+ enable_language(HIP)
```

It is made again, unless a person has edited it.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, file_rule, is_edited
from rocm_migrate.hipify.build.cmake.module import module_of
from rocm_migrate.hipify.build.cmake.switch import ported_tree, switch_in, switch_needs
from rocm_migrate.hipify.build.cmake.syntax import CMakeFile
from rocm_migrate.hipify.build.cmake.tree import MODULE


@file_rule("CMakeLists.txt", model=CMakeFile, trigger=MODULE)
def cmake_module(file: CMakeFile) -> Iterator[Finding]:
    tree, include = ported_tree(file), switch_in(file)
    if not tree or not include or file.path != tree.top:
        return
    present = file.project.read(tree.module) or b""
    wanted = file.project.fact(module_of, tree)
    if _source_hash(wanted) in present:
        return
    if present and is_edited(present):
        yield file.manual(
            include.span,
            f"{tree.module} has been edited, so it is not made again, and the CMake files use "
            "other parts of CUDA now. Move your edits to another file, delete it and run again.",
        )
    else:
        message = f"{tree.module} is {'out of date' if present else 'missing'}."
        yield file.mechanical(include.span, message, Fix(needs=switch_needs(file, tree)))


def _source_hash(module: bytes) -> bytes:
    return next(word for word in module.split() if word.startswith(b"source="))
