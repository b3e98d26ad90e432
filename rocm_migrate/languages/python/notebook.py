"""A notebook's code cells as one Python module, whose edits land in the JSON."""

from __future__ import annotations

import json
import re
from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import accumulate

from rocm_migrate.engine.edits import Edit
from rocm_migrate.engine.findings import Category, Finding, Fix
from rocm_migrate.engine.project import LARGEST_NOTEBOOK
from rocm_migrate.engine.source import MEGABYTE, Place, line_starts
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.python.notebook_json import Cell, Piece, code_cells
from rocm_migrate.languages.python.parsing import Parsed, as_utf8, parse, parse_strictly
from rocm_migrate.languages.python.source import PythonCode
from rocm_migrate.system.caching import cached_property

_CELL_MAGIC = re.compile(rb"\s*%%(\w+)")
_MAGICS_WITH_PYTHON = {b"time", b"timeit", b"capture", b"prun"}
_MAGIC_LINE = re.compile(
    rb"([ \t]*(?:[\w.,]+[\w., ]*=[ \t]*(?=[%!]))?)"
    rb"([%!?].*|[\w.*]+\?\??\s*|(?:pip|conda|cd|ls|cat|mkdir|rm|cp|mv|run) [^=(].*)"
)
_WORTH_READING = re.compile(rb"""\.cuda\b|["']cuda|(?:import|from) +(?:tensorrt|pycuda|cuda)""")

_cells_of = lru_cache(maxsize=1)(code_cells)


def _code(cell: Cell) -> bytes:
    return b"".join(piece.code for piece in cell.pieces) + b"\n"


class NotebookCode(PythonCode):
    """`code` has the magics as they are written; the parser sees them masked."""

    max_bytes = LARGEST_NOTEBOOK
    encoding = "utf-8"

    @classmethod
    def code_of(cls, data: bytes) -> bytes:
        code = b"".join(map(_code, _cells_of(data)))
        if len(code) > PythonCode.max_bytes:
            limit = PythonCode.max_bytes // MEGABYTE
            raise UnreadableSource(f"has more code than the limit of {limit} MB")
        return code

    @classmethod
    def check_rewrite(cls, before: bytes, after: bytes) -> None:
        parse(b"".join(map(_for_parser, code_cells(after))))

    @cached_property
    def _parsed(self) -> Parsed:
        return parse(b"".join(map(_for_parser, _cells_of(self.data))))

    @cached_property
    def _pieces(self) -> list[tuple[Cell, Piece]]:
        return [(cell, piece) for cell in _cells_of(self.data) for piece in cell.pieces]

    @cached_property
    def _piece_starts(self) -> list[int]:
        lengths = (len(piece.code) + (piece is cell.pieces[-1]) for cell, piece in self._pieces)
        return [0, *accumulate(lengths)][:-1]

    @cached_property
    def _file_line_starts(self) -> list[int]:
        return line_starts(self.data)

    def _locate(self, offset: int, *, is_end: bool = False) -> tuple[Cell, Piece, int]:
        """On the border of two strings, an end is in the first and a start in the second."""
        index = max((bisect_left if is_end else bisect_right)(self._piece_starts, offset) - 1, 0)
        cell, piece = self._pieces[index]
        return cell, piece, piece.offset_in_file(offset - self._piece_starts[index])

    def edit(self, where: Place, text: str, rank: int = 0) -> Edit:
        start, end = self.span(where)
        cell, _, first = self._locate(start)
        last = self._locate(end, is_end=True)[2] if end > start else first
        lines = [json.dumps(line, ensure_ascii=False)[1:-1].encode() for line in text.split("\n")]
        return Edit(first, last, (b"\\n" + cell.separator).join(lines), rank)

    def _finding(self, category: Category, where: Place, message: str, fix: Fix | None) -> Finding:
        finding = super()._finding(category, where, message, fix)
        start, end = self.span(where)
        cell, _, first = self._locate(start)
        last = max(first, self._locate(end, is_end=True)[2])
        line, end_line = (bisect_right(self._file_line_starts, at) for at in (first, last))
        column = len(self.data[self._file_line_starts[line - 1] : first].decode()) + 1
        return finding._replace(line=line, column=column, end_line=end_line, cell=cell.number)


def _for_parser(cell: Cell) -> bytes:
    """The cell with its magics masked, or blank if it contains no Python that matters."""
    code = as_utf8(_code(cell), "utf-8")
    blank = re.sub(rb"[^\n]", b" ", code)
    magic = _CELL_MAGIC.match(code)
    if magic and magic[1] not in _MAGICS_WITH_PYTHON:
        return blank
    lines = code.split(b"\n")
    while _mask_one_magic(lines):
        pass
    masked = b"\n".join(lines)
    try:
        parse(masked)
    except UnreadableSource as error:
        if _WORTH_READING.search(masked):
            raise UnreadableSource(f"cell {cell.number} {error}") from error
        return blank
    return masked


def _mask_one_magic(lines: list[bytes]) -> bool:
    """The parser says which line is no Python: `%` may also start a line inside brackets."""
    try:
        parse_strictly(b"\n".join(lines))
    except SyntaxError as error:
        suspects = range(min(error.lineno or 1, len(lines)) - 1, -1, -1)
    else:
        return False
    for index in suspects:
        magic = _MAGIC_LINE.fullmatch(lines[index])
        if magic:
            continued = lines[index].endswith(b"\\")
            lines[index] = magic[1] + b"0".ljust(len(magic[2]))
            while continued and (index := index + 1) < len(lines):
                continued = lines[index].endswith(b"\\")
                lines[index] = b" " * len(lines[index])
            return True
    return False
