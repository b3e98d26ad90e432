"""`setup.py` builds its GPU code only if `CUDA_HOME` is set, and on ROCm that is None.

```diff
setup.py:
  from torch.utils.cpp_extension import CUDAExtension
- from torch.utils.cpp_extension import CUDA_HOME
+ from torch.utils.cpp_extension import CUDA_HOME, ROCM_HOME
- if CUDA_HOME is not None:
+ if (CUDA_HOME or ROCM_HOME) is not None:
      modules = [CUDAExtension("ops", ["ops.cu"])]
```

Without the fix the package installs with its CPU code only, and says nothing. A test that only
guards a call of nvcc stays as it is.
"""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, PythonSource, file_rule
from rocm_migrate.codemods.pytorch.blocking import fails_to_build
from rocm_migrate.codemods.pytorch.on_rocm import CUDA_HOME, is_skipped_by_build
from rocm_migrate.codemods.pytorch.toolkit import (
    guards_probe,
    is_tested,
    names_shared_folder,
    or_rocm_home,
    uses_of,
)


@file_rule("setup.py", model=PythonSource, trigger="CUDA_HOME")
def extension_cuda_home(source: PythonSource) -> Iterator[Finding]:
    for use in uses_of(source, CUDA_HOME, source.tree):
        if not (is_tested(source, use) or names_shared_folder(source, use)):
            continue
        if _has_rocm_alternative(source, use) or is_skipped_by_build(use, source):
            yield source.works(use, "This already handles ROCm.")
        elif is_tested(source, use) and guards_probe(source, use):
            yield source.works(use, "This keeps the ROCm build from probing the CUDA toolkit.")
        else:
            message = "CUDA_HOME is None on ROCm, where ROCM_HOME takes its place."
            yield fails_to_build(use, source, message, Fix(or_rocm_home(source, use)))


def _has_rocm_alternative(source: PythonSource, use: ast.expr) -> bool:
    above = source.parent(use)
    around = [above, source.parent(above) if above else None]
    joined = (node for node in around if isinstance(node, ast.BoolOp | ast.IfExp))
    others = (ast.unparse(node) for node in joined)
    return any(re.search(r"(?i)(?<![a-z])(?:hip|rocm)(?![a-z])", text) for text in others)
