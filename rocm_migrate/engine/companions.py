"""The life cycle of a generated file, such as the `.hip` file or the Dockerfile for ROCm.

It is added, made again when its source changes, and left alone once a person has edited it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from rocm_migrate.engine.findings import Concern, Need
from rocm_migrate.engine.generated import is_edited, is_generated, is_made_from
from rocm_migrate.engine.plan import Planner
from rocm_migrate.engine.project import Project


class Twin(Enum):
    """The state of a generated file's path."""

    MISSING = "missing"
    CURRENT = "current"  # made from this source; a person may have edited it since
    STALE = "stale"  # made from another source and untouched, so it can be made again
    EDITED = "edited"  # stale, and a person has edited it
    FOREIGN = "foreign"  # something that was not generated is there


class Step(Enum):
    """How a change gets into a generated file."""

    DONE = "done"  # it is there
    ADD = "add"
    UPDATE = "update"
    BY_HAND = "by-hand"  # the file is current and lacks the change, but a person has edited it
    OUTDATED = "outdated"  # its source has changed, but a person has edited it
    IN_THE_WAY = "in-the-way"  # something that was not generated has its path

    @property
    def writes(self) -> bool:
        return self in (Step.ADD, Step.UPDATE)


@dataclass(frozen=True)
class Companion:
    """The generated file at `path`, whether or not it exists. `source` is all it depends on."""

    project: Project
    path: str
    source: bytes

    @property
    def content(self) -> bytes:
        """What is there now."""
        return self.project.read(self.path) or b""

    @cached_property
    def _is_edited(self) -> bool:
        return is_edited(self.content)

    @cached_property
    def state(self) -> Twin:
        if not is_generated(self.content):
            return Twin.FOREIGN if self.project.is_taken(self.path) else Twin.MISSING
        if is_made_from(self.content, self.source):
            return Twin.CURRENT
        return Twin.EDITED if self._is_edited else Twin.STALE

    def step(self, *, has_change: bool = True) -> Step:
        """What a change takes. Pass `has_change=False` if even a current file lacks it."""
        if self.state is not Twin.CURRENT:
            return _STEPS[self.state]
        if has_change:
            return Step.DONE
        return Step.BY_HAND if self._is_edited else Step.UPDATE


_STEPS = {
    Twin.MISSING: Step.ADD,
    Twin.STALE: Step.UPDATE,
    Twin.EDITED: Step.OUTDATED,
    Twin.FOREIGN: Step.IN_THE_WAY,
}


def twin_state(project: Project, path: str, source: bytes) -> Twin:
    return Companion(project, path, source).state


@dataclass(frozen=True)
class GeneratedFile(Need):
    """A stamped file to add, or to make again."""

    path: str
    content: bytes
    concern: Concern

    @classmethod
    def meet(cls, needs: Sequence[GeneratedFile], plan: Planner) -> None:
        for need in needs:
            plan.create(need.path, need.content, need.concern)
