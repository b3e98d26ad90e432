"""Answers that are worked out once and kept with what they are about."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

Answer = TypeVar("Answer")


class Memo:
    """The base of a project and of a file. Keep a fact about one file on that file."""

    _facts: dict[Hashable, Any]

    def fact(self, compute: Callable[..., Answer], *arguments: object) -> Answer:
        """`compute(self, *arguments)`, worked out once in each process."""
        key = (compute, *arguments)
        if key not in self._facts:
            self._facts[key] = compute(self, *arguments)
        return cast(Answer, self._facts[key])
