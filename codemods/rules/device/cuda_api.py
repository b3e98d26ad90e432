"""`torch.cuda.*` works on ROCm, and some of it raises on a machine without a GPU.

```diff
train.py:
  import torch
- torch.cuda.synchronize()
+ rocm_compat.synchronize()
- start = torch.cuda.Event(True)
+ start = rocm_compat.Event(True)
- with torch.cuda.device(0):
+ with rocm_compat.device_guard(0):
      step()
```

On a GPU each helper is PyTorch's own call. On the CPU it does nothing, or gives an honest answer:
events measure time by the clock. Calls that are harmless with no GPU, such as `empty_cache` and
`manual_seed`, and those with no CPU answer, such as `mem_get_info`, are left alone. The fix is
unsafe in the cases that `cuda-call` lists.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, python_rule
from rocm_migrate.codemods.pytorch.device_flow import use_of
from rocm_migrate.codemods.pytorch.device_text import TENSOR_TYPE, device_text
from rocm_migrate.codemods.pytorch.portable import advice, may_be_scripted, portable

_HELPER_HAS = frozenset(
    "Event Stream current_device current_stream default_stream device get_device_name ipc_collect "
    "nvtx reset_accumulated_memory_stats reset_max_memory_allocated reset_max_memory_cached "
    "reset_peak_memory_stats set_device stream synchronize".split()
)
_NO_CPU_ANSWER = frozenset(
    "CUDAGraph ExternalStream get_device_properties get_rng_state graph init mem_get_info "
    "make_graphed_callables memory_summary set_per_process_memory_fraction set_stream "
    "utilization".split()
)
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
    first = member.partition(".")[0]
    if not isinstance(above, ast.Call) or above.func is not node:
        yield source.works(node, f"{what} works on ROCm.")
    elif first in _HELPER_HAS and _has_stand_in(member, above, source):
        helper = "device_guard" if member == "device" else member
        edit = source.edit(node, f"{source.runtime.name}.{helper}")
        yield portable(above, source, what, [edit])
    elif first in _HELPER_HAS or first in _NO_CPU_ANSWER:
        yield advice(above, source, what, "Call it only if `torch.cuda.is_available()`.")
    else:
        yield source.works(above, f"{what} works on ROCm.")


def _has_stand_in(member: str, call: ast.Call, source: PythonSource) -> bool:
    if may_be_scripted(call, source) or ("." in member and not member.startswith("nvtx.")):
        return False
    if member == "device":
        return isinstance(source.parent(call), ast.withitem)
    if member == "current_device":  # on the CPU it gives a device, which is no number
        return _becomes_a_device(call, source)
    return True


def _becomes_a_device(call: ast.Call, source: PythonSource) -> bool:
    above = source.parent(call)
    if isinstance(above, ast.FormattedValue):
        above = source.parent(above)
    if isinstance(above, ast.Call):
        is_moved = getattr(above.func, "attr", "") == "cuda"
        if is_moved or (source.called(above) or "").startswith("torch.cuda."):
            return True
    return bool(device_text(above) or use_of(call, source))
