"""Caches a computed result on the project or file that it describes."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

Answer = TypeVar("Answer")


class Memo:
    """The base class of `Project` and `Source`. Cache a fact about one file on its `Source`."""

    _facts: dict[Hashable, Any]

    def fact(self, compute: Callable[..., Answer], *arguments: object) -> Answer:
        """`compute(self, *arguments)`, computed once in each process."""
        key = (compute, *arguments)
        if key not in self._facts:
            self._facts[key] = compute(self, *arguments)
        return cast(Answer, self._facts[key])
