"""Asks about each fix, in the manner of `git add -p`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from rocm_migrate.engine.edits import EditSet, apply_edits
from rocm_migrate.engine.findings import Category, Concern, Finding, Fix
from rocm_migrate.engine.plan import FileChange, build_plan
from rocm_migrate.engine.project import Project
from rocm_migrate.reports.hunks import DIFF_COLOURS, hunk_lines
from rocm_migrate.system.wording import counted

_ANSWERS = {
    "y": "yes, make this change",
    "n": "no, leave it as it is",
    "a": "make this and all later changes of this rule",
    "d": "leave this and all later changes of this rule",
    "q": "quit, and make only the changes accepted so far (Ctrl-C makes none)",
}
_WORDS = {"yes": "y", "no": "n", "all": "a", "quit": "q", **{key: key for key in _ANSWERS}}
_MOST_LINES = 60
_LONGEST_LINE = 400


class Terminal(NamedTuple):
    show: Callable[[str, str | None], None]  # a line, and its colour
    ask: Callable[[str], str | None]  # None at the end of the input


def choose(project: Project, findings: Sequence[Finding], terminal: Terminal) -> list[Finding]:
    """The findings that the user accepts, in their first order."""
    changes = _distinct_changes(findings)
    left = Counter(alike[0].rule for alike in changes)
    for_rule: dict[str, str] = {}
    accepted: set[int] = set()
    for number, alike in enumerate(changes, 1):
        finding = alike[0]
        left[finding.rule] -= 1
        answer = for_rule.get(finding.rule)
        if answer is None:
            for line, colour in _presentation(project, finding, left[finding.rule]):
                terminal.show(line, colour)
            answer = _answer(terminal, f"({number}/{len(changes)})")
        if answer == "q":
            break
        if answer in "ad":
            for_rule[finding.rule] = answer
        if answer in "ya":
            accepted.update(map(id, alike))
    return [finding for finding in findings if id(finding) in accepted]


def _distinct_changes(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Findings that share one fix get one question."""
    changes: dict[Hashable, list[Finding]] = defaultdict(list)
    for finding in findings:
        fix = finding.fix or Fix()
        changes[finding.path, tuple(fix.edits), tuple(fix.needs)].append(finding)
    return list(changes.values())


def _answer(terminal: Terminal, count: str) -> str:
    while True:
        reply = terminal.ask(f"{count} Make this change [{','.join(_ANSWERS)},?]? ")
        if answer := "q" if reply is None else _WORDS.get(reply.strip().lower()):
            return answer
        for key, meaning in _ANSWERS.items():
            terminal.show(f"{key} - {meaning}", "yellow")


def _presentation(
    project: Project, finding: Finding, later: int
) -> Iterator[tuple[str, str | None]]:
    where = f" cell {finding.cell}" if finding.cell else finding.line
    more = f", {later:,} more from this rule" if later else ""
    yield "", None
    yield f"{finding.path}:{where} (rule {finding.rule}{more})", "bright_white"
    yield finding.message, None
    if finding.category is Category.WORKS:
        yield "ROCm does not need this change; it makes the code portable.", None
    if finding.fix and finding.fix.unsafe_because:
        yield f"Unsafe: {finding.fix.unsafe_because}", "yellow"
    for change in _changes_of(project, finding):
        if change.path != finding.path:
            yield f"{'Adds' if change.before is None else 'Changes'} {change.path}:", "bright_white"
        lines = hunk_lines(change, _LONGEST_LINE)
        for line in lines[:_MOST_LINES]:
            yield line, DIFF_COLOURS.get(line[:1])
        if len(lines) > _MOST_LINES:
            yield f"... and {counted(len(lines) - _MOST_LINES, 'more line')}", None


def _changes_of(project: Project, finding: Finding) -> list[FileChange]:
    """A fix's own edits. One that has none is shown by the files that it brings."""
    if finding.fix and finding.fix.edits:
        edits = EditSet()
        edits.add(finding.fix.edits)
        before = project.read(finding.path) or b""
        return [FileChange(finding.path, before, apply_edits(before, edits), list(edits))]
    changes = build_plan(project, [finding]).changes
    return [c for c in changes if c.generated_for is not Concern.HELPER] or list(changes)
