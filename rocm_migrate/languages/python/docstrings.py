"""Where a file's docstrings are, found without parsing it."""

import re

from rocm_migrate.engine.edits import Span

_STRING_OR_COMMENT = re.compile(
    rb"""#[^\r\n]*"""
    rb'''|"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*(?:"""|\Z)'''
    rb"""|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*(?:'''|\Z)"""
    rb"""|"[^"\\\r\n]*(?:\\(?:\r\n|.)[^"\\\r\n]*)*"?"""
    rb"""|'[^'\\\r\n]*(?:\\(?:\r\n|.)[^'\\\r\n]*)*'?""",
    re.DOTALL,
)
_QUOTES = (b'"""', b"'''")
_HEAD_END = re.compile(rb"(?:\)|->[^\n]*|\bclass \w+):[ \t]*\r?\n[ \t]+[rR]?\Z")
_NEXT_STATEMENT = re.compile(rb"[ \t]*\r?\n\s*(?:[\w@#]|\Z)")


def docstring_spans(code: bytes) -> list[Span]:
    """The triple-quoted strings that open a function or a class."""
    return [
        string.span()
        for string in _STRING_OR_COMMENT.finditer(code)
        if code.startswith(_QUOTES, string.start())
        and _follows_a_head(code, string.start())
        and _NEXT_STATEMENT.match(code, string.end())
    ]


def is_after_docstring_start(code: bytes, offset: int) -> bool:
    """A quick test that rules out most offsets that are in no docstring."""
    return _follows_a_head(code, max(code.rfind(quotes, 0, offset) for quotes in _QUOTES))


def _follows_a_head(code: bytes, offset: int) -> bool:
    return bool(_HEAD_END.search(code, max(offset - 200, 0), offset))
