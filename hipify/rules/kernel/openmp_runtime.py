"""hipcc compiles the host code of a `.cu` file with clang, which has its own OpenMP runtime.

```diff
main.cu:
! #include <omp.h>
```

nvcc passes that code to GCC. With hipcc, the header and the library are LLVM's, which some
installations lack, and without `-fopenmp` the pragmas are silently ignored. The finding does not
block, as ROCm ships both and the results stay right.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger="omp.h")
def openmp_runtime(source: CudaSource) -> Iterator[Finding]:
    headers = (include.header for include in source.cpp.includes if include.header.text == "omp.h")
    for header in source.live(headers) if source.is_cu else ():
        if source.branches.is_skipped_without(header.start, _is_openmp):
            continue
        yield source.manual(
            header,
            "hipcc needs LLVM's OpenMP (libomp-dev on Debian), and silently runs on one thread "
            "without -fopenmp. Pass that to compile and to link, and do not also link libgomp.",
            blocking=False,
        )


def _is_openmp(macro: str) -> bool:
    return macro == "_OPENMP"
