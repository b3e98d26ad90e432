"""PyCUDA needs the NVIDIA driver.

```diff
serve.py:
- import pycuda.driver as cuda
+ from rocm_compat.pycuda import driver as cuda
```

The fix imports it through rocm_compat. On an NVIDIA machine that is still PyCUDA. Anywhere else its
memory, copies, streams and events are on the HIP runtime, or on the host. On an AMD GPU, its
kernels and arrays run too. `tensorrt-unsupported` reports what is missing.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, python_rule
from rocm_migrate.codemods.tensorrt.redirects import Import, redirect


@python_rule(ast.Import, ast.ImportFrom, trigger="pycuda")
def pycuda_import(statement: Import, source: PythonSource) -> Iterator[Finding]:
    return redirect(statement, source, "pycuda")
