"""An index of a module's statements, so that rules visit only those that contain their trigger."""

import ast
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_BLOCK_FIELDS = ("body", "handlers", "orelse", "finalbody", "cases")
_CLAUSES = (ast.stmt, ast.ExceptHandler, ast.match_case)


def first_line(statement: Any) -> int:
    """Where a statement starts, which for a decorated one is above its `lineno`."""
    if isinstance(statement, ast.match_case):
        return statement.pattern.lineno
    decorators = getattr(statement, "decorator_list", None)
    line: int = decorators[0].lineno if decorators else statement.lineno
    return line


def blocks_of(statement: ast.AST) -> Iterator[list[Any]]:
    for name in _BLOCK_FIELDS:
        block = getattr(statement, name, None)
        if block and isinstance(block, list):
            yield block


@cache
def _child_fields(kind: Any) -> tuple[str, ...]:
    """The fields that may contain expressions. This halves the time of `ast.iter_child_nodes`."""
    plain = {"ctx", "op", "ops", "id", "attr", "arg", "kind", "type_comment", "conversion"}
    if issubclass(kind, _CLAUSES):
        plain.update(_BLOCK_FIELDS)
    return () if kind is ast.Constant else tuple(f for f in kind._fields if f not in plain)


class Syntax:
    """Statements, counting `except` and `case` clauses, are indexed at once; expressions lazily.

    Every node that it hands out knows its parent.
    """

    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.statements: list[ast.AST] = []
        self.imports: list[ast.Import | ast.ImportFrom] = []
        self._parents: dict[ast.AST, ast.AST] = dict.fromkeys(tree.body, tree)
        self._own_nodes: dict[ast.AST, list[ast.AST]] = {}
        self._first_lines: list[int] = []
        self._last_lines: list[int] = []
        stack: list[Any] = tree.body[::-1]
        while stack:
            statement = stack.pop()
            self.statements.append(statement)
            if "body" in statement._fields or "cases" in statement._fields:
                inner = [child for block in blocks_of(statement) for child in block]
                self._parents.update(dict.fromkeys(inner, statement))
                self._first_lines.append(first_line(statement))
                self._last_lines.append(first_line(inner[0]))
                stack += reversed(inner)
            else:
                self._first_lines.append(statement.lineno)
                self._last_lines.append(statement.end_lineno)
                if isinstance(statement, ast.Import | ast.ImportFrom):
                    self.imports.append(statement)

    def statements_on(self, lines: Sequence[int]) -> list[ast.AST]:
        """The statements whose own text, without the blocks under them, touches these lines."""
        found = set()
        for line in set(lines):
            index = bisect_right(self._first_lines, line) - 1
            while index >= 0 and self._last_lines[index] >= line:
                found.add(index)
                index -= 1
        return [self.statements[index] for index in sorted(found)]

    def own_nodes(self, statement: ast.AST) -> list[ast.AST]:
        """A statement and its expressions, without the blocks under it."""
        if statement not in self._own_nodes:
            nodes = self._own_nodes[statement] = [statement]
            for node in nodes:
                kind: Any = type(node)
                for field in _child_fields(kind):
                    value = getattr(node, field, None)
                    for child in value if isinstance(value, list) else (value,):
                        if isinstance(child, ast.AST):
                            self._parents[child] = node
                            nodes.append(child)
        return self._own_nodes[statement]

    def parent(self, node: ast.AST) -> ast.AST | None:
        if node not in self._parents and node is not self.tree:
            # A rule has stepped into a statement that was not expanded yet.
            line = getattr(node, "lineno", None)
            for statement in self.statements_on([line]) if line else self.statements:
                self.own_nodes(statement)
        return self._parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        above = self.parent(node)
        while above:
            yield above
            above = self._parents.get(above)

    def statement_of(self, node: ast.AST) -> ast.stmt:
        if isinstance(node, ast.stmt):
            return node
        return next(above for above in self.ancestors(node) if isinstance(above, ast.stmt))

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statement and its siblings."""
        owner = self.parent(statement) or self.tree
        return next(block for block in blocks_of(owner) if statement in block)

    def top_statement_of(self, node: ast.AST) -> ast.stmt:
        return self.statement_of([node, *self.ancestors(node)][-2])

    def function_of(self, node: ast.AST) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
        """The function whose body contains the node. Defaults and decorators run outside it."""
        child = node
        for above in self.ancestors(node):
            if isinstance(above, FUNCTIONS) and isinstance(child, ast.stmt):
                return above
            child = above
        return None
