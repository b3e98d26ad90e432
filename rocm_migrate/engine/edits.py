"""An edit is a value that refers to the original bytes, so edits can be sorted and merged."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import AnyStr, NamedTuple

Span = tuple[int, int]


class Edit(NamedTuple):
    """Replace the bytes from `start` to `end` with `text`.

    Equal edits count once. Insertions at one offset are ordered by `rank`, then as they were added.
    """

    start: int
    end: int
    text: bytes
    rank: int = 0

    @classmethod
    def of(cls, span: Span, text: str) -> "Edit":
        """For a text that is being generated. To change a user's file, use `Source.edit`."""
        return cls(*span, text.encode("utf-8", "surrogateescape"))


def _position(edit: Edit) -> tuple[int, int, int]:
    return edit.start, edit.end, edit.rank


def apply_edits(data: AnyStr, edits: Iterable[Edit]) -> AnyStr:
    """Raises ValueError if two edits overlap. In a string, the offsets count characters."""
    pieces = []
    done = 0
    for edit in sorted(dict.fromkeys(edits), key=_position):
        if not done <= edit.start <= edit.end <= len(data):
            raise ValueError(f"{edit} overlaps another edit or lies outside the file")
        text = edit.text.decode("utf-8", "surrogateescape") if isinstance(data, str) else edit.text
        pieces += [data[done : edit.start], text]
        done = edit.end
    pieces.append(data[done:])
    return data[:0].join(pieces)


class EditSet:
    """The accepted edits of one file. If two overlap, the one that was added first is kept.

    An insertion at the start or end of a replaced span does not overlap it.
    """

    def __init__(self) -> None:
        self._edits: dict[Edit, None] = {}
        self._spans: list[Span] = []

    def add(self, edits: Iterable[Edit]) -> bool:
        """Add all of the edits, or none if one overlaps an edit that is already here."""
        new = [edit for edit in dict.fromkeys(edits) if edit not in self._edits]
        for count, edit in enumerate(new):
            span = edit.start, edit.end
            at = bisect_left(self._spans, span)
            neighbours = self._spans[max(at - 1, 0) : at + 1]
            if any(start < edit.end and edit.start < end for start, end in neighbours):
                for taken in new[:count]:
                    self._spans.remove((taken.start, taken.end))
                return False
            self._spans.insert(at, span)
        self._edits.update(dict.fromkeys(new))
        return True

    def __iter__(self) -> Iterator[Edit]:
        return iter(sorted(self._edits, key=_position))


def outermost(edits: Iterable[Edit]) -> list[Edit]:
    """The edits that do not overlap. The one that starts first, or else the wider one, is kept."""
    taken = EditSet()
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        taken.add([edit])
    return list(taken)
