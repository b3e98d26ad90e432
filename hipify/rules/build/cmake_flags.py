"""CMake gives the compiler or the linker flags that only CUDA has.

```diff
CMakeLists.txt:
  project(app LANGUAGES CXX CUDA)
+ if(USE_HIP)
+   target_compile_options(app PRIVATE -O3)
+ else()
!   target_compile_options(app PRIVATE -O3 --use_fast_math)
+ endif()
```

The fix gives the HIP build the same command without those flags.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, file_rule
from rocm_migrate.hipify.build.cmake.options import Options
from rocm_migrate.hipify.build.cmake.port import branched, flags_branch
from rocm_migrate.hipify.build.cmake.switch import ported_tree
from rocm_migrate.hipify.build.cmake.tree import TRIGGER
from rocm_migrate.languages.cmake import CMAKE_FILES, CMakeFile


@file_rule(CMAKE_FILES, model=CMakeFile, trigger=(*TRIGGER, "_options", "-flto"))
def cmake_flags(file: CMakeFile) -> Iterator[Finding]:
    tree = ported_tree(file)
    if tree and tree.uses_cuda:
        options = file.project.fact(Options, tree)
        yield from branched(file, tree, lambda command: flags_branch(file, tree, options, command))
