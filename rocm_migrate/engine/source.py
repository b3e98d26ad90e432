"""A file as a rule sees it."""

from __future__ import annotations

import codecs
from bisect import bisect_right
from collections.abc import Callable, Hashable
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar, cast

from rocm_migrate.engine.edits import Edit, Span
from rocm_migrate.engine.findings import Category, Finding, Fix

if TYPE_CHECKING:
    from rocm_migrate.engine.project import Project

Answer = TypeVar("Answer")
MEGABYTE = 1 << 20
_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Located(Protocol):
    """A syntax node that its source model can place."""

    lineno: int


def line_starts(data: bytes) -> list[int]:
    """Where each line starts, breaking at LF, CRLF and CR."""
    starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
    return starts if data.endswith((b"\n", b"\r")) else starts[:-1] or [0]


class Source:
    """The bytes of one file, with the means to make findings and edits on them.

    Spans are byte offsets into `code`. That is the file itself, except in a notebook or in UTF-16,
    so make edits with `edit` and `insert`, which know the way back to the file's own bytes.
    Subclass it to give rules a syntax model; one instance serves all rules on a file.
    """

    max_bytes: ClassVar[int] = 16 * MEGABYTE
    head_bytes: ClassVar[int | None] = None

    def __init__(self, project: Project, path: str, data: bytes) -> None:
        self.project = project
        self.path = path
        self.data = data
        self.code = self.code_of(data)
        self._facts: dict[Hashable, Any] = {}

    @classmethod
    def model_for(cls, path: str) -> type[Source]:
        """The model for files with this path's suffix."""
        return cls

    @classmethod
    def code_of(cls, data: bytes) -> bytes:
        """The bytes that triggers and rules search."""
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return data.decode("utf-16", "replace").encode()
        return data

    @classmethod
    def check_rewrite(cls, before: bytes, after: bytes) -> None:
        """Raise UnreadableSource if the planned edits have broken the file's syntax."""

    def fact(self, compute: Callable[..., Answer], *arguments: object) -> Answer:
        """`compute(source, *arguments)`, worked out once for this file."""
        key = (compute, *arguments)
        if key not in self._facts:
            self._facts[key] = compute(self, *arguments)
        return cast(Answer, self._facts[key])

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def start(self) -> int:
        """Where the code starts, after any byte order mark."""
        return len(codecs.BOM_UTF8) if self.code.startswith(codecs.BOM_UTF8) else 0

    @cached_property
    def encoding(self) -> str:
        return next((name for bom, name in _BOMS.items() if self.data.startswith(bom)), "utf-8")

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.code)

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

    def newline_at(self, offset: int) -> str:
        """The line ending in use at this place."""
        line = self.line_at(offset)
        for neighbour in (line, max(line - 1, 1)):
            end = self.line_span(neighbour)[1]
            for ending in ("\r\n", "\n", "\r"):
                if self.code.startswith(ending.encode(), end):
                    return ending
        return "\n"

    def span(self, where: Span | Located) -> Span:
        return where if isinstance(where, tuple) else self.line_span(where.lineno)

    def text(self, where: Span | Located) -> str:
        """The code at a place. Bytes that do not decode come back unchanged through `edit`."""
        start, end = self.span(where)
        encoding = self.encoding if self.code is self.data else "utf-8"
        return self.code[start:end].decode(encoding, "surrogateescape")

    def edit(self, where: Span | Located, text: str, rank: int = 0) -> Edit:
        """Replace a place. Each line break in `text` becomes the file's own line ending."""
        start, end = self.span(where)
        if "\n" in text:
            text = text.replace("\r\n", "\n").replace("\n", self.newline_at(start))
        return Edit(self._in_file(start), self._in_file(end), self._encode(text, start), rank)

    def insert(self, offset: int, text: str, rank: int = 0) -> Edit:
        return self.edit((offset, offset), text, rank)

    def works(self, where: Span | Located, message: str, fix: Fix | None = None) -> Finding:
        """A place that runs on ROCm as it is. A fix makes it portable."""
        return self._finding(Category.WORKS, where, message, fix)

    def own_port(self, where: Span | Located, message: str) -> Finding:
        """A place that shows that the project has a ROCm port of its own. Reports say so."""
        return self.works(where, message)._replace(own_port=True)

    def mechanical(
        self, where: Span | Located, message: str, fix: Fix, *, blocking: bool = True
    ) -> Finding:
        """A place that fails on ROCm, with its fix. It is reported as manual if that is unsafe."""
        category = Category.MANUAL if fix.unsafe_because else Category.MECHANICAL
        finding = self._finding(category, where, message, fix)
        return finding if blocking else finding._replace(blocking=False)

    def manual(self, where: Span | Located, message: str, *, blocking: bool = True) -> Finding:
        """A place that needs a person. The message says what they should do.

        Pass `blocking=False` if the project gives right results on an AMD GPU all the same.
        """
        finding = self._finding(Category.MANUAL, where, message, None)
        return finding if blocking else finding._replace(blocking=False)

    def _finding(
        self, category: Category, where: Span | Located, message: str, fix: Fix | None
    ) -> Finding:
        start, end = self.span(where)
        line = self.line_at(start)
        column = len(self.text((self.line_span(line)[0], start))) + 1
        end_line = self.line_at(max(start, end - 1))
        if fix and fix.unsafe_because:
            message = f"{message.rstrip('.')}. The fix is unsafe: {fix.unsafe_because.rstrip('.')}."
        blocking = category is Category.MANUAL
        return Finding(category, self.path, line, column, end_line, message, fix, blocking=blocking)

    def _in_file(self, offset: int) -> int:
        if self.code is self.data:
            return offset
        return len(self.code[:offset].decode().encode("utf-16"))

    def _encode(self, text: str, offset: int) -> bytes:
        return text.encode(self.encoding, "surrogateescape")


class FileHead(Source):
    """Only the first bytes of a file, for rules about binary files of any size."""

    head_bytes = 4096
