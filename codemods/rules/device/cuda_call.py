"""`x.cuda()` works on ROCm, and raises on a machine without a GPU.

```diff
train.py:
  import torch
+ import rocm_compat
- model.cuda()
+ model.to(rocm_compat.device())
- x = x.cuda(rank, non_blocking=True)
+ x = x.to(rocm_compat.device(rank), non_blocking=True)
- batch = batch.cuda(*args)
+ batch = rocm_compat.to_device(batch, *args)
```

`to_device` calls `.cuda` just as before on a GPU. It is used where `.to` might differ: on a
storage, with `*args`, or on an object that may be of a class of the project that defines
`cuda()` or overrides `to()`. A call that runs only when there is a GPU is left alone.

The fix is unsafe behind a flag such as `args.cuda`, where the CPU would hide a missing GPU; in a
short `try` that may be testing for one; in code that always starts NCCL, FSDP or DDP; in other code
that needs a GPU in any case; and in a file that does not import PyTorch.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Edit, Finding, PythonSource, python_rule
from rocm_migrate.codemods.pytorch.async_argument import is_async, rename_async
from rocm_migrate.codemods.pytorch.portable import advice, portable, wrap_receiver
from rocm_migrate.codemods.pytorch.receivers import (
    OTHER_LIBRARIES,
    Receiver,
    project_overrides_moves,
    receiver_kind,
)
from rocm_migrate.codemods.pytorch.survey import loads_torch
from rocm_migrate.languages.python import ranks

_WHAT = "`.cuda()`"
_UNBOUND = ("torch.Tensor.cuda", "torch.nn.Module.cuda")
_KEYWORDS = ("device", "non_blocking", "memory_format")


@python_rule(ast.Attribute, trigger="cuda", narrow=r"\.\s*cuda\s*(\(|\\|#|$)|(Tensor|Module)\.cuda")
def cuda_call(method: ast.Attribute, source: PythonSource) -> Iterator[Finding]:
    if method.attr != "cuda":
        return
    call = source.parent(method)
    is_unbound = source.qualified(method) in _UNBOUND
    if not isinstance(call, ast.Call) or call.func is not method:
        if is_unbound:
            yield advice(method, source, _WHAT, "Pass `rocm_compat.to_device` instead.")
        return
    kind = Receiver.TORCH if is_unbound else receiver_kind(method.value, source)
    has_torch = kind is Receiver.TORCH or loads_torch(source)
    if kind is Receiver.FOREIGN or (not has_torch and source.imports_module(*OTHER_LIBRARIES)):
        return
    if kind is Receiver.OWN:
        yield source.works(call, "This `cuda()` is the project's own, and is ported in its class.")
        return
    if _is_inside_own_to(call, source):
        yield advice(call, source, _WHAT, "Here `.to()` would call itself; test for a GPU first.")
        return

    may_differ = kind is Receiver.STORAGE or (
        kind is Receiver.UNKNOWN and project_overrides_moves(source)
    )
    edits = None if may_differ else _to_edits(call, method, source, skip=int(is_unbound))
    if edits is None and not is_unbound:
        edits = wrap_receiver(call, source, "to_device")
    if edits is None:
        yield advice(call, source, _WHAT, "Use `rocm_compat.to_device(x, ...)`.")
        return
    edits += [rename_async(keyword, source) for keyword in call.keywords if is_async(keyword)]
    unsafe = None if has_torch else "this file does not import PyTorch, so it may not be a tensor"
    yield portable(call, source, _WHAT, edits, unsafe_because=unsafe)


def _is_inside_own_to(call: ast.Call, source: PythonSource) -> bool:
    function = source.syntax.function_of(call)
    return bool(function and function.name == "to" and source.text(call).startswith("self.cuda"))


def _to_edits(
    call: ast.Call, method: ast.Attribute, source: PythonSource, skip: int
) -> list[Edit] | None:
    """The edits to `.to(...)`, or None if the arguments are hidden or not PyTorch's."""
    arguments = call.args[skip:]
    if len(call.args) < skip or len(arguments) > 2:
        return None
    if any(isinstance(argument, ast.Starred | ast.GeneratorExp) for argument in call.args):
        return None
    if not all(keyword.arg in _KEYWORDS or is_async(keyword) for keyword in call.keywords):
        return None

    selector = f"{source.runtime.name}.device("
    edits = [source.edit(source.attribute_span(method), "to")]
    index = next(iter([*arguments, *(k.value for k in call.keywords if k.arg == "device")]), None)
    if index:
        span = source.span(index)
        edits.append(source.insert(span[0], selector, ranks.opening(span, outermost=True)))
        edits.append(source.insert(span[1], ")", ranks.closing(span, outermost=True)))
    elif call.keywords:
        start = source.span(call.keywords[0])[0]
        indent = source.text((source.line_span(source.line_at(start))[0], start))
        edits.append(
            source.insert(start, f"{selector})," + (" " if indent.strip() else f"\n{indent}"))
        )
    elif skip:
        comma = "" if source.text(call)[:-1].rstrip().endswith(",") else ", "
        edits.append(source.insert(source.span(call)[1] - 1, f"{comma}{selector})"))
    else:
        edits.append(source.insert(source.after_open_parenthesis(call), f"{selector})"))
    if len(arguments) == 2:  # the second parameter of `to` is the dtype
        start = source.span(arguments[1])[0]
        if b"(" in source.code[source.span(arguments[0])[1] : start]:
            return None
        edits.append(source.insert(start, "non_blocking=", ranks.KEYWORD))
    return edits
