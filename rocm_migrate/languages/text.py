"""A file as text, the same however it was saved."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable

from rocm_migrate.engine.edits import Edit, Span, apply_edits, outermost
from rocm_migrate.engine.source import Source
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.text import Utf8Offsets

_NOT_UTF8 = dict.fromkeys(range(0xDC80, 0xDD00), "\N{REPLACEMENT CHARACTER}")


class TextFile(Source):
    """`string` has LF line ends, a final one too, and no byte order mark.

    The models of shell commands, YAML, Dockerfiles and packaging files read `string`, and their
    spans index it. `place` gives the span for a finding or an edit.
    """

    @cached_property
    def _exact(self) -> str:
        text = re.sub(r"\r\n?", "\n", self.text((self.start, len(self.code))))
        return text if text.endswith("\n") else f"{text}\n"

    @cached_property
    def string(self) -> str:
        return self._exact.translate(_NOT_UTF8)

    @cached_property
    def _lines(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.string))]

    @cached_property
    def _offsets(self) -> Utf8Offsets:
        return Utf8Offsets(self._exact)

    def has(self, pattern: str) -> bool:
        """Whether a regex matches anywhere. The text is searched once for each."""
        return self.fact(_has, pattern)

    def place(self, span: Span) -> Span:
        return self._in_code(span[0]), self._in_code(span[1])

    def _in_code(self, offset: int) -> int:
        offset = min(offset, len(self.string) - 1)
        line = bisect_right(self._lines, offset)
        column = self._offsets.of(offset) - self._offsets.of(self._lines[line - 1])
        return self.line_span(line)[0] + column


def _has(file: TextFile, pattern: str) -> bool:
    return bool(re.search(pattern, file.string))


def whole_lines(text: str, span: Span) -> Span:
    """The lines that a span touches, with their last line break."""
    end = text.find("\n", max(span[0], span[1] - 1))
    return text.rfind("\n", 0, span[0]) + 1, len(text) if end < 0 else end + 1


def edited_part(text: str, span: Span, edits: Iterable[Edit]) -> str:
    """One part of a text, after the edits that lie in it."""
    start, end = span
    moved = (Edit(max(edit.start - start, 0), edit.end - start, edit.text) for edit in edits)
    return apply_edits(text[start:end], outermost(moved))


def one_line(text: str) -> str:
    """A user's text, fit for a message or a comment."""
    return " ".join(text.replace("\\\n", " ").split())
