"""The project's own ROCm port does not cover a CUDA name or header, or a whole file.

```diff
CMakeLists.txt:
  project(solver CXX HIP)
  set_source_files_properties(solver.cu PROPERTIES LANGUAGE HIP)
solver.cu:
  #ifdef SOLVER_USE_HIP
  #include <hip/hip_runtime.h>
  #define cudaFree hipFree
  #endif
  void release(void *p) { cudaFree(p); }
! void wait() { cudaDeviceSynchronize(); }
```

A name or header that stops the port's build blocks. Sources that the port leaves out block nothing,
and are reported once for each folder.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from rocm_migrate.api import Finding, Project, paths
from rocm_migrate.hipify.analysis.own_code import (
    Standing,
    missing_includes,
    missing_names,
    standing,
)
from rocm_migrate.hipify.api import CudaSource, kernel_rule
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.names import table
from rocm_migrate.languages.cpp.files import is_translation_unit
from rocm_migrate.system.wording import counted


@kernel_rule()
def own_port_gap(source: CudaSource) -> Iterator[Finding]:
    if standing(source) is Standing.LEFT_OUT:
        alike = source.project.fact(_left_out)[source.folder]
        if alike[:1] == [source.path]:
            more = f" and {counted(len(alike) - 1, 'other')} in its folder" if alike[1:] else ""
            yield source.manual(
                source.cpp.after(0),
                f"The project's own ROCm build leaves out this file{more}, so that code runs only "
                "on NVIDIA GPUs. Port it if you need it on AMD GPUs.",
                blocking=False,
            )
    if standing(source) is not Standing.BUILT:
        return
    for include in missing_includes(source):
        name = include.header.text
        # For these the tool's own ports use a shim, and not HIP's header.
        is_small_float = re.fullmatch(r"cuda_fp[468]\.h", name)
        hip = name.replace("cuda_", "hip/hip_") if is_small_float else headers.equivalent(name)
        advice = f"Include <{hip}> instead in that build" if hip else headers.advice(name)
        yield source.manual(
            include.header, f"The project's own ROCm build stops at {name}. {advice}."
        )
    for use in missing_names(source):
        if hip := table().equivalents.get(use.text):
            yield source.manual(
                use,
                f"The project's own ROCm port does not define {use.text}, so its build stops "
                f"here. Add `#define {use.text} {hip}` to its other aliases.",
            )


def _left_out(project: Project) -> dict[str, list[str]]:
    by_folder = defaultdict(list)
    for path in sorted(filter(is_translation_unit, project.targets)):
        source = project.source(path, CudaSource)
        if source and standing(source) is Standing.LEFT_OUT:
            by_folder[paths.parent(path)].append(path)
    return by_folder
