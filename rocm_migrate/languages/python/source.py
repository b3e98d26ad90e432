"""The model of a Python file."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from rocm_migrate.engine.edits import Span
from rocm_migrate.engine.findings import Category, Finding, Fix
from rocm_migrate.engine.rules import Trigger
from rocm_migrate.engine.source import MEGABYTE, Place, Source
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.python.docstrings import docstring_spans, is_after_docstring_start
from rocm_migrate.languages.python.flow import Flow
from rocm_migrate.languages.python.guards import Guards
from rocm_migrate.languages.python.names import Names, imported_by, word_pattern
from rocm_migrate.languages.python.parsing import (
    Parsed,
    as_utf8,
    declared_encoding,
    parse,
    parse_strictly,
)
from rocm_migrate.languages.python.syntax import Syntax
from rocm_migrate.system.caching import cached_property


class PythonCode(Source):
    """`syntax` finds a node in the tree, `names` resolves it, `guards` says under which
    conditions it runs, and `flow` follows its value.

    The file is parsed on first use, which raises UnreadableSource if it cannot be.
    """

    max_bytes = 4 * MEGABYTE

    @classmethod
    def check_rewrite(cls, before: bytes, after: bytes) -> None:
        parse(as_utf8(after, declared_encoding(after)))

    @cached_property
    def encoding(self) -> str:
        if self.code is not self.data:
            raise UnreadableSource("is saved as UTF-16, which Python cannot run; save it as UTF-8")
        return declared_encoding(self.data)

    @cached_property
    def _parsed(self) -> Parsed:
        return parse(as_utf8(self.code, self.encoding))

    @property
    def tree(self) -> ast.Module:
        return self._parsed.tree

    @property
    def is_python2(self) -> bool:
        return self._parsed.is_python2

    @cached_property
    def syntax(self) -> Syntax:
        return Syntax(self.tree)

    @cached_property
    def names(self) -> Names:
        return Names(self.syntax, self._lines_with)

    @cached_property
    def guards(self) -> Guards:
        return Guards(self.syntax, self.names)

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.syntax, self.names)

    def qualified(self, node: ast.AST) -> str | None:
        """`torch.cuda.Event` for `th.cuda.Event`, through any import alias; None for a variable."""
        return self.names.qualified(node)

    def called(self, node: ast.AST | None) -> str | None:
        """The qualified name of the function, if the node is a call."""
        return self.qualified(node.func) if isinstance(node, ast.Call) else None

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self.syntax.parent(node)

    def imports_module(self, *packages: str) -> bool:
        return any(item.module.partition(".")[0] in packages for item in self.names.imports)

    def is_import_guarded(self, node: ast.AST) -> bool:
        """Whether an ImportError here is caught, so that the program goes on without the module."""
        return self.guards.is_caught(node, "ImportError", "ModuleNotFoundError")

    def nodes(self, kinds: Any, trigger: Trigger, *, docstrings: bool = True) -> Iterator[Any]:
        """The nodes of each statement with the trigger, or with a name that such a line imports."""
        hits = list(trigger.hits(self.code))
        if trigger.words and not hits:
            return  # with no need to parse the file
        is_wanted = docstrings and any(issubclass(k, kinds) for k in (ast.Expr, ast.Constant))
        if hits and not is_wanted and "_parsed" not in vars(self) and self._in_docstrings(hits):
            return
        lines = [self.line_at(offset) for offset in hits]
        statements = self.syntax.statements
        if trigger.words:
            touched = self.syntax.statements_on(lines)
            imports = [s for s in touched if isinstance(s, ast.Import | ast.ImportFrom)]
            aliases = {item.name for statement in imports for item in imported_by(statement)}
            if "*" not in aliases:
                lines += [line for alias in aliases for line in self._lines_with(alias)]
                statements = self.syntax.statements_on(lines) if aliases else touched
        for statement in statements:
            yield from (n for n in self.syntax.own_nodes(statement) if isinstance(n, kinds))

    def span(self, where: Place) -> Span:
        if isinstance(where, tuple):
            return where
        node: Any = where
        start = self._offset(node.lineno, node.col_offset)
        return start, max(start, self._offset(node.end_lineno, node.end_col_offset))

    def attribute_span(self, node: ast.Attribute) -> Span:
        """The name after the dot."""
        end = self.span(node)[1]
        return end - len(node.attr.encode(self.encoding)), end

    def after_open_parenthesis(self, call: ast.Call) -> int:
        """Where a call's arguments start. A comment before that may contain a parenthesis too."""
        start, end = self.span(call.func)[1], self.span(call)[1]
        if self.code.startswith(b"(", start):
            return start + 1
        from rocm_migrate.languages.python.fragments import arguments_length

        tail = arguments_length(self.text(call))
        return end - len(self.text(call)[-tail:].encode(self.encoding))

    def why_uneditable(self, node: ast.expr) -> str | None:
        """Inside an f-string, a node may be misplaced by `ast`, or printed as part of the text."""
        fields = [a for a in self.syntax.ancestors(node) if isinstance(a, ast.FormattedValue)]
        if not fields:
            return None
        try:
            again = parse_strictly(f"({self.text(node)})".encode()).body[0]
        except (SyntaxError, UnicodeError):
            again = None
        if not isinstance(again, ast.Expr) or ast.dump(again.value) != ast.dump(node):
            return "its location in this f-string is uncertain; move it into a variable"
        for field in fields:
            end = self.span(field.value)[1]
            if self.code[end : end + 80].lstrip(b" )").startswith(b"="):
                return "this f-string prints its own source; move the value into a variable"
        return None

    def _in_docstrings(self, offsets: list[int]) -> bool:
        """Many files mention CUDA only in the examples of their documentation."""
        if not all(is_after_docstring_start(self.code, offset) for offset in offsets[:4]):
            return False
        spans = self.fact(_docstrings)
        for offset in offsets:
            index = bisect_right(spans, (offset, offset)) - 1
            if index < 0 or spans[index][1] <= offset:
                return False
        return True

    def _lines_with(self, name: str) -> list[int]:
        if not name.isascii():
            return list(range(1, self.line_at(len(self.code)) + 1))
        return [self.line_at(found.start()) for found in word_pattern(name).finditer(self.code)]

    def _offset(self, line: int, utf8_column: int) -> int:
        start, end = self.line_span(min(line, self.line_at(len(self.code))))
        if self._parsed.tabs_expanded:
            indent = self.code[start:end].removesuffix(self.code[start:end].lstrip(b" \t"))
            utf8_column = max(utf8_column - len(indent.expandtabs()) + len(indent), 0)
        if self.encoding != "utf-8":
            text = self.code[start:end].decode(self.encoding)
            utf8_column = len(text.encode()[:utf8_column].decode().encode(self.encoding))
        return min(start + utf8_column, end)

    def _finding(self, category: Category, where: Place, message: str, fix: Fix | None) -> Finding:
        if fix:
            reason = self.why_uneditable(where) if isinstance(where, ast.expr) else None
            if self.is_python2:
                reason = "the file is Python 2; port it to Python 3, and run again"
            if reason:
                message, fix = f"{message.rstrip('.')}. There is no fix, as {reason}.", None
                category = category if category is Category.WORKS else Category.MANUAL
        return super()._finding(category, where, message, fix)


def _docstrings(source: PythonCode) -> list[Span]:
    return docstring_spans(source.code)
