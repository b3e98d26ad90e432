"""A word of a command, in any language."""

from typing import NamedTuple

from rocm_migrate.engine.edits import Span


class Word(NamedTuple):
    text: str
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.start, self.end
