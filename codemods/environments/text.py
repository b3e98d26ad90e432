"""A project file as text, the same however it was saved."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property

from rocm_migrate.api import PythonSource, Source, Span, matches_globs

Change = tuple[Span, str]


class Text(Source):
    """`string` has no byte order mark and LF line ends. Spans in this package index it."""

    @cached_property
    def _codec(self) -> str:
        try:
            self.code.decode()
        except UnicodeDecodeError:
            return "latin-1"
        return "utf-8"

    @cached_property
    def string(self) -> str:
        text = re.sub(r"\r\n?", "\n", self.code[self.start :].decode(self._codec))
        return text if text.endswith("\n") else f"{text}\n"

    def place(self, span: Span) -> Span:
        """From a span of `string` to the place of a finding."""
        return self._byte_offset(span[0]), self._byte_offset(span[1])

    def _byte_offset(self, offset: int) -> int:
        offset = min(offset, len(self.string) - 1)
        before = self.string[self.string.rfind("\n", 0, offset) + 1 : offset]
        line_start = self.line_span(self.string.count("\n", 0, offset) + 1)[0]
        return line_start + len(before.encode(self._codec))


class ScriptSource(Source):
    """Picks the model: of a notebook, only the code cells are read."""

    @classmethod
    def model_for(cls, path: str) -> type[Source]:
        return PythonSource.model_for(path) if matches_globs(path, ["*.ipynb"]) else Text


def changed(text: str, changes: Iterable[Change]) -> str:
    """The text with these spans replaced. Of two that overlap, the earlier wins."""
    parts, done = [], 0
    for (start, end), replacement in sorted(changes, key=lambda change: change[0]):
        if start >= done:
            parts += [text[done:start], replacement]
            done = end
    return "".join([*parts, text[done:]])


def whole_lines(text: str, span: Span) -> Span:
    """The lines that a span touches, with their last line break."""
    end = text.find("\n", max(span[0], span[1] - 1))
    return text.rfind("\n", 0, span[0]) + 1, len(text) if end < 0 else end + 1


def one_line(text: str) -> str:
    """A user's text, fit for a message or a comment."""
    return " ".join(text.replace("\\\n", " ").split())
