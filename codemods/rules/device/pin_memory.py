"""`x.pin_memory()` works on ROCm, and raises on a machine without a GPU.

```diff
train.py:
  import torch
- batch = batch.pin_memory()
+ batch = rocm_compat.pin_memory(batch)
```

On the CPU the tensor is returned unchanged. `DataLoader(pin_memory=True)` only warns there, and is
left alone. The fix is unsafe in the cases that `cuda-call` lists.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, python_rule
from rocm_migrate.codemods.pytorch.cuda_calls import creates_pinned, may_be_scripted
from rocm_migrate.codemods.pytorch.portable import (
    advice,
    is_helper_call,
    portable,
    wrap_receiver,
)
from rocm_migrate.codemods.pytorch.survey import loads_torch

_WHAT = "Pinned memory"


@python_rule(
    ast.Call, trigger="pin_memory", narrow=r"\.pin_memory\(|torch\.[a-z_]+\(.*pin_memory=T"
)
def pin_memory(call: ast.Call, source: PythonSource) -> Iterator[Finding]:
    name = source.called(call) or ""
    is_function = name.startswith("torch.") or is_helper_call(call, source)
    if getattr(call.func, "attr", "") == "pin_memory" and not is_function:
        function = source.syntax.function_of(call)
        if function and function.name == "pin_memory":
            return  # a DataLoader calls this method only when there is a GPU
        edits = None if may_be_scripted(call, source) else wrap_receiver(call, source, "pin_memory")
        if edits and loads_torch(source):
            yield portable(call, source, _WHAT, edits)
    elif creates_pinned(call, source):
        yield advice(call, source, _WHAT, "Pass `pin_memory=torch.cuda.is_available()`.")
