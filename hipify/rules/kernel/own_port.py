"""The project supports ROCm by itself, so its GPU code is left as it is.

```diff
CMakeLists.txt:
  project(solver CXX)
  option(SOLVER_HIP "Build for AMD GPUs" OFF)
  if(SOLVER_HIP)
!   enable_language(HIP)
  endif()
```

The tool recognises a HIP build in CMake, Make, Meson, Bazel and `setup.py`, a hipify step, a HIP
folder beside a CUDA folder, and a header that defines CUDA's names for hipcc. Such code gets no
alias header, no shim and no second switch. The rule `own-port-gap` lists what the port has missed.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Source, file_rule
from rocm_migrate.hipify.analysis import own_port as ports
from rocm_migrate.hipify.analysis.layouts import BUILD_FILES
from rocm_migrate.hipify.analysis.own_code import alias_headers
from rocm_migrate.languages.cpp.files import SOURCES


@file_rule((*BUILD_FILES, *ports.OTHER_BUILDS, "*.sh", "*.hip", *SOURCES), trigger=("hip", "HIP"))
def own_port(source: Source) -> Iterator[Finding]:
    if port := ports.own_port(source.project, source.path):
        first = min(port.evidence, key=lambda each: (each.path.endswith(".sh"), len(each.path)))
        if first.path == source.path:
            how = "translates the sources with hipify" if port.translates else "compiles with HIP"
            yield source.own_port(first.span, f"The project's own build {how}.")
    elif source.path in (header.path for header in alias_headers(source.project)):
        start = source.code.index(b"hip/hip_run")
        yield source.own_port((start, start), "This header defines CUDA's names for hipcc.")
