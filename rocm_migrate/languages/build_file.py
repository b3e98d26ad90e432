"""What the models of CMake files and Makefiles share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from rocm_migrate.engine.memo import Memo
from rocm_migrate.engine.source import Source
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.text import byte_chars

Item = TypeVar("Item")


@dataclass(frozen=True)
class Branch(Memo):
    """One branch of a conditional, or the body of a loop or a function."""

    start: int
    test: str  # as written; empty for a plain `else`, a loop or a function
    previous: Branch | None = field(default=None, compare=False)  # whose test failed
    outer: Branch | None = field(default=None, compare=False)
    _facts: dict[Hashable, Any] = field(default_factory=dict, compare=False, repr=False)


class BuildFile(Source):
    @cached_property
    def chars(self) -> str:
        """The file with one character for each byte, so that spans index it too."""
        if self.code is not self.data:
            raise UnreadableSource(
                "is saved as UTF-16, which no build tool reads; save it as UTF-8"
            )
        return byte_chars(self.code)


class _Located(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


def runs_of(
    items: Iterable[Item], location: Callable[[Item], _Located], text: str
) -> list[list[Item]]:
    """Groups statements on consecutive lines, so that one conditional can enclose them."""
    runs: list[list[Item]] = []
    for item in items:
        between = text[location(runs[-1][-1]).end : location(item).start] if runs else "first"
        if between.strip() or between.count("\n") > 1:
            runs.append([])
        runs[-1].append(item)
    return runs
