"""How to write a test for a ROCm build of PyTorch into a file."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from rocm_migrate.api import Edit, PythonSource
from rocm_migrate.languages.python import ranks
from rocm_migrate.languages.python.syntax import first_line

_TAKE_ANY_EXPRESSION = (ast.Call, ast.Dict, ast.List, ast.Tuple, ast.Set, ast.Lambda)


class HipTest(NamedTuple):
    text: str
    edits: Sequence[Edit]  # the import that it needs


def hip_test(source: PythonSource, use: ast.AST) -> HipTest:
    syntax = source.syntax
    statements = [n for n in (use, *syntax.ancestors(use)) if isinstance(n, ast.stmt)]
    line = statements[0].lineno
    enclosing = {source.tree, *statements}

    def is_in_reach(statement: ast.stmt) -> bool:
        above = source.parent(statement)
        is_in_function = syntax.function_of(use) is not syntax.function_of(statement)
        return above in enclosing and (statement.lineno < line or is_in_function)

    imports = [i for i in source.names.imports if i.module.partition(".")[0] == "torch"]
    imports = [item for item in imports if is_in_reach(item.statement)]
    if bound := next((item.name for item in imports if item.target == "torch"), None):
        return HipTest(f"{bound}.version.hip", [])
    tops = [each for each in syntax.imports if source.parent(each) is source.tree]
    others = [s for s in tops if s.lineno < line and getattr(s, "module", "") != "__future__"]
    candidates = [
        *(_first_of_run(source, item.statement) for item in imports),
        *others[:1],
        *statements,
    ]
    below = next((s for s in candidates if starts_line(source, s)), statements[-1])
    start = source.span(below)[0]
    if first_line(below) < below.lineno:  # above its decorators
        start = source.line_span(first_line(below))[0] + len(source.indent_at(start))
    edit = source.insert(start, f"import torch\n{source.indent_at(start)}", ranks.LINE_ABOVE)
    return HipTest("torch.version.hip", [edit])


def _first_of_run(source: PythonSource, statement: ast.stmt) -> ast.stmt:
    """Sorted imports have `import torch` above the `from` lines of its group."""
    by_last_line = {other.end_lineno: other for other in source.syntax.imports}
    while True:
        above = by_last_line.get(statement.lineno - 1)
        if not isinstance(above, ast.ImportFrom) or above.module == "__future__":
            return statement
        if source.parent(above) is not source.parent(statement):
            return statement
        statement = above


def starts_line(source: PythonSource, node: ast.stmt | ast.expr) -> bool:
    start = source.span(node)[0]
    before = source.text((source.line_span(source.line_at(start))[0], start))
    return not before.strip() and not source.code.startswith(b"elif", start)


def either(source: PythonSource, node: ast.expr, opening: str) -> list[Edit]:
    """Makes the node the last part of a conditional expression, in brackets where needed."""
    start, end = source.span(node)
    above = source.parent(node)
    is_operand = isinstance(above, ast.expr) and not isinstance(above, _TAKE_ANY_EXPRESSION)
    if is_operand or isinstance(above, ast.comprehension):
        return [source.insert(start, f"({opening}"), source.insert(end, ")")]
    return [source.insert(start, opening)]


def on_rocm(source: PythonSource, node: ast.expr, instead: str) -> list[Edit]:
    """The edits that turn the node into `instead if torch.version.hip else node`."""
    test = hip_test(source, node)
    return [*test.edits, *either(source, node, f"{instead} if {test.text} else ")]
