"""CUDA C++ in a Python string gets the same rules as a file, with the fixes inside the string.

```diff
ops.py:
  import cupy
  kernel = cupy.RawKernel(r'''
  extern "C" __global__ void first_lanes(int *out) {
-   if (threadIdx.x % warpSize == 0) out[threadIdx.x >> 5] = 1;
+   if (threadIdx.x % 32 == 0) out[threadIdx.x >> 5] = 1;
  }''', "first_lanes")
```

This covers `load_inline`, `torch.cuda._compile_kernel`, CuPy's and PyCUDA's kernels, and NVRTC.
A part that Python fills in counts as an unknown name, and a fix that would copy it is left out.
Code that is built in a way that cannot be followed is reported as not checked. `--ignore` of a
kernel rule applies inside strings too.
"""

from collections.abc import Iterator

from rocm_migrate.api import PYTHON_FILES, Finding, PythonSource, file_rule
from rocm_migrate.codemods.pytorch.blocking import as_far_as_it_runs
from rocm_migrate.codemods.pytorch.on_rocm import is_rocm_only, is_skipped
from rocm_migrate.hipify.analysis.python_kernels import (
    CODE_WORDS,
    PACKAGE_WORDS,
    compilations,
    has_code_elsewhere,
    kernel_strings,
    strings_into,
)
from rocm_migrate.hipify.output.run_time_code import findings_in


@file_rule(PYTHON_FILES, model=PythonSource, trigger=(*PACKAGE_WORDS, *CODE_WORDS))
def kernel_string(source: PythonSource) -> Iterator[Finding]:
    strings = source.fact(kernel_strings)
    for number, (literal, compiler) in enumerate(strings):
        node = literal.node
        if is_skipped(node, source) or is_rocm_only(node, source):
            continue
        found = list(findings_in(source, number, compiler))
        yield from (as_far_as_it_runs(finding, node, source) for finding in found)
        if not found:
            rest = " The parts that Python fills in were not checked." * literal.is_template
            start = source.span(node)[0]
            yield source.works((start, start), f"This CUDA C++ needs no change for ROCm.{rest}")
    for compilation in source.fact(compilations):
        call = compilation.call
        if any(strings_into(compilation, source)) or is_skipped(call, source):
            continue
        message = "The code that this compiles is put together at run time."
        if strings or has_code_elsewhere(source):
            yield source.works(call, f"{message} Only its strings and files were checked.")
        else:
            advice = "It was not checked: save it as a .cu file, and scan that."
            yield source.manual(call, f"{message} {advice}", blocking=False)
