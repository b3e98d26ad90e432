"""A plan and the work that remains after it, as summaries and pull requests report them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from rocm_migrate.engine.analysis import Analysis
from rocm_migrate.engine.attributes import with_attributes
from rocm_migrate.engine.findings import Category, Finding
from rocm_migrate.engine.notes import notes_of
from rocm_migrate.engine.patch import render_patch
from rocm_migrate.engine.plan import FileChange, Plan, build_plan, fixable
from rocm_migrate.engine.project import Project
from rocm_migrate.system.caching import cached_property


@dataclass(frozen=True)
class Port:
    analysis: Analysis
    plan: Plan

    @classmethod
    def of(cls, analysis: Analysis, accepted: Sequence[Finding] | None = None) -> "Port":
        """The port with these fixes, or with all that the settings accept."""
        if accepted is None:
            accepted = fixable(analysis.findings, analysis.project.settings)
        plan = build_plan(analysis.project, accepted)
        return cls(analysis, replace(plan, changes=with_attributes(analysis.project, plan.changes)))

    @property
    def project(self) -> Project:
        return self.analysis.project

    @cached_property
    def patch(self) -> bytes:
        return render_patch(self.plan.changes)

    @cached_property
    def notes(self) -> list[str]:
        return notes_of(self.plan.fixed)

    @cached_property
    def _unfixed(self) -> list[Finding]:
        fixed = set(map(id, self.plan.fixed))
        return [finding for finding in self.analysis.findings if id(finding) not in fixed]

    @cached_property
    def blockers(self) -> list[Finding]:
        """What still stops the project on ROCm afterwards."""
        return [f for f in self.left if f.blocking or f.category is Category.MECHANICAL]

    @cached_property
    def advice(self) -> list[Finding]:
        """The manual work that is left, and does not block."""
        return [f for f in self.left if f.category is Category.MANUAL and not f.blocking]

    @cached_property
    def left(self) -> list[Finding]:
        """The findings that the port does not fix, with their line numbers in the ported files."""
        left = [finding for finding in self._unfixed if finding.category is not Category.WORKS]
        paths = {finding.path for finding in left}
        shifts = {c.path: _LineShift(c) for c in self.plan.changes if c.path in paths}
        return [f._replace(line=shifts[f.path](f.line)) if f.path in shifts else f for f in left]

    @cached_property
    def unsafe_fixes_left(self) -> int:
        """How many more fixes `--unsafe-fixes` would make."""
        settings = self.project.settings
        more = fixable(self._unfixed, replace(settings, unsafe_fixes=True))
        return len(more) - len(fixable(self._unfixed, settings))


def with_refused_fixes_as_blockers(analysis: Analysis) -> Analysis:
    """A project is not ready after `apply` if `apply` cannot make a fix that it needs."""
    needed = [finding for finding in analysis.findings if finding.category is Category.MECHANICAL]
    refused = {id(f): why for f, why in build_plan(analysis.project, needed).refused}

    def checked(finding: Finding) -> Finding:
        if not (why := refused.get(id(finding))):
            return finding
        message = f"{finding.message} `apply` cannot make the fix. {why.path}: {why.reason}."
        return finding._replace(category=Category.MANUAL, message=message, fix=None, blocking=True)

    return replace(analysis, findings=list(map(checked, analysis.findings)))


class _LineShift:
    def __init__(self, change: FileChange) -> None:
        before = change.before or b""
        ending = b"\n" if b"\n" in before else b"\r"
        self._starts = [0, *accumulate(len(line) + 1 for line in before.split(ending))]
        self._ends = [edit.end for edit in change.edits]
        growth = (e.text.count(ending) - before.count(ending, e.start, e.end) for e in change.edits)
        self._growth = [0, *accumulate(growth)]

    def __call__(self, line: int) -> int:
        start = self._starts[min(line, len(self._starts)) - 1]
        return line + self._growth[bisect_right(self._ends, start)]
