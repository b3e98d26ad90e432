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

from rocm_migrate.api import Edit, Finding, Fix, PythonSource, file_rule
from rocm_migrate.codemods.pytorch.on_rocm import CUDA_HOME
from rocm_migrate.hipify.build.extension.platform import is_skipped_on_rocm
from rocm_migrate.hipify.build.extension.toolkit import (
    guards_probe,
    is_tested,
    names_shared_folder,
    uses_of,
)


@file_rule("setup.py", model=PythonSource, trigger="CUDA_HOME")
def extension_cuda_home(source: PythonSource) -> Iterator[Finding]:
    for use in uses_of(source, CUDA_HOME, source.tree):
        if not (is_tested(source, use) or names_shared_folder(source, use)):
            continue
        if _has_rocm_alternative(source, use) or is_skipped_on_rocm(source, use):
            yield source.works(use, "ROCm is provided for here.")
        elif is_tested(source, use) and guards_probe(source, use):
            yield source.works(use, "This keeps the ROCm build from probing the CUDA toolkit.")
        else:
            message = "CUDA_HOME is None on ROCm, where ROCM_HOME takes its place."
            yield source.mechanical(use, message, Fix(_edits(source, use)))


def _has_rocm_alternative(source: PythonSource, use: ast.expr) -> bool:
    above = source.parent(use)
    around = [above, source.parent(above) if above else None]
    joined = (node for node in around if isinstance(node, ast.BoolOp | ast.IfExp))
    others = (ast.unparse(node) for node in joined)
    return any(re.search(r"(?i)(?<![a-z])(?:hip|rocm)(?![a-z])", text) for text in others)


def _edits(source: PythonSource, use: ast.expr) -> list[Edit]:
    start, end = source.span(use)
    rocm = f"{source.text(use.value)}.ROCM_HOME" if isinstance(use, ast.Attribute) else "ROCM_HOME"
    if isinstance(source.parent(use), ast.If | ast.Assert | ast.Call):
        edits = [source.insert(end, f" or {rocm}")]
    else:
        edits = [source.insert(start, "("), source.insert(end, f" or {rocm})")]
    if isinstance(use, ast.Name) and not source.names.bindings("ROCM_HOME", use):
        statements = (item.statement for item in source.names.imports if item.target == CUDA_HOME)
        aliases = (a for each in statements for a in each.names if a.name == "CUDA_HOME")
        edits += (_import_beside(source, alias) for alias in aliases)
    return edits


def _import_beside(source: PythonSource, alias: ast.alias) -> Edit:
    start, end = source.span(alias)
    line = source.text(source.line_span(source.line_at(start)))
    is_alone = line.strip().rstrip(",") == source.text(alias)
    gap = "\n" + source.indent_at(start) if is_alone and "," in line else " "
    return source.insert(end, f",{gap}ROCM_HOME")
