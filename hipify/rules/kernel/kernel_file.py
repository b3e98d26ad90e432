"""A `.cu` file that Python reads and compiles at run time is ported in place.

```diff
$ rocm-migrate apply --layout auto
ops.py:
  import cupy
  module = cupy.RawModule(code=open("lanes.cu").read())
lanes.cu:
  extern "C" __global__ void first_lanes(int *out) {
-   if (threadIdx.x % warpSize == 0) out[threadIdx.x >> 5] = 1;
+   if (threadIdx.x % 32 == 0) out[threadIdx.x >> 5] = 1;
  }
```

The program would never read a `.hip` file beside it. So the fixes go into the file itself, as
the rule `kernel-string` puts them into a string. This applies only if no build file compiles it.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Source, file_rule
from rocm_migrate.hipify.analysis.python_kernels import files_read_at_run_time
from rocm_migrate.hipify.output.run_time_code import findings_in
from rocm_migrate.languages.cpp.files import SOURCES


@file_rule(SOURCES)
def kernel_file(source: Source) -> Iterator[Finding]:
    if compiler := source.project.fact(files_read_at_run_time).get(source.path):
        found = list(findings_in(source, None, compiler))
        message = "Python compiles this file at run time, and it needs no change for ROCm."
        yield from found or [source.works(source.line_span(1), message)]
