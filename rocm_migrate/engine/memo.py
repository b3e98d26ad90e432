"""Caches a computed result on the project or file that it describes."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Answer = TypeVar("Answer")
_UNKNOWN: Any = object()


class Memo:
    """The base class of `Project` and `Source`. Cache a fact about one file on its `Source`."""

    _facts: dict[Hashable, Any]

    def fact(self, compute: Callable[..., Answer], *arguments: object) -> Answer:
        """`compute(self, *arguments)`, computed once in each process."""
        key = (compute, arguments) if arguments else compute
        answer: Answer = self._facts.get(key, _UNKNOWN)
        if answer is _UNKNOWN:
            answer = self._facts[key] = compute(self, *arguments)
        return answer
