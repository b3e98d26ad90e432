"""One self-contained page. The summary is plain HTML; a script draws the files on demand."""

import base64
import hashlib
import re
import textwrap
from collections import defaultdict
from dataclasses import replace
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from rocm_migrate import __version__
from rocm_migrate.engine.findings import Concern, Finding
from rocm_migrate.engine.plan import FileChange, fixable
from rocm_migrate.engine.port import Port
from rocm_migrate.engine.rules import EXAMPLE
from rocm_migrate.reports.folding import fold, fold_skipped, grouped, rules_by_name
from rocm_migrate.reports.hunks import hunk_lines
from rocm_migrate.reports.report import (
    RANKING_HEADER,
    RANKING_NUMBERS,
    Report,
    Survey,
    location,
)
from rocm_migrate.reports.sections import Section
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.wording import counted, visible

_CONTEXT = dict(zip(Section, (2, 0, 0, 0), strict=True))
_FEW_BLOCKERS = 15
_WIDEST_DIFF_LINE = 1000  # a notebook's outputs contain whole pictures on one line


def html_report(survey: Survey) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(prose=_prose, manual=_manual, counted=counted, location=location)
    style, script = _asset("page.css"), _asset("page.js")
    return environment.from_string(_asset("page.html")).render(
        survey=survey,
        projects=[_Project(report) for report in survey.ranked],
        sections=list(Section),
        ranking_header=RANKING_HEADER,
        ranking_numbers=RANKING_NUMBERS,
        version=__version__,
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}",
    )


def _asset(name: str) -> str:
    return (files("rocm_migrate.reports") / "page" / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _prose(text: str) -> Markup:
    """Backticks mark code."""
    parts = enumerate(re.split("`([^`]+)`", visible(text)))
    return Markup().join(Markup("<code>%s</code>") % part if at % 2 else part for at, part in parts)


def _manual(doc: str) -> Markup:
    """A rule's docstring after its first paragraph. Examples, lists and tables keep their lines."""
    blocks = []
    for at, part in enumerate(EXAMPLE.split(doc.partition("\n\n")[2])):
        for block in [part] if at % 2 else filter(None, part.strip("\n").split("\n\n")):
            if at % 2 or block.startswith(("    ", "- ", "|")):
                blocks.append(Markup("<pre>%s</pre>") % textwrap.dedent(block))
            else:
                blocks.append(Markup("<p>%s</p>") % _prose(" ".join(block.split())))
    return Markup().join(blocks)


class _Project:
    """What the template shows of one project."""

    def __init__(self, report: Report) -> None:
        self.report = report
        project, findings = report.analysis.project, report.analysis.findings
        self.blockers = fold(report.findings(Section.BLOCKERS))
        self.advice = fold(report.findings(Section.ADVICE))
        self.has_few_blockers = report.count(Section.BLOCKERS) <= _FEW_BLOCKERS
        self.skipped = fold_skipped(report.analysis.skipped)
        accepted = fixable(findings, project.settings)
        self.plan = Port.of(report.analysis, accepted).plan
        self.diffs = {change.path: _diff(change) for change in self.plan.changes}
        self.edited = [self.diffs[c.path] for c in self.plan.changes if c.before is not None]
        self.created = [self.diffs[c.path] for c in self.plan.changes if c.before is None]
        added = (change for change in self.plan.changes if change.before is None)
        self.helper = [change for change in added if change.generated_for is Concern.HELPER]
        bolder = fixable(findings, replace(project.settings, unsafe_fixes=True))
        self.unsafe_fixes = len(bolder) - len(accepted)
        self._unsafe_changes = (
            Port.of(report.analysis, bolder).plan.changes if self.unsafe_fixes else ()
        )

    def count_down_to(self, last: Section) -> int:
        """The findings of this section, and of those that are worse."""
        sections = list(Section)
        return sum(map(self.report.count, sections[: sections.index(last) + 1]))

    @cached_property
    def rules(self) -> list[dict[str, Any]]:
        known = rules_by_name()
        rows: list[dict[str, Any]] = [
            {
                "rule": known[name],
                "counts": [sum(Section.of(f) is section for f in found) for section in Section],
            }
            for name, found in grouped(self.report.analysis.findings, lambda f: f.rule).items()
        ]
        return sorted(rows, key=lambda row: [-count for count in row["counts"]])

    def data(self) -> dict[str, Any]:
        """For page.js. Findings with the same message share a topic, which keeps the page small."""
        fixed = set(map(id, self.plan.fixed))
        topics: dict[tuple[str, ...], int] = {}
        locations = defaultdict(list)
        for section in Section:
            for finding in self.report.findings(section):
                fix = _fix_state(finding, id(finding) in fixed)
                topic = section.value, finding.rule, visible(finding.message), fix
                lines = self.report.excerpts.lines(finding, _CONTEXT[section])
                number = topics.setdefault(topic, len(topics))
                locations[finding.path].append([number, finding.line, finding.cell, lines])
        safe = {change.path: change.after for change in self.plan.changes}
        unsafe = {c.path: _diff(c) for c in self._unsafe_changes if c.after != safe.get(c.path)}
        entries = [
            {
                "path": visible(path),
                "locations": locations.get(path, []),
                "diff": self.diffs.get(path),
                "unsafeDiff": unsafe.get(path),
            }
            for path in sorted({*locations, *self.diffs, *unsafe})
        ]
        return {"topics": list(topics), "files": entries}


def _fix_state(finding: Finding, is_in_patch: bool) -> str:
    if is_in_patch:
        return "in the patch"
    if finding.fix is None:
        return ""
    return "unsafe fix" if finding.fix.unsafe_because else "not in the patch"


def _diff(change: FileChange) -> dict[str, Any]:
    lines = hunk_lines(change, _WIDEST_DIFF_LINE)
    return {
        "lines": lines,
        "added": sum(line.startswith("+") for line in lines),
        "removed": sum(line.startswith("-") for line in lines),
        "isNew": change.before is None,
    }
