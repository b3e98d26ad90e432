"""Which of PyTorch's CUDA calls the helper can replace, and which cannot work on the CPU."""

import ast

from rocm_migrate.api import PythonSource
from rocm_migrate.codemods.pytorch.device_flow import use_of
from rocm_migrate.codemods.pytorch.device_text import device_text

_HELPER_HAS = frozenset(
    "Event Stream current_device current_stream default_stream device get_device_name ipc_collect "
    "nvtx reset_accumulated_memory_stats reset_max_memory_allocated reset_max_memory_cached "
    "reset_peak_memory_stats set_device stream synchronize".split()
)
_NO_CPU_ANSWER = frozenset(
    "CUDAGraph ExternalStream get_device_capability get_device_properties get_rng_state graph init "
    "mem_get_info make_graphed_callables memory_summary set_per_process_memory_fraction set_stream "
    "utilization".split()
)


def raises_without_gpu(member: str) -> bool:
    """`member` is a name in `torch.cuda`."""
    first = member.partition(".")[0]
    return first in _HELPER_HAS or first in _NO_CPU_ANSWER


def has_stand_in(member: str, call: ast.Call, source: PythonSource) -> bool:
    if member not in _HELPER_HAS and not member.startswith("nvtx."):
        return False
    if may_be_scripted(call, source):
        return False
    if member == "device":
        return isinstance(source.parent(call), ast.withitem)
    if member == "current_device":  # on the CPU it gives a device, which is not a number
        return _becomes_a_device(call, source)
    return True


def fails_without_gpu(call: ast.Call, source: PythonSource) -> str | None:
    """The name to show for the call, if it raises on the CPU and no rule has a fix for it."""
    name = source.called(call) or ""
    member = name.removeprefix("torch.cuda.")
    if member != name and raises_without_gpu(member) and not has_stand_in(member, call, source):
        return name
    return "pin_memory=True" if creates_pinned(call, source) else None


def creates_pinned(call: ast.Call, source: PythonSource) -> bool:
    """Matches `torch.ones(1, pin_memory=True)`. A `DataLoader` only warns without a GPU."""
    flags = (keyword.value for keyword in call.keywords if keyword.arg == "pin_memory")
    if not any(getattr(flag, "value", None) is True for flag in flags):
        return False
    name = source.called(call) or ""
    return name.startswith("torch.") and name.count(".") == 1


def _becomes_a_device(call: ast.Call, source: PythonSource) -> bool:
    above = source.parent(call)
    if isinstance(above, ast.FormattedValue):
        above = source.parent(above)
    if isinstance(above, ast.Call):
        is_moved = getattr(above.func, "attr", "") == "cuda"
        if is_moved or (source.called(above) or "").startswith("torch.cuda."):
            return True
    return bool(device_text(above) or use_of(call, source))


def may_be_scripted(node: ast.AST, source: PythonSource) -> bool:
    """TorchScript compiles PyTorch's own calls, but of the helper's only `device()`."""
    function = source.syntax.function_of(node)
    if function is None or b"jit" not in source.code:
        return False
    owners = (function, source.parent(function))
    marks = [mark for owner in owners for mark in getattr(owner, "decorator_list", ())]
    if any((source.qualified(mark) or "").startswith("torch.jit.script") for mark in marks):
        return True
    uses = (source.parent(use) for use in source.names.mentions(function.name))
    is_passed = any(source.called(use) == "torch.jit.script" for use in uses)
    return is_passed or (function.name == "forward" and b"jit.script" in source.code)
