"""TensorRT runs only on NVIDIA GPUs.

```diff
serve.py:
- import tensorrt as trt
+ from rocm_compat import tensorrt as trt
```

The fix imports it through rocm_compat. On an NVIDIA machine that is still the real TensorRT.
Anywhere else it is the same API on MIGraphX or ONNX Runtime, so the rest of the program stays as it
is.

An import inside `try ... except ImportError` tests for a fast path, as does one in a module that
is only ever imported so. It goes to `rocm_compat.optional`, and still fails where there is no GPU.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, python_rule
from rocm_migrate.codemods.tensorrt.redirects import Import, redirect


@python_rule(ast.Import, ast.ImportFrom, trigger="tensorrt")
def tensorrt_import(statement: Import, source: PythonSource) -> Iterator[Finding]:
    return redirect(statement, source, "tensorrt")
