"""Code that works on ROCm, and needs manual changes to run without a GPU.

```diff
train.py:
  import torch.distributed as dist
! dist.init_process_group("nccl")  # ROCm keeps this name for RCCL; the CPU needs "gloo"
! assert x.is_cuda                 # true on ROCm; it often guards a custom kernel
! y = y.to(x.get_device())         # is -1 on the CPU; x.device works everywhere
```

Nothing is rewritten, and none of this blocks a port.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, python_rule
from rocm_migrate.codemods.pytorch.gpu_only import starts_nccl
from rocm_migrate.codemods.pytorch.portable import advice


@python_rule(
    ast.Call,
    ast.Attribute,
    trigger=("nccl", "is_cuda", "get_device()"),
    narrow=r"""(group\(|backend=|^\s*)["']nccl|assert .*\.is_cuda|\.to\(\w+\.get_device\(\)""",
)
def needs_gpu(node: ast.Call | ast.Attribute, source: PythonSource) -> Iterator[Finding]:
    if isinstance(node, ast.Attribute):
        if node.attr == "is_cuda" and isinstance(source.syntax.statement_of(node), ast.Assert):
            yield source.works(node, "`is_cuda` is true of a tensor on a ROCm GPU too.")
    elif starts_nccl(node):
        what_to_do = 'On the CPU and on Windows, use "gloo" and no `device_ids`.'
        yield advice(node, source, 'The "nccl" back end', what_to_do)
    elif _method(node) == "get_device" and not node.args and _method(source.parent(node)) == "to":
        yield advice(node, source, "`.to(x.get_device())`", "Use `x.device`.")


def _method(node: ast.AST | None) -> str:
    return getattr(node.func, "attr", "") if isinstance(node, ast.Call) else ""
