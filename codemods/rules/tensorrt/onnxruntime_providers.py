"""An ONNX Runtime provider list names NVIDIA's providers, and none of AMD's.

```diff
serve.py:
+ from rocm_compat import onnxruntime_hook  # noqa: F401
  import onnxruntime
- providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
+ providers = ["CUDAExecutionProvider", "MIGraphXExecutionProvider", "CPUExecutionProvider"]
  session = onnxruntime.InferenceSession("model.onnx", providers=providers)
```

On an AMD machine such a session quietly runs on the CPU. ONNX Runtime skips a provider that it
lacks, with a warning, and NVIDIA's stay first. AMD's provider gets the same `device_id`, and FP16
if TensorRT's provider has it. The added import registers the provider where it is a plugin, and
says what to install if an AMD GPU has none.

The fix is unsafe in a file that passes `provider_options`, which must be as long as the list, and
where the code indexes, unpacks, counts or checks the list's entries.
These are manual findings: a test for `"CUDAExecutionProvider" in ...`, that name outside a list,
a provider's name that is built at run time, and memory that is bound as `"cuda"`.
"""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, PythonSource, python_rule
from rocm_migrate.codemods.pytorch.blocking import fails_on_amd
from rocm_migrate.codemods.tensorrt.coverage import all_nodes
from rocm_migrate.codemods.tensorrt.needs import provider_packages
from rocm_migrate.codemods.tensorrt.redirects import has_hook, import_hook

_NVIDIA = ("CUDAExecutionProvider", "TensorrtExecutionProvider")
_MIGRAPHX = "MIGraphXExecutionProvider"
_AMD = (_MIGRAPHX, "ROCMExecutionProvider")
_PASSES_IT_ON = (ast.IfExp, ast.BinOp, ast.BoolOp, ast.Starred)
_HOOK = "onnxruntime_hook"
_OPTIONS = {"device_id": "device_id", "trt_fp16_enable": "migraphx_fp16_enable"}
_CHECKS = re.compile(r"\b(?:assert|raise|all)\b")
_NAME_ENDING = re.compile(r"(?:\{\w*\}|%s)?ExecutionProvider")
# The position of the device's type among the arguments.
_BINDERS = {
    "bind_input": 1,
    "bind_output": 1,
    "ortvalue_from_numpy": 1,
    "ortvalue_from_shape_and_type": 2,
}


@python_rule(
    ast.List,
    ast.Tuple,
    ast.Compare,
    ast.Call,
    ast.Constant,
    trigger=("ExecutionProvider", *_BINDERS),
)
def onnxruntime_providers(node: ast.expr, source: PythonSource) -> Iterator[Finding]:
    if isinstance(node, ast.List | ast.Tuple):
        yield from _check_list(node, source)
    elif (problem := _problem(node, source)) and not _has_amd_branch(source):
        yield fails_on_amd(node, source, problem)


def _problem(node: ast.expr, source: PythonSource) -> str | None:
    name, method = None, getattr(getattr(node, "func", None), "attr", "")
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In | ast.NotIn):
        name = _name(node.left)
    elif isinstance(node, ast.Call) and method in ("append", "insert"):
        name = _name(node.args[-1]) if node.args else None
    elif isinstance(node, ast.Call) and method in _BINDERS:
        named = (keyword.value for keyword in node.keywords if keyword.arg == "device_type")
        if any(_name(kind) == "cuda" for kind in (*node.args[_BINDERS[method] :][:1], *named)):
            return (
                'From ONNX Runtime 1.23, "cuda" means NVIDIA\'s memory, and binding it fails on '
                'AMD. Pass "gpu" there when the session uses MIGraphXExecutionProvider.'
            )
    elif isinstance(node, ast.Constant) and _is_built_name(node, source):
        return (
            "This provider's name is built at run time. On an AMD machine it must come out as "
            f"{_MIGRAPHX}, or the session runs on the CPU."
        )
    elif isinstance(node, ast.Constant) and _is_chosen(node, source):
        name = node.value
    if name == _NVIDIA[0]:
        return f"No AMD machine has {name}, so the CPU is used: accept {_MIGRAPHX} here too."
    return None


def _is_built_name(node: ast.Constant, source: PythonSource) -> bool:
    above = source.parent(node)
    is_joined = (
        isinstance(above, ast.JoinedStr | ast.BinOp) or getattr(above, "attr", "") == "format"
    )
    return is_joined and bool(_NAME_ENDING.fullmatch(str(node.value)))


def _is_chosen(node: ast.Constant, source: PythonSource) -> bool:
    """Whether a name that is in no list is stored, or passed on as the provider."""
    if node.value not in _NVIDIA:
        return False
    user = next(a for a in source.syntax.ancestors(node) if not isinstance(a, _PASSES_IT_ON))
    if isinstance(user, ast.Dict):
        return node in user.values
    return not isinstance(user, ast.Call) and _is_provider_list(node, source)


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
    entry = _entry_for_amd(nvidia, quote, source)
    indent = source.text((source.line_span(last.lineno)[0], start))
    rest = source.text((end, source.line_span(source.line_at(end))[1]))
    if not indent.strip() and re.fullmatch(r"\s*,\s*(#.*)?", rest):
        edit = source.insert(source.line_span(source.line_at(end))[1], f"\n{indent}{entry},")
    else:
        edit = source.insert(end, f", {entry}")
    message = (
        "These ONNX Runtime providers leave out AMD's, so the session would run on the CPU. "
        f"Add {_MIGRAPHX}."
    )
    hook = source.fact(_hook)
    fix = Fix(
        [edit, *hook.edits], [*hook.needs, *provider_packages(source)], _why_unsafe(node, source)
    )
    yield source.mechanical(node, message, fix)


def _why_unsafe(providers: ast.expr, source: PythonSource) -> str | None:
    call = source.parent(providers)
    is_not_last = isinstance(call, ast.Call) and call.args[-1] is not providers
    if is_not_last or b"provider_options" in source.code:
        return "`provider_options` needs an entry for each provider"
    while isinstance(choice := source.parent(providers), ast.IfExp | ast.BinOp):
        providers = choice
    if any(_depends_on_entries(use, source) for use in source.flow.uses(providers)):
        return "the code depends on which entries this list has, or on their positions"
    return None


def _depends_on_entries(use: ast.expr, source: PythonSource) -> bool:
    above = source.parent(use)
    if isinstance(above, ast.Subscript):
        return source.text(above.slice) not in ("0", ":")  # the first entry stays
    if isinstance(above, ast.Compare):
        return isinstance(above.ops[0], ast.Eq | ast.NotEq)
    if isinstance(above, ast.For | ast.comprehension):
        loop = above if isinstance(above, ast.For) else source.syntax.statement_of(use)
        return bool(_CHECKS.search(source.text(loop)))
    return (
        getattr(above, "attr", "") == "pop"
        or source.called(above) in ("enumerate", "len", "set", "zip")
        or isinstance(source.flow.holder(use), ast.Tuple | ast.List)
    )


def _entry_for_amd(nvidia: list[ast.expr], quote: str, source: PythonSource) -> str:
    """AMD's provider, with those options of NVIDIA's that it has too."""
    carried = {}
    for options in (
        item.elts[1] for item in nvidia if isinstance(item, ast.Tuple) and _is_pair(item)
    ):
        if isinstance(options, ast.Dict) and None not in options.keys:
            pairs = [(_name(k), v) for k, v in zip(options.keys, options.values, strict=True) if k]
        elif (
            isinstance(options, ast.Call) and source.called(options) == "dict" and not options.args
        ):
            pairs = [(keyword.arg, keyword.value) for keyword in options.keywords]
        else:
            text = source.text(options)
            text = text if isinstance(options, ast.Name | ast.Attribute | ast.Call) else f"({text})"
            carried["device_id"] = f"{text}.get({quote}device_id{quote}, 0)"
            continue
        carried |= {_OPTIONS[str(k)]: source.text(value) for k, value in pairs if k in _OPTIONS}
    name = f"{quote}{_MIGRAPHX}{quote}"
    listed = ", ".join(f"{quote}{key}{quote}: {text}" for key, text in carried.items())
    return f"({name}, {{{listed}}})" if carried else name


def _hook(source: PythonSource) -> Fix:
    """It goes before the import of ONNX Runtime, or of a library that may import it."""
    imports = sorted(source.names.imports, key=lambda item: item.statement.lineno)
    anchors = [item.statement for item in imports if item.target.partition(".")[0] == "onnxruntime"]
    if not anchors:
        others = [item.statement for item in imports if not item.target.startswith("__future__")]
        anchors = [each for each in others if source.parent(each) is source.tree][-1:]
    anchors = [each for each in anchors if source.parent(each) is source.tree][:1] or anchors
    fixes = [import_hook(_HOOK, statement, source) for statement in anchors]
    if has_hook(_HOOK, source) or any(fix.unsafe_because for fix in fixes):
        return Fix()
    return Fix([e for fix in fixes for e in fix.edits], [n for fix in fixes for n in fix.needs])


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
