"""cuda-python needs the NVIDIA driver.

```diff
serve.py:
- from cuda import cudart
+ from rocm_compat.cuda import cudart
```

The fix imports it through rocm_compat. On an NVIDIA machine that is still cuda-python. Anywhere
else its memory, copies, streams and events are on the HIP runtime, or on the host. On an AMD GPU,
NVRTC and its kernels run too. `tensorrt-unsupported` reports what is missing.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, python_rule
from rocm_migrate.codemods.tensorrt.redirects import Import, redirect


@python_rule(ast.Import, ast.ImportFrom, trigger="cuda", narrow=r"(?:from|import|,)\s+cuda\b")
def cuda_python_import(statement: Import, source: PythonSource) -> Iterator[Finding]:
    return redirect(statement, source, "cuda")
