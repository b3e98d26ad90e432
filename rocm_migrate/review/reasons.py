"""Why a step's changes are made: for each rule, what it finds, and one line of the project's."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from rocm_migrate.engine.edits import apply_edits
from rocm_migrate.engine.findings import Finding
from rocm_migrate.engine.project import Project
from rocm_migrate.engine.registry import all_rules
from rocm_migrate.system.text import without_bom
from rocm_migrate.system.wording import counted

_MOST_CANDIDATES = 40
_COMFORTABLE_LINE = 66
_LONGEST_LINE = 120
# A forge acts on these in a commit message, where nothing can mark them as code.
_REFERENCE = re.compile(r"[#!]\d|@\w|://|\bgh-\d|\[(skip|no|ci) ", re.IGNORECASE)


class Reason(NamedTuple):
    text: str
    example: Sequence[str]  # a line before and after, as in a diff; or nothing


def reasons_for(project: Project, fixed: Sequence[Finding]) -> list[Reason]:
    summaries = {rule.name: rule.summary for rule in all_rules()}
    by_rule: dict[str, list[Finding]] = defaultdict(list)
    for finding in fixed:
        by_rule[finding.rule].append(finding)
    return [
        Reason(f"{summaries[rule]} ({counted(len(alike), 'location')})", _example(project, alike))
        for rule, alike in sorted(by_rule.items(), key=lambda item: -len(item[1]))
    ]


def _example(project: Project, findings: Sequence[Finding]) -> Sequence[str]:
    """The one nearest the top folder that fits a commit message, else the shortest."""
    lines: dict[tuple[str, int], list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda finding: finding.path.count("/")):
        # In other languages one line is only part of a guarded change, and misleads.
        if finding.path.endswith(".py"):
            lines[finding.path, finding.line].append(finding)
    tried = (_changed_line(project, alike) for alike in islice(lines.values(), _MOST_CANDIDATES))
    examples = [example for example in tried if example and _width(example) <= _LONGEST_LINE]
    return min(examples, key=lambda example: max(_width(example), _COMFORTABLE_LINE), default=())


def _width(example: Sequence[str]) -> int:
    return max(map(len, example))


def _changed_line(project: Project, findings: Sequence[Finding]) -> Sequence[str]:
    edits = sorted(edit for finding in findings if finding.fix for edit in finding.fix.edits)
    if not edits:
        return ()
    data = project.read(findings[0].path) or b""
    start = data.rfind(b"\n", 0, edits[0].start) + 1
    old = data[start : edits[-1].end + _LONGEST_LINE].partition(b"\n")[0]
    if edits[-1].end > start + len(old):
        return ()
    new = apply_edits(old, (e._replace(start=e.start - start, end=e.end - start) for e in edits))
    before, after = (
        without_bom(line).decode("utf-8", "surrogateescape").strip() for line in (old, new)
    )
    usable = before and (before + after).isprintable() and not _REFERENCE.search(before)
    return (f"- {before}", f"+ {after}") if usable else ()
