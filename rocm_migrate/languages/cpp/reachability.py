"""What each file reaches through includes, as bit sets, so that a deep chain costs one pass."""

from collections.abc import Callable, Hashable, Iterable, Iterator

_FEW_BITS = 32  # up to here, arithmetic is quicker than printing a long number


class Reachability:
    """The files that `neighbours` leads to from each file, directly or not."""

    def __init__(self, neighbours: Callable[[str], Iterable[str]]) -> None:
        self._neighbours = neighbours
        self._paths: list[str] = []
        self._numbers: dict[str, int] = {}
        self._reached: dict[int, int] = {}
        self._masks: dict[str, int] = {}
        self._answers: dict[Hashable, tuple[int, int]] = {}

    def reaches(self, start: str, path: str) -> bool:
        return bool(self._mask(start) >> self._number(path) & 1)

    def where(self, start: str, question: Hashable, is_true: Callable[[str], object]) -> list[str]:
        """The start and the files it reaches, that pass a test. Each is tested only once."""
        return sorted(self._paths[n] for n in _bits(self._where(start, question, is_true)))

    def has_any(self, start: str, question: Hashable, is_true: Callable[[str], object]) -> bool:
        return bool(self._where(start, question, is_true))

    def _where(self, start: str, question: Hashable, is_true: Callable[[str], object]) -> int:
        mask = self._masks.get(start) or self._mask(start)
        asked, true = self._answers.get(question, (0, 0))
        if new := mask & ~asked:
            for number in _bits(new):
                if is_true(self._paths[number]):
                    true |= 1 << number
            # `is_true` may have asked the same question of other files meanwhile.
            also_asked, also_true = self._answers.get(question, (0, 0))
            self._answers[question] = asked | new | also_asked, true | also_true
        return mask & true

    def _number(self, path: str) -> int:
        if path not in self._numbers:
            self._numbers[path] = len(self._paths)
            self._paths.append(path)
        return self._numbers[path]

    def _mask(self, start: str) -> int:
        if (first := self._number(start)) not in self._reached:
            self._explore(first)
        self._masks[start] = self._reached[first]
        return self._reached[first]

    def _explore(self, first: int) -> None:
        """A path-based search for strong components, as files may include each other."""
        unfinished: list[int] = []
        position: dict[int, int] = {}
        components: list[tuple[int, int]] = []  # where each starts in `unfinished`, and its set
        trail: list[tuple[int, Iterator[str]]] = []

        def enter(number: int) -> None:
            position[number] = len(unfinished)
            components.append((len(unfinished), 1 << number))
            unfinished.append(number)
            trail.append((number, iter(self._neighbours(self._paths[number]))))

        def join(mask: int) -> None:
            if components:
                components[-1] = components[-1][0], components[-1][1] | mask

        enter(first)
        while trail:
            number, waiting = trail[-1]
            if (path := next(waiting, None)) is None:
                trail.pop()
                if components[-1][0] == position[number]:
                    start, mask = components.pop()
                    self._reached.update(dict.fromkeys(unfinished[start:], mask))
                    del unfinished[start:]
                    join(mask)
            elif (other := self._number(path)) in self._reached:
                join(self._reached[other])
            elif other not in position:
                enter(other)
            else:
                while components[-1][0] > position[other]:
                    join(components.pop()[1])


def _bits(mask: int) -> Iterator[int]:
    """The positions of the set bits, lowest first."""
    if mask.bit_count() <= _FEW_BITS:
        while mask:
            lowest = mask & -mask
            yield lowest.bit_length() - 1
            mask ^= lowest
        return
    digits = bin(mask)[:1:-1]
    at = digits.find("1")
    while at >= 0:
        yield at
        at = digits.find("1", at + 1)
