"""All of clang's errors, each with its notes and the edits that clang suggests."""

import codecs
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

# Every compilation gets these, so that `verify` can reuse the results of `--fix`.
FLAGS = ("-ferror-limit=0", "-fdiagnostics-parseable-fixits")
_MESSAGE = re.compile(r"(.+?):(\d+):(\d+): (?:fatal )?(error|warning|note): (.*)")
_FIX_IT = re.compile(r'fix-it:"(.+?)":\{(\d+):(\d+)-(\d+):(\d+)\}:"(.*)"')


class Position(NamedTuple):
    path: str | None
    """In the project; None for a system header."""
    line: int
    column: int
    """In bytes, from 1."""


class Suggestion(NamedTuple):
    start: Position
    end: Position
    text: str


@dataclass
class Diagnostic:
    position: Position
    text: str
    suggestions: list[Suggestion] = field(default_factory=list)
    notes: list["Diagnostic"] = field(default_factory=list)


def errors_in(output: str, root: Path) -> list[Diagnostic]:
    def position(path: str, line: str, column: str) -> Position:
        file = Path(os.path.normpath(root / path))
        inside = file.relative_to(root).as_posix() if file.is_relative_to(root) else None
        return Position(inside, int(line), int(column))

    errors: list[Diagnostic] = []
    latest: Diagnostic | None = None  # the error or warning that the next notes belong to
    for line in output.splitlines():
        if (match := _FIX_IT.fullmatch(line)) and latest:
            start, end = position(*match.group(1, 2, 3)), position(*match.group(1, 4, 5))
            text = codecs.decode(match[6], "unicode_escape")
            [latest, *latest.notes][-1].suggestions.append(Suggestion(start, end, text))
        elif match := _MESSAGE.fullmatch(line):
            diagnostic = Diagnostic(position(*match.group(1, 2, 3)), match[5])
            if match[4] != "note":
                latest = diagnostic
                errors += [diagnostic] if match[4] == "error" else []
            elif latest:
                latest.notes.append(diagnostic)
    return errors
