"""Turns accepted findings into the one set of file changes from which every output is made."""

from __future__ import annotations

import os
import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rocm_migrate.engine.edits import Edit, EditSet, apply_edits
from rocm_migrate.engine.findings import (
    Category,
    Concern,
    Finding,
    Need,
    Requirement,
    Skipped,
)
from rocm_migrate.engine.generated import is_edited
from rocm_migrate.engine.memo import Memo
from rocm_migrate.engine.paths import folders_above, is_within
from rocm_migrate.engine.project import Project
from rocm_migrate.engine.source import Source
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.settings import Settings
from rocm_migrate.system.memory import collector_paused


@dataclass(frozen=True)
class FileChange(Memo):
    path: str
    before: bytes | None  # None for a new file
    after: bytes
    edits: Sequence[Edit] = ()  # sorted; they tell the diff where to look
    generated_for: Concern | None = None  # None for an edit to the user's own file
    translated_from: str | None = None  # the source of a generated file that is a translation
    _facts: dict[Hashable, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    @property
    def is_generated_code(self) -> bool:
        """False for a generated requirements file or Dockerfile, which a maintainer has to read."""
        return self.generated_for in (Concern.HELPER, Concern.KERNELS, Concern.BUILD)


@dataclass(frozen=True)
class Plan:
    changes: Sequence[FileChange]
    fixed: Sequence[Finding]
    requirements: Sequence[Requirement]
    skipped: Sequence[Skipped]  # fixes that had to be withdrawn
    refused: Sequence[tuple[Finding, Skipped]] = ()  # those of them that no later run can make


class _Refused(Exception):
    """A change cannot be made, so the fixes that led to it are withdrawn."""

    def __init__(self, path: str, reason: str) -> None:
        self.skipped = Skipped(path, reason)


class Planner:
    """Collects the edits and new files of a plan. `Need.meet` adds to it."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.requirements: list[Requirement] = []
        self._edits: dict[str, EditSet] = defaultdict(EditSet)
        self._created: dict[str, FileChange] = {}

    def edit(self, path: str, edits: Iterable[Edit]) -> bool:
        """Add edits to a file's original bytes. False, with none added, if they overlap others."""
        if not self.project.has(path) or self.project.read(path) is None:
            raise _Refused(path, "has to be edited, and cannot be read")
        if path in self.project.excluded:
            raise _Refused(path, "is excluded, so the fixes that need an edit of it are left out")
        return self._edits[path].add(edits)

    def edits_of(self, path: str) -> list[Edit]:
        return list(self._edits.get(path, ()))

    def create(
        self, path: str, content: bytes, concern: Concern, *, translated_from: str | None = None
    ) -> None:
        """Add a generated file, or replace one that nobody has edited."""
        root = self.project.root
        outside = path != posixpath.normpath(path) or path.startswith(("/", "../"))
        if outside or not is_within(path, self.project.base):
            raise _Refused(path, "would be outside the project")
        for folder in folders_above(path):
            full = root / folder
            if folder and os.path.lexists(full) and (full.is_symlink() or not full.is_dir()):
                raise _Refused(path, f"cannot be added, as {folder} is a file or a symbolic link")
        before = self.project.read(path)
        if before != content and self.project.is_taken(path) and (not before or is_edited(before)):
            raise _Refused(path, "is in the way of a generated file; move it, and run again")
        change = FileChange(path, before, content, (), concern, translated_from)
        self._created.setdefault(path, change)

    def changes(self) -> list[FileChange]:
        changes = list(self._created.values())
        for path in self._edits.keys() - self._created.keys():
            before = self.project.read(path) or b""
            edits = self.edits_of(path)
            changes.append(FileChange(path, before, apply_edits(before, edits), edits))
        # The helper goes last, so that a reviewer sees the project's own code first.
        changes.sort(key=lambda change: (change.generated_for is Concern.HELPER, change.path))
        return [change for change in changes if change.before != change.after]


def fixable(findings: Iterable[Finding], settings: Settings) -> list[Finding]:
    """The findings whose fixes these settings accept."""
    return [
        finding
        for finding in findings
        if finding.fix
        and (settings.unsafe_fixes or not finding.fix.unsafe_because)
        and (settings.profile != "minimal" or finding.category is not Category.WORKS)
    ]


@collector_paused()
def build_plan(project: Project, accepted: Sequence[Finding]) -> Plan:
    """Plan the fixes of exactly these findings, with the imports and files that they need."""
    withdrawn: list[Skipped] = []
    refused: list[tuple[Finding, Skipped]] = []
    while True:
        try:
            plan = _attempt(project, accepted)
        except _Refused as refusal:
            withdrawn.append(refusal.skipped)
            offered, accepted = accepted, _without_cause(project, accepted, refusal.skipped.path)
            kept = set(map(id, accepted))
            refused += [(f, refusal.skipped) for f in offered if id(f) not in kept]
        else:
            return replace(plan, skipped=[*withdrawn, *plan.skipped], refused=refused)


def _without_cause(project: Project, findings: Sequence[Finding], path: str) -> list[Finding]:
    """Drop the fixes in `path`. If it has none, drop those of each file that needs `path`."""
    kept = [finding for finding in findings if finding.path != path]
    if len(kept) < len(findings):
        return kept
    by_file: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_file[finding.path].append(finding)
    kept = []
    for group in by_file.values():
        try:
            _attempt(project, group)
        except _Refused as refusal:
            if refusal.skipped.path == path:
                continue
        kept += group
    return kept if len(kept) < len(findings) else []


def _attempt(project: Project, accepted: Sequence[Finding]) -> Plan:
    planner = Planner(project)
    fixed, skipped = [], []
    needs: dict[type[Need], dict[Need, None]] = defaultdict(dict)
    models: dict[str, set[type[Source]]] = defaultdict(set)
    for finding in accepted:
        if finding.fix is None:
            continue
        if finding.fix.edits and not planner.edit(finding.path, finding.fix.edits):
            reason = f"the {finding.rule} fix on line {finding.line} overlaps another; run again"
            skipped.append(Skipped(finding.path, reason))
            continue
        fixed.append(finding)
        models[finding.path].add(finding.model or Source)
        for need in finding.fix.needs:
            needs[type(need)][need] = None
    for kind, alike in needs.items():
        kind.meet(list(alike), planner)

    changes = planner.changes()
    for change in changes:
        for model in models[change.path] if change.edits else ():
            try:
                model.check_rewrite(change.before or b"", change.after)
            except UnreadableSource as error:
                reason = f"left unchanged, as the rewrite would break it ({error})"
                raise _Refused(change.path, reason) from error
    requirements = {requirement.package: requirement for requirement in planner.requirements}
    return Plan(changes, fixed, [requirements[name] for name in sorted(requirements)], skipped)
