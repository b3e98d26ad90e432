"""A file as a rule sees it."""

from __future__ import annotations

import functools
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, ClassVar, Protocol

from rocm_migrate.engine.edits import Edit, Span
from rocm_migrate.engine.findings import Category, Finding, Fix
from rocm_migrate.engine.memo import Memo
from rocm_migrate.engine.project import LARGEST_SOURCE, Project
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.text import decode, indentation, text_start, utf16_encoding

MEGABYTE = 1 << 20


class Located(Protocol):
    """A syntax node that its source model can locate."""

    lineno: int


class Stretch(Protocol):
    """Anything that knows its own offsets, such as a token."""

    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


Place = Span | Located | Stretch


def line_starts(data: bytes) -> list[int]:
    """Where each line starts, breaking at LF, CRLF and CR."""
    starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
    return starts if data.endswith((b"\n", b"\r")) else starts[:-1] or [0]


class Source(Memo):
    """The bytes of one file, with the means to make findings and edits on them.

    Spans are byte offsets into `code`. That is the file itself, except in a notebook or in UTF-16,
    so make edits with `edit` and `insert`, which know the way back to the file's own bytes.
    Subclass it to give rules a syntax model; one instance serves all rules on a file.
    """

    max_bytes: ClassVar[int] = LARGEST_SOURCE
    head_bytes: ClassVar[int | None] = None
    is_shared: ClassVar[bool] = False
    """Whether rules get the same instance that `project.source` gives, which stays in memory."""

    def __init__(self, project: Project, path: str, data: bytes) -> None:
        self.project = project
        self.path = path
        self.data = data
        self.code = self.code_of(data)
        self._facts = {}
        self._last_column = 0, 1  # an offset, and its column

    @classmethod
    def model_for(cls, path: str) -> type[Source]:
        """The model for files with this path's suffix."""
        return cls

    @classmethod
    def code_of(cls, data: bytes) -> bytes:
        """The bytes that triggers and rules search."""
        return decode(data).encode() if utf16_encoding(data) else data

    @classmethod
    def check_rewrite(cls, before: bytes, after: bytes) -> None:
        """Raise UnreadableSource if the planned edits have broken the file's syntax."""

    def forget(self) -> None:
        """Drop everything that was computed from the bytes. That frees a syntax tree at once."""
        self._facts.clear()
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), functools.cached_property):
                delattr(self, name)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def start(self) -> int:
        """Where the code starts, after any byte order mark."""
        return text_start(self.code)

    @cached_property
    def encoding(self) -> str:
        return utf16_encoding(self.data) or "utf-8"

    @cached_property
    def _line_starts(self) -> Sequence[int]:
        return array("q", line_starts(self.code))

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_span(self, line: int) -> Span:
        """A line, counted from 1, without its ending."""
        starts = self._line_starts
        start = starts[line - 1] or self.start
        end = starts[line] if line < len(starts) else len(self.code)
        while end > start and self.code[end - 1] in b"\r\n":
            end -= 1
        return start, end

    def indent_at(self, offset: int) -> str:
        """The spaces and tabs with which the line at this location starts."""
        return self.fact(_indent_of_line, self.line_at(offset))

    def newline_at(self, offset: int) -> str:
        """The line ending in use at this location."""
        line = self.line_at(offset)
        for neighbour in (line, max(line - 1, 1)):
            end = self.line_span(neighbour)[1]
            for ending in ("\r\n", "\n", "\r"):
                if self.code.startswith(ending.encode(), end):
                    return ending
        return "\n"

    def span(self, where: Place) -> Span:
        place: Any = where
        if hasattr(place, "end"):  # before the test for a tuple, as a token is one too
            return place.start, place.end
        return where if isinstance(where, tuple) else self.line_span(place.lineno)

    def text(self, where: Place) -> str:
        """The code at a location. Bytes that do not decode come back unchanged through `edit`."""
        start, end = self.span(where)
        encoding = self.encoding if self.code is self.data else "utf-8"
        return self.code[start:end].decode(encoding, "surrogateescape")

    def edit(self, where: Place, text: str, rank: int = 0) -> Edit:
        """Replace a location. Each line break in `text` becomes the file's own line ending."""
        start, end = self.span(where)
        if "\n" in text:
            text = text.replace("\r\n", "\n").replace("\n", self.newline_at(start))
        return Edit(self._in_file(start), self._in_file(end), self._encode(text, start), rank)

    def insert(self, offset: int, text: str, rank: int = 0) -> Edit:
        return self.edit((offset, offset), text, rank)

    def works(self, where: Place, message: str, fix: Fix | None = None) -> Finding:
        """A location that runs on ROCm as it is. A fix makes it portable."""
        return self._finding(Category.WORKS, where, message, fix)

    def own_port(self, where: Place, message: str) -> Finding:
        """A location that shows that the project has a ROCm port of its own. Reports say so."""
        return self.works(where, message)._replace(own_port=True)

    def mechanical(self, where: Place, message: str, fix: Fix, *, blocking: bool = True) -> Finding:
        """A location that fails on ROCm, with its fix. An unsafe fix makes it manual."""
        category = Category.MANUAL if fix.unsafe_because else Category.MECHANICAL
        finding = self._finding(category, where, message, fix)
        return finding if blocking else finding._replace(blocking=False)

    def manual(self, where: Place, message: str, *, blocking: bool = True) -> Finding:
        """A location that needs a person. The message says what they should do.

        Pass `blocking=False` if the project gives right results on an AMD GPU anyway.
        """
        finding = self._finding(Category.MANUAL, where, message, None)
        return finding if blocking else finding._replace(blocking=False)

    def _finding(self, category: Category, where: Place, message: str, fix: Fix | None) -> Finding:
        start, end = self.span(where)
        line = self.line_at(start)
        column = self._column(self.line_span(line)[0], start)
        end_line = self.line_at(max(start, end - 1))
        if fix and fix.unsafe_because:
            message = f"{message.rstrip('.')}. The fix is unsafe: {fix.unsafe_because.rstrip('.')}."
        blocking = category is Category.MANUAL
        return Finding(
            category,
            self.path,
            line,
            column,
            end_line,
            message,
            fix,
            blocking=blocking,
            span=(start, end),
        )

    def _column(self, line_start: int, offset: int) -> int:
        """Counts from the last finding, as one long line may have many."""
        known, column = self._last_column
        if not line_start < known <= offset:
            known, column = line_start, 1
        self._last_column = offset, column + len(self.text((known, offset)))
        return self._last_column[1]

    def _in_file(self, offset: int) -> int:
        if self.code is self.data:
            return offset
        return len(self.code[:offset].decode().encode("utf-16"))

    def _encode(self, text: str, offset: int) -> bytes:
        return text.encode(self.encoding, "surrogateescape")


def _indent_of_line(source: Source, line: int) -> str:
    return indentation(source.text(source.line_span(line)))


class FileHead(Source):
    """Only the first bytes of a file, for rules about binary files of any size."""

    head_bytes = 4096
