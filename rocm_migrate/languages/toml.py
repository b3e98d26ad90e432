"""TOML values with their locations. tomllib reads the values, and tree-sitter locates them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from rocm_migrate.engine.edits import Span
from rocm_migrate.engine.source import Source
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.system.text import parse_toml

if TYPE_CHECKING:
    from tree_sitter import Node

_Path = tuple[str | int, ...]
_NOWHERE = (0, 0)


class Value(NamedTuple):
    """One value, or the lack of one. Asking for a missing key gives an empty value."""

    source: Source
    path: _Path
    data: Any

    def get(self, *keys: str) -> Value:
        data = self.data
        for key in keys:
            data = data.get(key) if isinstance(data, dict) else None
        return Value(self.source, (*self.path, *keys), data)

    @property
    def exists(self) -> bool:
        return self.data is not None

    @property
    def entries(self) -> dict[str, Value]:
        return {key: self.get(key) for key in self.data} if isinstance(self.data, dict) else {}

    def items(self, kind: type) -> list[Value]:
        """Those of this type in an array. A single value counts as an array of one."""
        values = [self]
        if isinstance(self.data, list):
            values = [Value(self.source, (*self.path, at), x) for at, x in enumerate(self.data)]
        return [value for value in values if isinstance(value.data, kind)]

    @property
    def strings(self) -> list[str]:
        return [value.data for value in self.items(str)]

    @property
    def span(self) -> Span:
        """With any quotes. It is empty for a table that has a header."""
        return self.source.fact(_places).get(self.path, (_NOWHERE, _NOWHERE))[1]

    @property
    def key_span(self) -> Span:
        """The last part of its key. It is empty for a table that is only implied."""
        return self.source.fact(_places).get(self.path, (_NOWHERE, _NOWHERE))[0]


def read_toml(source: Source) -> Value:
    """The whole document. Raises UnreadableSource."""
    return source.fact(_document)


def inside_quotes(source: Source, span: Span) -> Span:
    start, end = span
    code = source.code[start:end]
    quotes = 3 if code[:3] in (b'"""', b"'''") else int(code[:1] in (b'"', b"'"))
    return start + quotes, end - quotes


def _document(source: Source) -> Value:
    try:
        return Value(source, (), parse_toml(source.code))
    except ValueError as error:
        raise UnreadableSource(f"is not valid TOML ({error}); correct it") from error


def _places(source: Source) -> dict[_Path, tuple[Span, Span]]:
    """The spans of each value's key and of the value itself."""
    import tree_sitter
    import tree_sitter_toml

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_toml.language()))
    code = b" " * source.start + source.code[source.start :]
    places = {}
    lengths: Counter[_Path] = Counter()  # of the arrays of tables so far

    def keys(node: Node) -> list[str]:
        names, table = [], parse_toml(code[node.start_byte : node.end_byte] + b" = 0")
        while table:
            ((name, table),) = table.items()
            names.append(name)
        return names

    def last_key(node: Node) -> Span:
        return last_key(node.children[-1]) if node.type == "dotted_key" else node.byte_range

    def visit(node: Node, path: _Path) -> None:
        for index, child in enumerate(_parts(node)):
            inner = next(_parts(child), child)
            if node.type == "array":
                places[(*path, index)] = _NOWHERE, child.byte_range
                visit(child, (*path, index))
            elif child.type == "pair" and not inner.has_error:
                value, below = [*_parts(child)][-1], (*path, *keys(inner))
                places[below] = last_key(inner), value.byte_range
                visit(value, below)
            elif child.type.startswith("table") and not inner.has_error:
                below = _table_path(keys(inner), lengths, is_new_item=child.type != "table")
                places[below] = last_key(inner), _NOWHERE
                visit(child, below)

    visit(parser.parse(code).root_node, ())
    return places


def _parts(node: Node) -> Iterator[Node]:
    return (child for child in node.named_children if child.type != "comment")


def _table_path(keys: list[str], lengths: Counter[_Path], *, is_new_item: bool) -> _Path:
    """A header that passes through an array of tables means its latest item."""
    path: _Path = ()
    for count, key in enumerate(keys, 1):
        path = (*path, key)
        lengths[path] += is_new_item and count == len(keys)
        path = (*path, lengths[path] - 1) if lengths[path] else path
    return path
