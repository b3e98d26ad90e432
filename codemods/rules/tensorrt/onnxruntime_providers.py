"""An ONNX Runtime provider list names NVIDIA's providers, and none of AMD's.

```diff
serve.py:
  import onnxruntime
- providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
+ providers = ["CUDAExecutionProvider", "MIGraphXExecutionProvider", "CPUExecutionProvider"]
  session = onnxruntime.InferenceSession("model.onnx", providers=providers)
```

On an AMD machine such a session quietly runs on the CPU. ONNX Runtime skips a provider that it
lacks, with a warning, and NVIDIA's stay first. The AMD machine needs `onnxruntime-migraphx`.

The fix is unsafe in a file that passes `provider_options`, which must be as long as the list.
A test for `"CUDAExecutionProvider" in ...` is a manual finding.
"""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, PythonSource, Requirement, python_rule
from rocm_migrate.codemods.tensorrt.coverage import all_nodes

_NVIDIA = ("CUDAExecutionProvider", "TensorrtExecutionProvider")
_MIGRAPHX = "MIGraphXExecutionProvider"
_AMD = (_MIGRAPHX, "ROCMExecutionProvider")
_PACKAGE = Requirement("onnxruntime-migraphx", "in place of onnxruntime-gpu, on an AMD machine")
_PASSES_IT_ON = (ast.IfExp, ast.BinOp, ast.BoolOp, ast.Starred)


@python_rule(ast.List, ast.Tuple, ast.Compare, ast.Call, trigger=_NVIDIA)
def onnxruntime_providers(node: ast.expr, source: PythonSource) -> Iterator[Finding]:
    if isinstance(node, ast.List | ast.Tuple):
        yield from _check_list(node, source)
        return
    name = None
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In | ast.NotIn):
        name = _name(node.left)
    elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("append", "insert"):
        name = _name(node.args[-1]) if node.args else None
    if name == _NVIDIA[0] and not _has_amd_branch(source):
        yield source.manual(node, f"No AMD machine has {name}: allow for {_MIGRAPHX} here too.")


def _check_list(node: ast.List | ast.Tuple, source: PythonSource) -> Iterator[Finding]:
    names = [_name(item) for item in node.elts]
    nvidia = [item for item in node.elts if _name(item) in _NVIDIA]
    if not nvidia or _is_pair(node) or not _is_provider_list(node, source):
        return
    if any(name in _AMD for name in names):
        yield source.works(node, "These ONNX Runtime providers include one for AMD GPUs.")
        return
    if _has_amd_branch(source):
        return
    last = nvidia[-1]
    start, end = source.span(last)
    quote = next(mark for mark in source.text(last) if mark in "'\"")
    indent = source.text((source.line_span(last.lineno)[0], start))
    rest = source.text((end, source.line_span(source.line_at(end))[1]))
    if not indent.strip() and re.fullmatch(r"\s*,\s*(#.*)?", rest):
        line_end = source.line_span(source.line_at(end))[1]
        edit = source.insert(line_end, f"\n{indent}{quote}{_MIGRAPHX}{quote},")
    else:
        edit = source.insert(end, f", {quote}{_MIGRAPHX}{quote}")
    call = source.parent(node)
    has_options = b"provider_options" in source.code or (
        isinstance(call, ast.Call) and call.args[-1] is not node
    )
    unsafe = "`provider_options` needs an entry for each provider" if has_options else None
    message = "These ONNX Runtime providers leave out AMD's, so the session would run on the CPU."
    yield source.mechanical(node, message, Fix([edit], [_PACKAGE], unsafe))


def _is_pair(node: ast.expr) -> bool:
    """A provider with its options."""
    if not isinstance(node, ast.Tuple) or len(node.elts) != 2:
        return False
    return not isinstance(node.elts[1], ast.Constant | ast.Tuple)


def _name(node: ast.expr) -> object:
    first = node.elts[0] if isinstance(node, ast.Tuple) and _is_pair(node) else node
    return first.value if isinstance(first, ast.Constant) else None


def _is_provider_list(node: ast.expr, source: PythonSource) -> bool:
    user = next(a for a in source.syntax.ancestors(node) if not isinstance(a, _PASSES_IT_ON))
    if isinstance(user, ast.Call):
        return source.text(user.func).endswith(("InferenceSession", "set_providers"))
    if isinstance(user, ast.keyword):
        return "provider" in (user.arg or "") or user.arg == "default"
    return isinstance(user, ast.Assign | ast.AnnAssign | ast.Return | ast.arguments | ast.Dict)


def _has_amd_branch(source: PythonSource) -> bool:
    """Whether the file names one of AMD's providers anywhere but beside one of NVIDIA's."""
    return any(name.encode() in source.code for name in _AMD) and any(
        isinstance(node, ast.Constant)
        and node.value in _AMD
        and not any(_name(item) in _NVIDIA for item in getattr(source.parent(node), "elts", ()))
        for node in all_nodes(source)
    )
