"""Decodes bytes to text. Only this module handles byte order marks."""

import codecs
import json
import re
import sys
from itertools import accumulate
from typing import Any

_NOT_IN_A_WORD = bytes(c if re.match(rb"\w", bytes([c])) else ord(" ") for c in range(256))
_BLOCK = 1024
_INDENTATION = re.compile(r"[ \t]*")


def decode(data: bytes, errors: str = "replace") -> str:
    """The text without its byte order mark, from UTF-8 or the UTF-16 that Windows tools write."""
    return data.decode(json.detect_encoding(data), errors)


def byte_chars(data: bytes) -> str:
    """One character for each byte, so that offsets stay the same. `Edit.of` reverses it."""
    return data.decode("ascii", "surrogateescape")


class Utf8Offsets:
    """Converts an offset in a text to the offset in its UTF-8 bytes, in constant time."""

    def __init__(self, text: str) -> None:
        self._text = text
        blocks = (self._size(start, start + _BLOCK) for start in range(0, len(text), _BLOCK))
        self._block_starts = [0, *accumulate(blocks)]

    def of(self, offset: int) -> int:
        block = offset // _BLOCK
        return self._block_starts[block] + self._size(block * _BLOCK, offset)

    def _size(self, start: int, end: int) -> int:
        return len(self._text[start:end].encode("utf-8", "surrogateescape"))


def text_start(data: bytes) -> int:
    """Where the text starts, after any byte order mark of UTF-8."""
    return len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0


def without_bom(data: bytes) -> bytes:
    return data[text_start(data) :]


def utf16_encoding(data: bytes) -> str | None:
    """The codec that a byte order mark of UTF-16 names. It adds no mark of its own."""
    return {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(data[:2])


def indentation(text: str, line_start: int = 0) -> str:
    """The spaces and tabs with which a line starts."""
    found = _INDENTATION.match(text, line_start)
    return found[0] if found else ""


def words_in(data: bytes) -> set[bytes]:
    """The distinct runs of ASCII letters, digits and underscores."""
    return set(data.translate(_NOT_IN_A_WORD).split())


def parse_toml(data: bytes) -> dict[str, Any]:
    """Raises ValueError for bad TOML."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    return tomllib.loads(decode(data, "strict"))
