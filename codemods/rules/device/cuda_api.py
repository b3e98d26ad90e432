"""`torch.cuda.*` works on ROCm, and some of it raises on a machine without a GPU.

```diff
train.py:
- import torch
- torch.cuda.synchronize()
+ rocm_compat.synchronize()
- start = torch.cuda.Event(True)
+ start = rocm_compat.Event(True)
- with torch.cuda.device(0):
+ with rocm_compat.device_guard(0):
      step()
```

On a GPU each helper is PyTorch's own call. On the CPU it does nothing, or does the same job there:
events measure wall-clock time. Calls that are harmless with no GPU, such as `empty_cache` and
`manual_seed`, and those with no CPU equivalent, such as `mem_get_info`, are left alone. The fix is
unsafe in the cases that `cuda-call` lists.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, python_rule
from rocm_migrate.codemods.pytorch.cuda_calls import has_stand_in, raises_without_gpu
from rocm_migrate.codemods.pytorch.device_text import TENSOR_TYPE
from rocm_migrate.codemods.pytorch.portable import advice, portable

_REPORTED_ELSEWHERE = ("get_device_capability",)


@python_rule(ast.Attribute, ast.Name, trigger="cuda", narrow=r"\bcuda\s*\.\w|import|^\s*cuda\b")
def cuda_api(node: ast.Attribute | ast.Name, source: PythonSource) -> Iterator[Finding]:
    above = source.parent(node)
    if isinstance(above, ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return
    name = source.qualified(node) or ""
    member = name.removeprefix("torch.cuda.")
    if member == name or TENSOR_TYPE.fullmatch(name) or member in _REPORTED_ELSEWHERE:
        return
    what = f"`{name}`"
    if not isinstance(above, ast.Call) or above.func is not node:
        yield source.works(node, f"{what} works on ROCm.")
    elif has_stand_in(member, above, source):
        helper = "device_guard" if member == "device" else member
        edit = source.edit(node, f"{source.runtime.name}.{helper}")
        yield portable(above, source, what, [edit])
    elif raises_without_gpu(member):
        yield advice(above, source, what, "Call it only if `torch.cuda.is_available()`.")
    else:
        yield source.works(above, f"{what} works on ROCm.")
