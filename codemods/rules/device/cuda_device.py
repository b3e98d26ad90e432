"""A hardcoded `"cuda"` device works on ROCm, and fails on a machine without a GPU.

```diff
train.py:
  import torch
- device = torch.device("cuda", rank)
+ device = rocm_compat.device(rank)
- state = torch.load(file, map_location="cuda:0")
+ state = torch.load(file, map_location=rocm_compat.device(0))
- DEVICE = f"cuda:{rank}"
+ DEVICE = rocm_compat.device_name(rank)
```

A string that is kept or handed to another library stays a string. Comparisons, keys, `choices`,
`autocast("cuda")` and code with a CPU fallback of its own are left alone.

The fix is unsafe in the cases that `cuda-call` lists; where it would look for a GPU before the
program sets `CUDA_VISIBLE_DEVICES`; and where the name also reaches `autocast`, which computes in
bfloat16 when it is told "cpu".
"""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import Edit, Finding, PythonSource, Variable, python_rule
from rocm_migrate.codemods.pytorch.cpu_fallback import has_fallback
from rocm_migrate.codemods.pytorch.device_flow import Use, use_of
from rocm_migrate.codemods.pytorch.device_text import DeviceText, device_text
from rocm_migrate.codemods.pytorch.other_libraries import goes_to_nvidia_library
from rocm_migrate.codemods.pytorch.portable import advice, portable
from rocm_migrate.codemods.pytorch.receivers import OTHER_LIBRARIES
from rocm_migrate.codemods.pytorch.survey import loads_torch, serves_torch_code

_WHAT = "A hardcoded CUDA device"


@python_rule(
    ast.Constant,
    ast.JoinedStr,
    ast.BinOp,
    ast.Call,
    trigger="cuda",
    narrow=r"""(?<![=!]= )(?<!autocast\()(?<!_type=)["']cuda[:"'](?! in )""",
    docstrings=False,
)
def cuda_device(node: ast.expr, source: PythonSource) -> Iterator[Finding]:
    text = _constructed(node, source)
    if text:
        use = Use.DEVICE if use_of(node, source) is Use.DEVICE else Use.SETTING
        helper = "device"
        if _is_only_compared(node, source):
            yield source.works(node, "This comparison with a CUDA device works on ROCm too.")
            return
    elif (text := device_text(node)) and not _is_part_of_more(node, source):
        found = use_of(node, source)
        if found is None or (not loads_torch(source) and source.imports_module(*OTHER_LIBRARIES)):
            return
        use, helper = found, "device" if found is Use.DEVICE else "device_name"
    else:
        return

    if goes_to_nvidia_library(node, source):
        return  # nvidia-only-device reports the call
    if has_fallback(node, source):
        yield source.works(node, f"{_WHAT} works on ROCm, and this one has a CPU fallback.")
    elif edits := _edits(node, text, f"{source.runtime.name}.{helper}(", source):
        unsafe = _why_unsafe(node, use, source)
        touches_gpu = use is Use.DEVICE
        yield portable(node, source, _WHAT, edits, touches_gpu=touches_gpu, unsafe_because=unsafe)
    else:
        yield advice(node, source, _WHAT, f"Use `rocm_compat.{helper}(index)`.")


def _constructed(node: ast.AST | None, source: PythonSource) -> DeviceText | None:
    """The device, if this is `torch.device(...)` with a CUDA one."""
    if not isinstance(node, ast.Call) or not (node.args or node.keywords):
        return None
    named = {keyword.arg: keyword.value for keyword in node.keywords}
    first = [*node.args, named.get("type") or named.get("device")][0]
    text = device_text(first)
    if text is None or source.called(node) != "torch.device":
        return None
    index = node.args[1] if len(node.args) > 1 else named.get("index")
    if isinstance(index, ast.Starred) or None in named:
        return None
    return DeviceText(index) if index else text


def _is_part_of_more(node: ast.expr, source: PythonSource) -> bool:
    above = source.parent(node)
    if isinstance(above, ast.keyword):
        above = source.parent(above)
    return isinstance(above, ast.JoinedStr) or _constructed(above, source) is not None


def _is_only_compared(node: ast.expr, source: PythonSource) -> bool:
    above = source.parent(node)
    while isinstance(above, ast.Attribute | ast.Tuple | ast.List | ast.Set):
        above = source.parent(above)
    is_key = isinstance(above, ast.Dict) and node in source.fact(_keys_of, above)
    method = getattr(getattr(above, "func", None), "attr", "")
    return is_key or isinstance(above, ast.Compare) or method.startswith("assert")


def _keys_of(source: PythonSource, table: ast.Dict) -> set[ast.expr | None]:
    return set(table.keys)


def _why_unsafe(node: ast.expr, use: Use, source: PythonSource) -> str | None:
    if not loads_torch(source) and (use is Use.DEVICE or not serves_torch_code(source)):
        return "this file does not import PyTorch, so the device may be another library's"
    holder = source.flow.holder(node)
    variable = source.names.variable(holder) if holder and device_text(node) else None
    return source.fact(_why_name_must_stay, variable)


def _why_name_must_stay(source: PythonSource, variable: Variable | None) -> str | None:
    for read in source.names.reads(variable):
        above = source.parent(read)
        call = source.parent(above) if isinstance(above, ast.keyword) else above
        if (source.called(call) or "").endswith("autocast"):
            return 'the name reaches autocast, which computes in bfloat16 when it is told "cpu"'
        if isinstance(above, ast.Compare) and re.search("(?i)cuda|gpu", source.text(read)):
            return "the name is also a label that other devices are compared with"
    return None


def _edits(node: ast.expr, text: DeviceText, opening: str, source: PythonSource) -> list[Edit]:
    """Only the text around the index is replaced, so fixes inside it still apply."""
    start, end = source.span(node)
    if isinstance(text.index, str):
        replaced = {(start, end): f"{opening}{text.index})"}
    elif source.why_uneditable(text.index):
        return []
    else:
        inner_start, inner_end = source.span(text.index)
        replaced = {(start, inner_start): opening, (inner_end, end): ")"}
    if any("#" in source.text(span) for span in replaced):
        return []
    space = " " if source.code[start - 1 : start].isalnum() else ""  # as in `else"cuda"`
    return [source.edit(span, space * (span[0] == start) + new) for span, new in replaced.items()]
