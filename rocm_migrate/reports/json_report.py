"""The report for programs. Fields may be added, and none is ever taken away."""

import json
from typing import Any

from rocm_migrate import __version__
from rocm_migrate.engine.findings import Category, Finding
from rocm_migrate.reports.parts import Part
from rocm_migrate.reports.report import Report, Survey
from rocm_migrate.reports.sections import Section

SCHEMA_VERSION = 1


def json_report(survey: Survey) -> str:
    document: dict[str, Any] = {"schema_version": SCHEMA_VERSION, "tool_version": __version__}
    if survey.only:
        document |= _project(survey.only)
    else:
        document["projects"] = [
            {"name": r.name, "url": r.url, "commit": r.commit, **_project(r)} for r in survey.ranked
        ]
        document["failed"] = [failure._asdict() for failure in survey.failures]
    return json.dumps(document, indent=2) + "\n"


def _project(report: Report) -> dict[str, Any]:
    analysis = report.analysis
    counts = {category.value: analysis.counts[category] for category in Category}
    return {
        "score": analysis.score,
        "verdict": analysis.verdict,
        "fully_analysed": not analysis.gaps,
        "summary": {
            **counts,
            "blocking": report.count(Section.BLOCKERS),
            "files_scanned": analysis.files_scanned,
        },
        "own_port": [{"path": f.path, "line": f.line} for f in analysis.own_port],
        "parts": [_part(part) for part in report.parts],
        "findings": [_finding(finding) for finding in analysis.findings],
        "skipped": [{"path": entry.path, "reason": entry.reason} for entry in analysis.skipped],
    }


def _part(part: Part) -> dict[str, Any]:
    return {
        "path": part.path,
        "verdict": part.verdict,
        "fully_analysed": part.is_fully_analysed,
        "blocked_by": [
            {"rule": first.rule, "count": locations, "path": first.path, "line": first.line}
            for first, locations in part.causes
        ],
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "category": finding.category.value,
        "blocking": finding.blocking,
        "path": finding.path,
        "line": finding.line,
        "column": finding.column,
        "end_line": finding.end_line,
        "message": finding.message,
        "fix": finding.fix.safety.value if finding.fix else None,
        **({"cell": finding.cell} if finding.cell else {}),
    }
