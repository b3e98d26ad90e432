"""Findings and their fixes: what a rule reports about a location, and how it would change it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from rocm_migrate.engine.edits import Edit, Span


class Category(Enum):
    WORKS = "works"
    MECHANICAL = "mechanical"
    MANUAL = "manual"


class Safety(Enum):
    SAFE = "safe"
    UNSAFE = "unsafe"


class Concern(Enum):
    """What a change is about. A patch series has one patch for each, in this order."""

    HELPER = "helper"
    DEVICES = "devices"
    TENSORRT = "tensorrt"
    KERNELS = "kernels"
    BUILD = "build"
    DEPENDENCIES = "dependencies"


class Need:
    """Something that several fixes need and the plan adds once, such as an import or a new file.

    A subclass is a frozen dataclass at module level, as needs are hashed and pickled.
    """

    @classmethod
    def meet(cls, needs: Sequence[Any], plan: Any) -> None:
        """Add what `needs` ask for to `plan`, a `Planner`. It is called once for each subclass."""
        raise NotImplementedError


@dataclass(frozen=True)
class Requirement(Need):
    """A package that the ported project has to install. The summary names it."""

    package: str
    reason: str = ""

    @classmethod
    def meet(cls, needs: Sequence[Requirement], plan: Any) -> None:
        plan.requirements.extend(needs)


class Fix(NamedTuple):
    """Edits to the finding's own file, which apply together or not at all."""

    edits: Sequence[Edit] = ()
    needs: Sequence[Need] = ()
    unsafe_because: str | None = None

    @property
    def safety(self) -> Safety:
        return Safety.UNSAFE if self.unsafe_because else Safety.SAFE


class Finding(NamedTuple):
    category: Category
    path: str
    line: int
    column: int
    end_line: int
    message: str
    fix: Fix | None = None
    cell: int | None = None  # in a notebook, counted from 1; `line` is still the file's
    # The engine fills in these three from the rule.
    rule: str = ""
    concern: Concern = Concern.DEVICES
    model: type[Any] | None = None  # a subclass of `Source`
    # Whether it stops the project on an AMD GPU even after `apply`. Only a manual finding can.
    blocking: bool = True
    own_port: bool = False  # this code shows that the project supports ROCm by itself
    span: Span = (0, 0)  # in the source's `code`


class Skipped(NamedTuple):
    """A file or folder that was not analysed, or was left unchanged, and why."""

    path: str
    reason: str
    routine: bool = False  # an environment or build output, which needs no warning
