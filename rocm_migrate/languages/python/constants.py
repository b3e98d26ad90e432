"""The strings and numbers that a file builds, as far as they are known without running it."""

import ast

from rocm_migrate.languages.python.source import PythonCode

UNKNOWN = "\ufffc"  # stands for a part that is computed
_DEEPEST_FOLLOW = 6


def text_of(node: ast.expr, source: PythonCode, seen: set[ast.AST], depth: int = 0) -> str:
    """Follows sums, f-strings and variables that are set once. `seen` gains the literals."""
    parts: list[ast.expr | None] = []
    if isinstance(node, ast.Constant):
        seen.add(node)
        return str(node.value)
    if isinstance(node, ast.JoinedStr):
        parts = [*node.values]
    elif isinstance(node, ast.FormattedValue):
        parts = [node.value]
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        parts = [node.left, node.right]
    elif isinstance(node, ast.Name) and len(values := source.names.values(node)) == 1:
        parts = values
    elif isinstance(node, ast.Call) and source.called(node) in ("os.getenv", "os.environ.get"):
        parts = [*node.args[1:2]]
    if not parts or depth > _DEEPEST_FOLLOW:
        return UNKNOWN
    return "".join(text_of(part, source, seen, depth + 1) if part else UNKNOWN for part in parts)


def number_of(node: ast.expr | None, source: PythonCode, depth: int = 0) -> int | None:
    """An integer that is made of literals, sums, products and variables that are set once."""
    if isinstance(node, ast.Constant):
        return node.value if type(node.value) is int else None
    if isinstance(node, ast.Name) and depth < _DEEPEST_FOLLOW:
        values = source.names.values(node)
        return number_of(values[0], source, depth + 1) if len(values) == 1 else None
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, ast.Add | ast.Mult):
        return None
    left, right = (number_of(side, source, depth + 1) for side in (node.left, node.right))
    if left is None or right is None:
        return None
    return left + right if isinstance(node.op, ast.Add) else left * right
