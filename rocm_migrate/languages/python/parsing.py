"""Parses any Python with `ast`. Syntax that `ast` refuses is first masked, at equal length."""

import ast
import codecs
import re
import symtable
import sys
import textwrap
import tokenize
import warnings
from contextlib import suppress
from typing import NamedTuple

from rocm_migrate.errors import UnreadableSource
from rocm_migrate.system.text import without_bom

_MAY_BE_NEWER = re.compile(
    rb"""\btype\s+\w+\s*[\[=]|\b(?:def|class)\s+\w+\s*\[|\b(?i:r?[ft]|[ft]r)["']"""
)
_MOST_BYTES_MASKED = 1 << 20  # the other parsers are a hundred times slower
_SURELY_SHALLOW_BYTES = 20_000
# Each mark starts a node or two, for which the parser takes up to 2 KB.
_MARKS = b"\n,;([{.=+-*/%<>&|^@~"
_MOST_MARKS = 500_000


class Parsed(NamedTuple):
    tree: ast.Module
    is_python2: bool = False
    tabs_expanded: bool = False


def declared_encoding(data: bytes) -> str:
    # Bytes that are not UTF-8 are left for `as_utf8`, which can name their line.
    lines = (line.decode(errors="ignore").encode() for line in data.splitlines(keepends=True))
    try:
        name = tokenize.detect_encoding(lines.__next__)[0].removesuffix("-sig")
    except SyntaxError as error:
        name = error.msg.rpartition(" ")[2]
        if name == "utf-8":
            raise UnreadableSource(
                "starts with UTF-8's byte order mark and declares another encoding; remove one"
            ) from error
    with suppress(LookupError, ValueError):
        if "a\n".encode(name) == b"a\n":
            return codecs.lookup(name).name
    raise UnreadableSource(f"declares the encoding {name}, which Python cannot read source in")


def as_utf8(code: bytes, encoding: str) -> bytes:
    """The parser's copy: UTF-8, with no byte order mark, and LF at the end of each line."""
    code = without_bom(code)
    if not code.isascii():
        try:
            code = code.decode(encoding).encode()
        except UnicodeDecodeError as error:
            line = code.count(b"\n", 0, error.start) + 1
            raise UnreadableSource(
                f"line {line} is not valid {encoding}; save the file as UTF-8, or name its "
                "encoding in a coding line"
            ) from error
    return code.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in code else code


def parse_strictly(utf8: bytes) -> ast.Module:
    """Raises SyntaxError."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the project's own invalid escapes
        try:
            if sys.version_info < (3, 11) and len(utf8) > _SURELY_SHALLOW_BYTES:
                _check_depth(utf8)
            return ast.parse(utf8.decode())
        except ValueError as error:
            raise SyntaxError(str(error)) from error
        except (RecursionError, MemoryError) as error:
            raise UnreadableSource("nested too deeply for Python's parser") from error


def _check_depth(utf8: bytes) -> None:
    """Raises RecursionError where Python 3.10's `ast.parse` would overflow the stack and crash."""
    with suppress(SyntaxError):
        symtable.symtable(utf8.decode(), "", "exec")


def parse(utf8: bytes) -> Parsed:
    if len(utf8) > _MOST_MARKS and len(utf8) - len(utf8.translate(None, _MARKS)) > _MOST_MARKS:
        raise UnreadableSource(
            f"has more than the limit of {_MOST_MARKS:,} lines, commas, brackets and operators; "
            "split it or port it by hand"
        )
    try:
        return Parsed(parse_strictly(utf8))
    except SyntaxError as error:
        may_mask = len(utf8) <= _MOST_BYTES_MASKED and "too many" not in error.msg
        parsed = _parse_masked(utf8) if may_mask else None
        if parsed is None:
            where = f" on line {error.lineno}" if error.lineno else ""
            raise UnreadableSource(f"is not valid Python: {error.msg}{where}") from error
        return parsed


def _parse_masked(utf8: bytes) -> Parsed | None:
    from rocm_migrate.languages.python.older_syntax import mask_older_syntax

    if _MAY_BE_NEWER.search(utf8):
        from rocm_migrate.languages.python.newer_syntax import mask_newer_syntax

        newer = mask_newer_syntax(utf8)
        if newer and (tree := _tree_or_none(newer)):
            return Parsed(tree)
    for older, is_python2 in mask_older_syntax(utf8):
        if tree := _tree_or_none(older):
            return Parsed(tree, is_python2, tabs_expanded=len(older) > len(utf8) + 1)
    return None


def is_python(text: str) -> bool:
    """Whether a piece of text, such as a string's value, is code."""
    return _tree_or_none(textwrap.dedent(text).encode(errors="replace")) is not None


def _tree_or_none(utf8: bytes) -> ast.Module | None:
    try:
        return parse_strictly(utf8)
    except SyntaxError:
        return None
