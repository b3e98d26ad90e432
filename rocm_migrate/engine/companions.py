"""The life cycle of a generated file, such as the `.hip` file or the Dockerfile for ROCm.

The file is regenerated when its source changes, unless a person has edited it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from rocm_migrate.engine.findings import Concern, Need
from rocm_migrate.engine.generated import is_edited, is_generated, is_made_from
from rocm_migrate.engine.plan import Planner
from rocm_migrate.engine.project import Project
from rocm_migrate.system.caching import cached_property


class FileState(Enum):
    """The state of a generated file's path."""

    MISSING = "missing"
    CURRENT = "current"  # made from this source; a person may have edited it since
    STALE = "stale"  # the source has changed and nobody edited it, so it can be regenerated
    EDITED = "edited"  # stale, and a person has edited it
    FOREIGN = "foreign"  # a file that was not generated has this path


class Step(Enum):
    """How a change gets into a generated file."""

    DONE = "done"  # the file already contains the change
    ADD = "add"
    UPDATE = "update"
    BY_HAND = "by-hand"  # the file is current and lacks the change, but a person has edited it
    OUTDATED = "outdated"  # its source has changed, but a person has edited it
    IN_THE_WAY = "in-the-way"  # a file that was not generated has this path

    @property
    def writes(self) -> bool:
        return self in (Step.ADD, Step.UPDATE)


@dataclass(frozen=True)
class Companion:
    """The generated file at `path`, whether or not it exists. It depends only on `source`."""

    project: Project
    path: str
    source: bytes

    @property
    def content(self) -> bytes:
        """The file's bytes on disk, which are empty if it does not exist."""
        return self.project.read(self.path) or b""

    @cached_property
    def _is_edited(self) -> bool:
        return is_edited(self.content)

    @cached_property
    def state(self) -> FileState:
        if not is_generated(self.content):
            return FileState.FOREIGN if self.project.is_taken(self.path) else FileState.MISSING
        if is_made_from(self.content, self.source):
            return FileState.CURRENT
        return FileState.EDITED if self._is_edited else FileState.STALE

    def step(self, *, has_change: bool = True) -> Step:
        """How to deliver a change. Pass `has_change=False` if even a current file lacks it."""
        if self.state is not FileState.CURRENT:
            return _STEPS[self.state]
        if has_change:
            return Step.DONE
        return Step.BY_HAND if self._is_edited else Step.UPDATE


_STEPS = {
    FileState.MISSING: Step.ADD,
    FileState.STALE: Step.UPDATE,
    FileState.EDITED: Step.OUTDATED,
    FileState.FOREIGN: Step.IN_THE_WAY,
}


def file_state(project: Project, path: str, source: bytes) -> FileState:
    return Companion(project, path, source).state


@dataclass(frozen=True)
class GeneratedFile(Need):
    """A stamped file to add or to regenerate."""

    path: str
    content: bytes
    concern: Concern

    @classmethod
    def meet(cls, needs: Sequence[GeneratedFile], plan: Planner) -> None:
        for need in needs:
            plan.create(need.path, need.content, need.concern)
