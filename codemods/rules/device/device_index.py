"""PyTorch reads a bare number as a GPU index. That works on ROCm, and fails without a GPU.

```diff
train.py:
  import torch
- model.to(0)
+ model.to(rocm_compat.device(0))
- x = torch.zeros(3, device=0)
+ x = torch.zeros(3, device=rocm_compat.device(0))
```

Only the literal 0, and `.to(1)`, are looked for. Other libraries' `device=0` is left alone. The fix
is unsafe in the cases that `cuda-call` lists.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, python_rule
from rocm_migrate.codemods.pytorch.device_flow import Use, use_of
from rocm_migrate.codemods.pytorch.portable import portable
from rocm_migrate.codemods.pytorch.survey import loads_torch


@python_rule(
    ast.Constant,
    trigger=(".to(0", ".to(1", "device=0"),
    narrow=r"^(?!\s*(>>>|\.\.\.|#)).*(\.to\([01][,)]|torch\..*\bdevice=0\b)",
)
def device_index(number: ast.Constant, source: PythonSource) -> Iterator[Finding]:
    if type(number.value) is int and use_of(number, source) is Use.DEVICE and loads_torch(source):
        edit = source.edit(number, f"{source.runtime.name}.device({number.value})")
        yield portable(number, source, "A GPU index", [edit])
