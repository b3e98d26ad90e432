"""The code at a finding, as a person would see it in an editor."""

import json
import re
from bisect import bisect_right
from typing import NamedTuple

from rocm_migrate.engine.findings import Finding
from rocm_migrate.engine.project import Project
from rocm_migrate.engine.source import Source, line_starts
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.system.wording import shortened, visible

_WIDEST = 240
_MOST_LINES = 6


class Line(NamedTuple):
    number: int  # in a notebook, within the cell
    text: str
    is_found: bool  # rather than context


class Excerpts:
    """Keeps the lines of the files that it has read."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._files: dict[str, list[str]] = {}
        self._notebooks: dict[str, _Notebook] = {}

    def lines(self, finding: Finding, context: int = 0) -> list[Line]:
        """Nothing for a binary file."""
        lines, first, column = self._locate(finding)
        last = first + min(finding.end_line - finding.line, _MOST_LINES - 1)
        return [
            Line(at, _clipped(lines[at - 1], column if at == first else 1), first <= at <= last)
            for at in range(max(first - context, 1), min(last + context, len(lines)) + 1)
        ]

    def first_line(self, finding: Finding, width: int = 100) -> str:
        """Without its indent. A long line is cut so that the finding stays in view."""
        lines, first, column = self._locate(finding)
        line = lines[first - 1] if first <= len(lines) else ""
        return _around(line.replace("\t", " "), column, width)

    def _locate(self, finding: Finding) -> tuple[list[str], int, int]:
        """The lines of the finding's file or cell, and its line and column among them."""
        if finding.cell:
            if finding.path not in self._notebooks:
                self._notebooks[finding.path] = _Notebook(self._project.read(finding.path) or b"")
            return self._notebooks[finding.path].locate(finding)
        if finding.path not in self._files:
            self._files[finding.path] = self._read(finding)
        return self._files[finding.path], finding.line, finding.column

    def _read(self, finding: Finding) -> list[str]:
        model = finding.model or Source
        source = None if model.head_bytes else self._project.source(finding.path, model)
        if source is None or b"\0" in source.code:
            return []
        span = source.start, len(source.code)
        try:
            text = source.text(span)
        except UnreadableSource:
            text = source.code[source.start :].decode("utf-8", "replace")
        return _split(text)


class _Notebook:
    def __init__(self, data: bytes) -> None:
        from rocm_migrate.languages.python.notebook_json import code_cells

        self._data = data
        self._starts = line_starts(data)
        self._cells = {cell.number: cell.pieces for cell in code_cells(data)}

    def locate(self, finding: Finding) -> tuple[list[str], int, int]:
        pieces = self._cells[finding.cell or 0]
        start = self._starts[finding.line - 1]
        ahead = self._data[start : start + 4 * finding.column].decode("utf-8", "ignore")
        offset = start + len(ahead[: finding.column - 1].encode())
        index = max(bisect_right(pieces, offset, key=lambda piece: piece.start) - 1, 0)
        texts = [piece.code.decode() for piece in pieces]
        inside = json.loads(b'"%b"' % pieces[index].raw[: offset - pieces[index].start])
        above = _split("".join([*texts[:index], inside, "^"]))
        return _split("".join(texts)), len(above), len(above[-1])


def _split(text: str) -> list[str]:
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")


def _around(line: str, column: int, width: int) -> str:
    before = visible(line[: column - 1].lstrip()[-width - 1 :])
    after = visible(line[column - 1 :].rstrip()[: width + 1])
    room = max(width - len(after), width // 4)
    if len(before) > room:
        before = "..." + re.sub(r"^(\w+|.)\s*", "", before[2 - room :])  # from a whole word
    return shortened((before + after).strip(), width)


def _clipped(line: str, column: int) -> str:
    start = column - _WIDEST // 4 if len(line) > _WIDEST and column > _WIDEST // 2 else 0
    end = start + _WIDEST
    text = "..." * (start > 0) + line[start:end] + "..." * (end < len(line))
    return visible(text.expandtabs(4).rstrip())
