"""What the models of CMake files and Makefiles share."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import cached_property
from typing import NamedTuple, Protocol, TypeVar

from rocm_migrate.api import Project, Source, UnreadableSource
from rocm_migrate.hipify.analysis.layouts import Layout, Layouts


class Word(NamedTuple):
    text: str
    start: int
    end: int

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end


class Side(Enum):
    """Which builds a statement is part of."""

    BOTH = "both"
    HIP = "hip"
    NVIDIA = "nvidia"  # a test of USE_HIP keeps it from HIP
    OTHER_SYSTEM = "other-system"  # Windows or macOS only
    LINUX = "linux"  # said of a test only: its `else` is for other systems

    @property
    def is_shared(self) -> bool:
        """Written for CUDA on Linux, whether or not HIP skips it now."""
        return self in (Side.BOTH, Side.NVIDIA)


def side_of(branches: Iterable[Sequence[Side]]) -> Side:
    """For each open conditional: where each of its tests so far holds, with BOTH for `else`."""
    sides = set()
    for *earlier, current in branches:
        sides.add(Side.NVIDIA if Side.HIP in earlier else current)
        if Side.NVIDIA in earlier:
            sides.add(Side.HIP)
        if Side.LINUX in earlier:
            sides.add(Side.OTHER_SYSTEM)
    order = (Side.NVIDIA, Side.HIP, Side.OTHER_SYSTEM)
    return next((side for side in order if side in sides), Side.BOTH)


def are_an_extensions(project: Project, sources: Iterable[str]) -> bool:
    """Whether the `.cu` files among these are all left for PyTorch to translate."""
    layouts = (project.fact(Layouts).of(path) for path in sources if path.endswith(".cu"))
    return set(layouts) == {Layout.TORCH_EXTENSION}


class BuildFile(Source):
    @cached_property
    def chars(self) -> str:
        """One character a byte, so that offsets are the same, and `edit` restores any byte."""
        if self.code is not self.data:
            raise UnreadableSource(
                "is saved as UTF-16, which no build tool reads; save it as UTF-8"
            )
        return self.code.decode("ascii", "surrogateescape")


class _Placed(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


Item = TypeVar("Item")


def runs_of(items: Iterable[Item], place: Callable[[Item], _Placed], text: str) -> list[list[Item]]:
    """Statements on consecutive lines go together, so that one conditional serves them all."""
    runs: list[list[Item]] = []
    for item in items:
        between = text[place(runs[-1][-1]).end : place(item).start] if runs else "first"
        if between.strip() or between.count("\n") > 1:
            runs.append([])
        runs[-1].append(item)
    return runs
