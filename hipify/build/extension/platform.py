"""Which code runs with a ROCm build of PyTorch, and how to write a test for one."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rocm_migrate.api import Edit, PythonSource, dotted_name

CUDA_HOME = "torch.utils.cpp_extension.CUDA_HOME"
CUDA_VERSION = "torch.version.cuda"
_NAMES_ROCM = r"(?i)(?:^|[._])(?:hip|rocm)(?:$|_)"


class HipTest(NamedTuple):
    text: str
    edits: Sequence[Edit]  # the import that it needs


def hip_test(source: PythonSource, use: ast.AST) -> HipTest:
    syntax = source.syntax
    statements = [n for n in (use, *syntax.ancestors(use)) if isinstance(n, ast.stmt)]
    line = statements[0].lineno
    holders = {source.tree, *statements}

    def is_in_reach(statement: ast.stmt) -> bool:
        above = source.parent(statement)
        is_in_function = syntax.function_of(use) is not syntax.function_of(statement)
        return above in holders and (statement.lineno < line or is_in_function)

    imports = [i for i in source.names.imports if i.module.partition(".")[0] == "torch"]
    imports = [item for item in imports if is_in_reach(item.statement)]
    if bound := next((item.name for item in imports if item.target == "torch"), None):
        return HipTest(f"{bound}.version.hip", [])
    places = [_first_of_run(source, item.statement) for item in imports] + statements
    place = next((s for s in places if starts_line(source, s)), statements[-1])
    start = source.span(place)[0]
    edit = source.insert(start, f"import torch\n{indent_of(source, place)}", rank=-1)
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


def indent_of(source: PythonSource, node: ast.stmt | ast.expr) -> str:
    line = source.text(source.line_span(source.line_at(source.span(node)[0])))
    return line[: len(line) - len(line.lstrip())]


def starts_line(source: PythonSource, node: ast.stmt | ast.expr) -> bool:
    start = source.span(node)[0]
    before = source.text((source.line_span(source.line_at(start))[0], start))
    return not before.strip() and not source.code.startswith(b"elif", start)


def truth_on_rocm(source: PythonSource, test: ast.expr, no_cuda_home: bool = False) -> bool | None:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        inner = truth_on_rocm(source, test.operand, no_cuda_home)
        return None if inner is None else not inner
    if isinstance(test, ast.BoolOp):
        decisive = isinstance(test.op, ast.Or)
        truths = [truth_on_rocm(source, value, no_cuda_home) for value in test.values]
        return decisive if decisive in truths else None if None in truths else not decisive
    if isinstance(test, ast.Compare):
        inner = truth_on_rocm(source, test.left, no_cuda_home) if compares_with_none(test) else None
        return None if inner is None else inner == isinstance(test.ops[0], ast.IsNot | ast.NotEq)
    name = source.qualified(test)
    if name == CUDA_VERSION or (no_cuda_home and name == CUDA_HOME):
        return False
    written = dotted_name(test.func if isinstance(test, ast.Call) else test)
    return True if written and re.search(_NAMES_ROCM, written) else None


def compares_with_none(test: ast.Compare) -> bool:
    other = test.comparators[0]
    return len(test.ops) == 1 and isinstance(other, ast.Constant) and other.value is None


def is_skipped_on_rocm(
    source: PythonSource, node: ast.AST, no_cuda_home: bool = False, depth: int = 0
) -> bool:
    """`no_cuda_home` counts a test of CUDA_HOME too, which another fix may be about to widen."""
    for test, wanted in _conditions(source, node):
        if truth_on_rocm(source, test, no_cuda_home) is (not wanted):
            return True
    function = source.syntax.function_of(node)
    if function is None or depth > 3:
        return False
    uses = [use for use in source.names.mentions(function.name) if use is not function]
    return bool(uses) and all(is_skipped_on_rocm(source, u, no_cuda_home, depth + 1) for u in uses)


def _conditions(source: PythonSource, node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """Each test, with the result that it must have had for the node to run."""
    child = node
    for above in source.syntax.ancestors(node):
        if isinstance(above, ast.If | ast.IfExp) and child is not above.test:
            body = above.body if isinstance(above.body, list) else [above.body]
            yield above.test, child in body
        if isinstance(above, ast.BoolOp):
            earlier = above.values[: [*map(id, above.values)].index(id(child))]
            yield from ((value, isinstance(above.op, ast.And)) for value in earlier)
        for before in earlier_siblings(above, child):
            if isinstance(before, ast.If) and isinstance(before.body[-1], ast.Return):
                yield before.test, False
        child = above


def earlier_siblings(above: ast.AST | None, child: ast.AST) -> list[ast.stmt]:
    for field in ("body", "orelse", "finalbody"):
        block = getattr(above, field, None)
        if isinstance(block, list) and child in block:
            return block[: block.index(child)]
    return []
