"""Questions about many spans of one file, each answered without a pass over them all."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from rocm_migrate.engine.source import Stretch

Item = TypeVar("Item", bound=Stretch)


class Nest(Generic[Item]):
    """Spans of which any two are either separate or nested."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._items = sorted(items, key=lambda item: (item.start, -item.end))
        self._starts = [item.start for item in self._items]
        self._parents: list[int] = []
        for index, item in enumerate(self._items):
            self._parents.append(self._holder(index - 1, item.start))

    def around(self, offset: int) -> Iterator[Item]:
        """The spans that contain an offset, from the innermost out."""
        index = self._holder(bisect_right(self._starts, offset) - 1, offset)
        while index >= 0:
            yield self._items[index]
            index = self._parents[index]

    def contains(self, offset: int) -> bool:
        return next(self.around(offset), None) is not None

    def _holder(self, index: int, offset: int) -> int:
        while index >= 0 and self._items[index].end <= offset:
            index = self._parents[index]
        return index


def between(offsets: Sequence[int], start: int, end: int) -> Sequence[int]:
    """The sorted offsets from `start` up to `end`."""
    return offsets[bisect_left(offsets, start) : bisect_left(offsets, end)]
