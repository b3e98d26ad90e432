"""An extension's kernel relies on signed integers to wrap, which hipcc does not promise.

```diff
setup.py:
  import os
  from torch.utils.cpp_extension import CUDAExtension
+ os.environ.setdefault("HIPCC_COMPILE_FLAGS_APPEND", "-fwrapv")  # integers wrap, as with nvcc
! CUDAExtension("ops", ["ops.cu"])
ops.cu:
  __device__ int hash(int x) { return x * 73856093; }
```

The rule looks for a product with a large odd `int` constant, as in a hash or a random number
generator. The fix sets an environment variable that only hipcc reads, so the NVIDIA build does not
change.
"""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import PYTHON_FILES, Finding, Fix, PythonSource, Trigger, file_rule, paths
from rocm_migrate.hipify.analysis.layouts import Layout
from rocm_migrate.hipify.analysis.own_port import own_port
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.languages.python.syntax import first_line

_BUILDERS = ("CUDAExtension", "load")
_SETTING = (
    'os.environ.setdefault("HIPCC_COMPILE_FLAGS_APPEND", "-fwrapv")  # integers wrap, as with nvcc'
)
_CONSTANT = r"(?<![\w.])(?:[1-9]\d{4,8}[13579]|0[xX][0-9a-fA-F]{4,7}[13579bdfBDF])(?![\w.])"
_PRODUCT = rf"\*=?\s*{_CONSTANT}|{_CONSTANT}\s*\*"
_WRAPS_OR_IS_WIDE = re.compile(r"unsigned|uint|size_t|long|int64|float|double")


@file_rule(PYTHON_FILES, model=PythonSource, trigger="cpp_extension")
def extension_overflow(source: PythonSource) -> Iterator[Finding]:
    if b"-fwrapv" in source.code or not (product := _signed_product(source)):
        return
    calls = source.nodes(ast.Call, Trigger.of(_BUILDERS))
    builds = [f"torch.utils.cpp_extension.{name}" for name in _BUILDERS]
    call = next((call for call in calls if source.called(call) in builds), None)
    if call is None or own_port(source.project, source.path):
        return
    # Before the first statement after the imports, which may already start a build.
    body = source.tree.body
    is_import = [isinstance(statement, ast.Import | ast.ImportFrom) for statement in body]
    at = is_import.index(False, is_import.index(True) if any(is_import) else 0)
    has_os = any(ast.unparse(statement) == "import os" for statement in body[:at])
    start = source.line_span(body[at - 1].end_lineno or 0)[1] if at else None
    lines = "import os\n" * (not has_os) + _SETTING
    if start is None:
        edit = source.insert(source.line_span(first_line(body[0]))[0], f"{lines}\n")
    else:
        edit = source.insert(start, f"\n{lines}")
    yield source.mechanical(
        call.func,
        f"{product} multiplies by a large constant. If that overflows a signed integer, hipcc's "
        "optimiser may change the result. -fwrapv makes it wrap.",
        Fix([edit]),
    )


def _signed_product(script: PythonSource) -> str | None:
    """The file and line of the first such product in the extension's kernels."""
    project = script.project
    for path in project.glob("*.cu", "*.cuh"):
        is_near = paths.is_within(path, script.folder)
        if is_near and re.search(_PRODUCT.encode(), project.read(path) or b""):
            file = project.source(path, CudaSource)
            if file and file.layout is Layout.TORCH_EXTENSION and (line := _first_product(file)):
                return f"{path}:{line}"
    return None


def _first_product(file: CudaSource) -> int | None:
    cpp = file.cpp
    for product in file.search(_PRODUCT):
        is_first = not product.text.startswith("*")
        factor = cpp.after(product.end) if is_first else cpp.before(product.start)
        declaration = file.declaration_of(factor)
        fits_an_int = int(product.text.strip("*= \t\r\n"), 0) < 2**31
        if fits_an_int and not (declaration and _WRAPS_OR_IS_WIDE.search(declaration.type)):
            return file.line_at(product.start)
    return None
