"""The text of a string that a file builds, as far as it can be known without running it."""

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
