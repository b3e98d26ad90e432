"""`torch.cuda.FloatTensor` and similar types work on ROCm, and raise on a machine without a GPU.

```diff
train.py:
  import torch
- noise = torch.cuda.FloatTensor(n, 1)
+ noise = rocm_compat.FloatTensor(n, 1)
- labels = x.type("torch.cuda.LongTensor")
+ labels = x.type(rocm_compat.LongTensor)
```

The helper gives PyTorch's own CUDA class on a GPU, and its CPU class otherwise. `torch.tensor`
cannot replace them, since `FloatTensor(3)` is a size. Annotations and `isinstance` checks are
left alone. The fix is unsafe in the cases that `cuda-device` lists.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, Variable, python_rule
from rocm_migrate.codemods.pytorch.device_flow import last_name
from rocm_migrate.codemods.pytorch.device_text import TENSOR_TYPE
from rocm_migrate.codemods.pytorch.portable import portable

_TAKES_A_TYPE = ("type", "set_default_tensor_type")


@python_rule(
    ast.Attribute, ast.Name, ast.Constant, trigger="cuda", narrow=r"Tensor|import|^\s*cuda"
)
def cuda_tensor_type(node: ast.expr, source: PythonSource) -> Iterator[Finding]:
    is_text = isinstance(node, ast.Constant)
    name = node.value if isinstance(node, ast.Constant) else source.qualified(node)
    found = TENSOR_TYPE.fullmatch(name) if isinstance(name, str) else None
    if not found or isinstance(getattr(node, "ctx", None), ast.Store):
        return
    what = f"`{found[0]}`"
    above = source.parent(node)
    is_used_now = _is_converted_to(node, source) or getattr(above, "func", None) is node
    if is_used_now or _is_kept_to_use(node, is_text, source):
        edit = source.edit(node, f"{source.runtime.name}.{found[1]}")
        yield portable(node, source, what, [edit], touches_gpu=is_used_now)
    elif not is_text:
        yield source.works(node, f"{what} is the type of a tensor on a ROCm GPU too.")


def _is_converted_to(node: ast.expr, source: PythonSource) -> bool:
    above = source.parent(node)
    call = source.parent(above) if isinstance(above, ast.keyword) else above
    if not isinstance(call, ast.Call) or call.func is node:
        return False
    return last_name(call) in _TAKES_A_TYPE


def _is_kept_to_use(node: ast.expr, is_text: bool, source: PythonSource) -> bool:
    while isinstance(above := source.parent(node), ast.IfExp) and node is not above.test:
        node = above
    holder = source.flow.holder(node)
    variable = source.names.variable(holder) if holder else None
    if not source.fact(_class_can_stand_in, variable, is_text):
        return False
    return holder is not None or isinstance(above, ast.keyword | ast.Return)


def _class_can_stand_in(source: PythonSource, variable: Variable | None, is_text: bool) -> bool:
    reads = source.names.reads(variable)
    if is_text:  # a class can replace its name only in a conversion
        return bool(reads) and all(_is_converted_to(read, source) for read in reads)
    return not any(source.called(source.parent(read)) == "isinstance" for read in reads)
