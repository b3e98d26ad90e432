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

It is generated again, unless a person has edited it.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, Step, file_rule
from rocm_migrate.hipify.build.cmake.module import module_of
from rocm_migrate.hipify.build.cmake.switch import ported_tree, switch_in, switch_needs
from rocm_migrate.hipify.build.cmake.tree import MODULE
from rocm_migrate.languages.cmake import CMakeFile


@file_rule("CMakeLists.txt", model=CMakeFile, trigger=MODULE)
def cmake_module(file: CMakeFile) -> Iterator[Finding]:
    tree, include = ported_tree(file), switch_in(file)
    if not tree or not include or file.path != tree.top:
        return
    step = module_of(tree).step()
    if step is Step.DONE:
        return
    if not step.writes:
        yield file.manual(
            include.span,
            f"{tree.module} has been edited, so it is not generated again, but the CMake files use "
            "other parts of CUDA now. Move your edits to another file, delete it and run again.",
        )
    else:
        message = f"{tree.module} is {'out of date' if step is Step.UPDATE else 'missing'}."
        yield file.mechanical(include.span, message, Fix(needs=switch_needs(file, tree)))
