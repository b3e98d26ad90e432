"""The ways in which a CUDA device is written as a string."""

import ast
import re
from dataclasses import dataclass

TENSOR_TYPE = re.compile(
    r"torch\.cuda\.((?:BFloat16|Bool|Byte|Char|Double|Float|Half|Int|Long|Short)Tensor)"
)
_LITERAL = re.compile(r"cuda(?::(\d+))?")


@dataclass(frozen=True)
class DeviceText:
    index: ast.expr | str  # an expression, the digits of a literal, or "" for no index


def device_text(node: ast.AST | None) -> DeviceText | None:
    """`"cuda"`, `"cuda:1"`, `f"cuda:{i}"`, `"cuda:%d" % i`, `"cuda:" + i` or `.format(i)`."""
    if isinstance(node, ast.Constant):
        literal = _LITERAL.fullmatch(_string(node))
        return DeviceText(str(int(literal[1])) if literal[1] else "") if literal else None
    if isinstance(node, ast.JoinedStr):
        if len(node.values) == 1:
            return device_text(node.values[0])
        if len(node.values) == 2 and _string(node.values[0]) == "cuda:":
            field = node.values[1]
            assert isinstance(field, ast.FormattedValue)
            spec = "".join(map(_string, getattr(field.format_spec, "values", ())))
            return DeviceText(field.value) if spec in ("", "d") else None
    if isinstance(node, ast.BinOp):
        pattern, index = _string(node.left), node.right
        if isinstance(node.op, ast.Add) and pattern == "cuda:":
            return DeviceText(index)
        if isinstance(node.op, ast.Mod) and re.fullmatch(r"cuda:%[dsi]", pattern):
            items = index.elts if isinstance(index, ast.Tuple) else [index]
            return _only(items)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        pattern = _string(node.func.value)
        if node.func.attr == "format" and re.fullmatch(r"cuda:\{\w*(:d)?\}", pattern):
            return _only([*node.args, *(keyword.value for keyword in node.keywords if keyword.arg)])
    return None


def _only(items: list[ast.expr]) -> DeviceText | None:
    is_single = len(items) == 1 and not isinstance(items[0], ast.Starred)
    return DeviceText(items[0]) if is_single else None


def _string(node: ast.AST) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
