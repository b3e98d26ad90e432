"""Compares a command's outputs on two GPUs, ignoring timings, GPU names and rounding."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import NamedTuple

_LONGEST_LINE = 100_000
_VARYING_WORD = re.compile(r"gfx[0-9a-f]+(?::\w+[+-])*|\b0x[57][0-9a-f]{11}\b")  # a GPU, a pointer
_NUMBER = re.compile(r"((?<![\w.])[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)")
_NO_RESULT_FOLLOWS = re.compile(
    r"(?i)(?:time\b|timing|elapsed|took|duration|latency|bandwidth|throughput|speed ?up|"
    r"performance|flops|clock|capability|\bSM\b|warp[ _]?size|wave(?:front)?[ _]?size)[^,;]{0,24}$"
)
_UNIT_OF_SPEED = re.compile(
    r"(?i) ?\(?(?:[mun\xb5]?s|[mun]?secs?|(?:milli|micro|nano)?seconds?|cycles|fps|[kmgt]?flops?"
    r"|\w+/s(?:ec)?)\b"
)
# A sum that is added up in another order differs by about this much in single precision.
_RELATIVE_ROUNDING, _ABSOLUTE_ROUNDING = 1e-4, 1e-6

Slot = tuple[tuple[str, ...], int]  # the words of a line, and the position of a number among them


class Difference(NamedTuple):
    """A line of each output. None where one output has fewer lines."""

    first: str | None
    second: str | None


class _Line(NamedTuple):
    words: tuple[str, ...]
    numbers: tuple[str, ...]  # "" for a number that is not a result, such as a time

    @classmethod
    def of(cls, text: str, unsteady: Collection[Slot]) -> "_Line":
        parts = _NUMBER.split(" ".join(_VARYING_WORD.sub("_", text[:_LONGEST_LINE]).split()))
        words = tuple(parts[::2])
        has_unsteady = (words, -1) in unsteady

        def is_result(index: int) -> bool:
            before, after = words[index][-80:], words[index + 1]
            if _NO_RESULT_FOLLOWS.search(before) or _UNIT_OF_SPEED.match(after):
                return False
            return not (has_unsteady and (words, index) in unsteady)

        return cls(words, tuple(n if is_result(i) else "" for i, n in enumerate(parts[1::2])))

    def agrees_with(self, other: "_Line") -> bool:
        return self.words == other.words and all(map(_are_close, self.numbers, other.numbers))


def _are_close(first: str, second: str) -> bool:
    if first == second or not re.search("[.eE]", first + second):
        return first == second
    tolerances = {"rel_tol": _RELATIVE_ROUNDING, "abs_tol": _ABSOLUTE_ROUNDING}
    return math.isclose(float(first), float(second), **tolerances)


def unsteady_numbers(output: str, again: str) -> set[Slot]:
    """The numbers that differ between two runs on the same GPU, such as a time with no unit."""
    slots = set()
    for texts in zip(output.splitlines(), again.splitlines(), strict=False):
        first, second = (_Line.of(text, ()) for text in texts)
        pairs = enumerate(zip(first.numbers, second.numbers, strict=False))
        if first.words == second.words and (varied := [i for i, (a, b) in pairs if a != b]):
            slots |= {(first.words, index) for index in (-1, *varied)}
    return slots


def differences(first: str, second: str, unsteady: Collection[Slot] = ()) -> list[Difference]:
    """Ignores the order of lines, since the order of a kernel's printf depends on the waves."""
    sides = [
        [(text, _Line.of(text, unsteady)) for text in output.splitlines() if text.strip()]
        for output in (first, second)
    ]
    shared = Counter(line for _, line in sides[0]) & Counter(line for _, line in sides[1])
    rests = [_without(side, shared.copy()) for side in sides]
    return [
        Difference(a and a[0], b and b[0])
        for a, b in zip_longest(*rests)
        if not (a and b and a[1].agrees_with(b[1]))
    ]


def _without(side: Sequence[tuple[str, _Line]], shared: Counter[_Line]) -> list[tuple[str, _Line]]:
    rest = []
    for text, line in side:
        shared[line] -= 1
        if shared[line] < 0:
            rest.append((text, line))
    return rest
