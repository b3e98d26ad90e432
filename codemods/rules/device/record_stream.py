"""`x.record_stream(s)` works on ROCm, and raises for a tensor on the CPU.

```diff
train.py:
  import torch
- batch.record_stream(stream)
+ rocm_compat.record_stream(batch, stream)
```

On the CPU there is nothing to record. The fix is unsafe in the cases that `cuda-call` lists.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, python_rule
from rocm_migrate.codemods.pytorch.cuda_calls import may_be_scripted
from rocm_migrate.codemods.pytorch.portable import (
    is_helper_call,
    portable,
    wrap_receiver,
)
from rocm_migrate.codemods.pytorch.survey import loads_torch


@python_rule(ast.Call, trigger=".record_stream(")
def record_stream(call: ast.Call, source: PythonSource) -> Iterator[Finding]:
    if getattr(call.func, "attr", "") != "record_stream" or is_helper_call(call, source):
        return
    if loads_torch(source) and not may_be_scripted(call, source):
        edits = wrap_receiver(call, source, "record_stream")
        if edits:
            yield portable(call, source, "`record_stream`", edits)
