"""Finds the code cells of a notebook, and where each of their strings lies in the JSON."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from rocm_migrate.errors import UnreadableSource
from rocm_migrate.system.text import without_bom

_GAP = re.compile(r"[\s,:]*")
_LETTER = re.compile(rb"\\u[dD][89abAB]\w\w\\u\w{4}|\\u\w{4}|\\.|[^\\]+", re.DOTALL)
_DECODER = json.JSONDecoder()


class Piece(NamedTuple):
    """One JSON string of a cell's source."""

    code: bytes  # as UTF-8
    raw: bytes  # as it stands between the quotes
    start: int  # of `raw`, in the file

    def offset_in_file(self, offset: int) -> int:
        for letters in _LETTER.finditer(self.raw):
            escaped = letters[0].startswith(b"\\")
            length = len(_decoded(letters[0])) if escaped else len(letters[0])
            if offset < length:
                return self.start + letters.start() + (0 if escaped else offset)
            offset -= length
        return self.start + len(self.raw)


class Cell(NamedTuple):
    number: int  # counted from 1, over cells of every kind
    pieces: list[Piece]
    separator: bytes  # between the strings of a list of lines; empty for a single string


def _decoded(raw: bytes) -> bytes:
    text: str = json.loads(b'"%b"' % raw)
    return text.encode("utf-8", "replace")


def code_cells(data: bytes) -> list[Cell]:
    try:
        notebook = json.loads(without_bom(data).decode())
        if "cells" not in notebook:
            raise UnreadableSource(
                "is not a notebook of format 4; convert it with `jupyter nbconvert --to notebook`"
            )
        kernel = (notebook.get("metadata") or {}).get("kernelspec") or {}
        if not str(kernel.get("language", "python")).lower().startswith(("python", "ipython")):
            return []
        return list(_cells(data))
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError) as error:
        raise UnreadableSource(
            f"is not a valid notebook ({error}); it may be cut short or contain a merge conflict"
        ) from error


def _items(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The span of each value in an array, or of each key and value in an object."""
    at = start + 1
    while True:
        gap = _GAP.match(text, at)
        at = gap.end() if gap else at
        if text[at] in "]}":
            return
        end = _DECODER.raw_decode(text, at)[1]
        yield at, end
        at = end


def _members(text: str, start: int) -> dict[str, tuple[int, int]]:
    if text[start] != "{":
        raise TypeError("an object is missing")
    spans = _items(text, start)
    return {text[first + 1 : last - 1]: next(spans) for first, last in spans}


def _cells(data: bytes) -> Iterator[Cell]:
    text = data.decode("latin-1")  # one character for each byte, so the offsets stay the same
    cells = _members(text, text.index("{"))["cells"][0]
    if text[cells] != "[":
        raise TypeError("its cells are not a list")
    for number, (start, _) in enumerate(_items(text, cells), 1):
        members = _members(text, start)
        if text[slice(*members["cell_type"])] != '"code"' or "source" not in members:
            continue
        source = members["source"]
        is_list = text[source[0]] == "["
        spans = list(_items(text, source[0])) if is_list else [source]
        if any(text[first] != '"' for first, _ in spans):
            raise TypeError(f"the source of cell {number} is not text")
        raws = [(data[first + 1 : last - 1], first + 1) for first, last in spans]
        if spans:
            separator = b'",%b"' % data[source[0] + 1 : spans[0][0]] if is_list else b""
            yield Cell(number, [Piece(_decoded(raw), raw, at) for raw, at in raws], separator)
