"""The file for ROCm that is generated from a project file, and the findings that lead to it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rocm_migrate.api import (
    Category,
    Companion,
    Concern,
    Finding,
    Fix,
    GeneratedFile,
    Need,
    Note,
    Project,
    Source,
    Span,
    Step,
    TextFile,
    paths,
    stamp,
)
from rocm_migrate.codemods.environments.comments import REMINDER_START, reminder_line
from rocm_migrate.codemods.environments.names import own_counterpart
from rocm_migrate.codemods.pytorch.own_support import as_far_as_supported


@dataclass(eq=False)
class Port:
    """The port of one file. Without a `body`, there is nothing to generate.

    A mechanical finding is one that the generated file resolves. `findings_of` adds its fix.
    """

    file: TextFile
    findings: list[Finding] = field(default_factory=list)
    reminders: dict[Finding, str] = field(default_factory=dict)  # the subjects of `TODO` comments
    path: str = ""
    body: str = ""
    depends_on: str = ""
    keep_first: int = 0
    blocks: bool = True  # false for a file that the project runs without
    unsafe_because: str | None = None
    usage: str = ""  # one sentence for all ROCm files of its kind
    instead: str = ""  # advice that replaces a ROCm file which would be trivial
    uses: list[Port] = field(default_factory=list)  # the ROCm files that this one names

    @property
    def origin(self) -> str:
        return self.file.path

    @property
    def resolves_a_finding(self) -> bool:
        return any(finding.category is Category.MECHANICAL for finding in self.findings)

    def companion(self) -> Companion:
        source = "\0".join([self.depends_on, *sorted({used.path for used in self.uses})])
        return Companion(self.file.project, self.path, source.encode())

    def report(
        self, span: Span, message: str, reminder: str = "", blocking: bool = True
    ) -> Finding:
        """`reminder` is the subject of a TODO comment, and makes the finding manual."""
        return self.report_at(self.file, self.file.place(span), message, reminder, blocking)

    def report_at(
        self, file: Source, location: Span, message: str, reminder: str = "", blocking: bool = True
    ) -> Finding:
        if reminder:
            finding = file.manual(location, message, blocking=blocking and self.blocks)
            self.reminders[finding] = reminder
        else:
            finding = file.mechanical(location, message, Fix())
        self.findings.append(finding)
        return finding

    def with_used(self) -> list[Port]:
        ports: list[Port] = [self]
        for port in ports:
            ports += [used for used in port.uses if used not in ports]
        return ports


def is_usable(project: Project, port: Port) -> bool:
    """Whether another ROCm file may name this one: it is there, or it can be made."""
    if not port.body:
        return False
    step = port.companion().step()
    if step is Step.ADD and port.origin not in project.fact(_targets):
        return False
    return step is not Step.IN_THE_WAY and not own_counterpart(project, port.path)


def _targets(project: Project) -> frozenset[str]:
    return frozenset(project.targets)


def _fix(port: Port, pending: Sequence[Port]) -> Fix:
    needs: list[Need] = [Note(port.usage)] if port.usage else []
    for each in pending:
        content = stamp(
            each.body.encode(),
            origin=paths.last_part(each.origin),
            source=each.companion().source,
            keep_first=each.keep_first,
            path=each.path,
        )
        needs.append(GeneratedFile(each.path, content, Concern.DEPENDENCIES))
    return Fix((), needs, next(filter(None, (each.unsafe_because for each in pending)), None))


def findings_of(source: TextFile, port: Port) -> Iterator[Finding]:
    return (as_far_as_supported(each, source.project) for each in _findings(source, port))


def _obsolete_reminders(port: Port, lines: set[str]) -> list[str]:
    """The subjects that an earlier release left to the user, and that this one can port."""
    current = {line.lstrip() for line in port.body.split("\n")}
    older = (line for line in sorted(lines - current) if line.startswith(REMINDER_START))
    subjects = (line.removeprefix(REMINDER_START) for line in older)
    return [subject for subject in subjects if subject in port.file.string]


def _findings(source: TextFile, port: Port) -> Iterator[Finding]:
    project = source.project
    if not port.findings:
        return
    own = own_counterpart(project, port.path) if port.path else None
    if own or not port.body:
        for found in port.findings:
            if own:
                message = f"This is for NVIDIA; the project has `{own}` for ROCm."
                yield source.works(found.span, message)
            elif found in port.reminders:
                yield found
            else:
                yield source.manual(found.span, found.message, blocking=port.blocks)
        return

    step = port.companion().step()
    if port.instead and step is Step.ADD:
        for found in port.findings:
            yield source.works(found.span, f"{found.message} {port.instead}")
        return
    pending = [each for each in port.with_used() if each.companion().step().writes]
    fix = _fix(port, pending)
    current = project.source(port.path, TextFile) if step is Step.DONE else None
    lines = {line.lstrip() for line in current.string.split("\n")} if current else None
    for portable in _obsolete_reminders(port, lines or set()):
        at = port.file.string.index(portable)
        message = (
            f"`{port.path}` still has a TODO comment for `{portable}`, which this release can "
            "port. Delete that file, and run `apply` again."
        )
        if port.origin == source.path:
            yield source.manual(source.place((at, at)), message, blocking=port.blocks)
    for found in port.findings:
        where, subject = found.span, port.reminders.get(found)
        if subject and (lines is None or reminder_line(subject) in lines):
            yield found
        elif step is Step.OUTDATED:
            advice = (
                "Bring it up to date and delete the stamp at its top, or delete it and run again."
            )
            message = f"`{port.path}` was edited by hand, and this file has changed since. {advice}"
            yield source.manual(where, message, blocking=port.blocks)
        elif step is Step.IN_THE_WAY:
            advice = f"`{port.path}` exists already. Port it, or move it and run `apply` again."
            yield source.manual(where, f"{found.message} {advice}", blocking=port.blocks)
        elif pending:
            verb = "adds" if step is Step.ADD else "updates"
            yield source.mechanical(
                where, f"{found.message} The fix {verb} `{port.path}`.", fix, blocking=port.blocks
            )
        else:
            yield source.works(where, f"This is for NVIDIA; `{port.path}` is for ROCm.")
