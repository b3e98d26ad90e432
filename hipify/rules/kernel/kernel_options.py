"""Code that is compiled at run time gets options that only NVIDIA's compiler takes.

```diff
ops.py:
  import torch
  kernel = torch.cuda._compile_kernel(
      code,
      "scale",
-     compute_capability="90",
+     compute_capability=None if torch.version.hip else "90",
-     nvcc_options=["--use_fast_math", "-DN=4"],
+     nvcc_options=["-DN=4"] if torch.version.hip else ["--use_fast_math", "-DN=4"],
  )
```

PyTorch and CuPy pass these to hiprtc unchanged. Only a file that imports PyTorch gets a fix.
rocm_compat translates the options of PyCUDA and NVRTC by itself. A request for more than 64 KB of
shared memory is reported too.
"""

import ast
from collections.abc import Iterator, Sequence

from rocm_migrate.api import PYTHON_FILES, Category, Finding, Fix, PythonSource, file_rule
from rocm_migrate.codemods.pytorch.blocking import fails_on_amd
from rocm_migrate.codemods.pytorch.hip_test import on_rocm
from rocm_migrate.codemods.pytorch.on_rocm import is_skipped, origins_on_rocm
from rocm_migrate.hipify.analysis.python_kernels import PACKAGE_WORDS, argument, compilations
from rocm_migrate.hipify.build.extension.lists import ported
from rocm_migrate.hipify.catalog import flags
from rocm_migrate.languages.python.constants import number_of

_SHARED_MEMORY = 64 * 1024


@file_rule(PYTHON_FILES, model=PythonSource, trigger=PACKAGE_WORDS)
def kernel_options(source: PythonSource) -> Iterator[Finding]:
    seen: set[ast.AST] = set()
    for call, _, _, options in source.fact(compilations):
        for finding in ported(source, options, _translate, seen) if options else ():
            if finding.category is Category.WORKS or source.imports_module("torch"):
                yield finding
            else:
                advice = "Choose the options by `cupy.cuda.runtime.is_hip`."
                yield source.manual(finding.span, f"{finding.message} {advice}")
        is_torch = source.called(call) == "torch.cuda._compile_kernel"
        capability = argument(call, 2, "compute_capability") if is_torch else None
        for value in origins_on_rocm(capability, source, source.flow.inputs) if capability else ():
            if isinstance(value, ast.Constant) and str(value.value)[:1].isdigit():
                message = "This names an NVIDIA GPU, and hiprtc would be asked to compile for it."
                yield fails_on_amd(value, source, message, Fix(on_rocm(source, value, "None")))
    if source.fact(compilations):
        yield from _large_requests(source)


def _large_requests(source: PythonSource) -> Iterator[Finding]:
    for call in source.flow.calls_of("set_shared_memory_config"):
        size = number_of(call.args[0], source) if call.args else None
        if size and size > _SHARED_MEMORY and not is_skipped(call, source):
            message = f"This asks for {size // 1024} KB of shared memory, which fails on AMD GPUs"
            yield fails_on_amd(call, source, f"{message} before gfx950, which have 64 KB a block.")


def _translate(words: Sequence[str]) -> list[flags.Swap]:
    return flags.swaps(words, flags.Reading())
