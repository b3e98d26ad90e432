"""SARIF 2.1.0 for code scanning: one run for each project."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from rocm_migrate import __version__
from rocm_migrate.engine.findings import Finding
from rocm_migrate.engine.rules import Rule
from rocm_migrate.reports.folding import rules_by_name
from rocm_migrate.reports.report import Failure, Report, Survey
from rocm_migrate.reports.sections import Section
from rocm_migrate.system.wording import visible

MOST_RESULTS = 25_000  # GitHub rejects a run with more
MOST_RUNS = 20  # and a file with more runs
_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = dict(zip(Section, ("error", "warning", "warning", "note"), strict=True))
_FINGERPRINTS = ("codeHash/v1", "primaryLocationLineHash")  # GitHub reads only the second
_DRIVER = {"name": "rocm-migrate", "version": __version__}

Object = dict[str, Any]


def sarif_report(survey: Survey) -> str:
    runs = [*map(_run, survey.ranked), *map(_failed_run, survey.failures)]
    if not survey.only:
        names = [report.name for report in survey.ranked] + [name for name, _ in survey.failures]
        for run, name in zip(runs, names, strict=True):
            run["automationDetails"] = {"id": f"rocm-migrate/{visible(name)}/"}
        if len(runs) > MOST_RUNS:
            runs[MOST_RUNS - 1 :] = [_joined(runs[MOST_RUNS - 1 :], names[MOST_RUNS - 1 :])]
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": runs}, indent=2) + "\n"


def _joined(runs: Sequence[Object], names: Sequence[str]) -> Object:
    """One run for several projects. Each result names its project."""
    rules = {rule["id"]: rule for run in runs for rule in run["tool"]["driver"].get("rules", ())}
    results = [
        {
            **result,
            "ruleIndex": list(rules).index(result["ruleId"]),
            "partialFingerprints": {
                k: f"{v}:{name}" for k, v in result["partialFingerprints"].items()
            },
            "properties": {**result["properties"], "project": name},
        }
        for run, name in zip(runs, map(visible, names), strict=True)
        for result in run.get("results", ())
    ]
    invocations = [invocation for run in runs for invocation in run["invocations"]]
    return {
        "tool": {"driver": {**_DRIVER, "rules": list(rules.values())}},
        "invocations": invocations,
        "columnKind": "unicodeCodePoints",
        "results": results[:MOST_RESULTS],
        "automationDetails": {"id": "rocm-migrate/other projects/"},
    }


def _run(report: Report) -> Object:
    analysis = report.analysis
    # Code that works is an alert only where `apply` would change it.
    portable = analysis.project.settings.profile != "minimal"
    alerts = [
        finding
        for section in Section
        for finding in report.findings(section)
        if section is not Section.WORKS or (portable and finding.fix)
    ]
    notices = [
        {
            "level": "note" if entry.routine else "warning",
            "message": _message(f"Not analysed: {entry.reason}"),
            "locations": [{"physicalLocation": {"artifactLocation": _artifact(entry.path)}}],
        }
        for entry in analysis.skipped
    ]
    if len(alerts) > MOST_RESULTS:
        words = f"Only the {MOST_RESULTS:,} most severe of {len(alerts):,} results are listed."
        notices.append({"level": "warning", "message": _message(words)})
        del alerts[MOST_RESULTS:]
    worst = {finding.rule: Section.of(finding) for finding in reversed(alerts)}
    names = sorted(worst)
    rules = rules_by_name()
    return {
        "tool": {"driver": {**_DRIVER, "rules": [_rule(rules[n], worst[n]) for n in names]}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "columnKind": "unicodeCodePoints",
        "results": list(_results(report, alerts, names)),
        "properties": {
            "verdict": analysis.verdict,
            "score": analysis.score,
            "fully_analysed": not analysis.gaps,
            "own_port": bool(analysis.own_port),
        },
    }


def _failed_run(failure: Failure) -> Object:
    """It has no `results`: an empty list would close the project's open alerts."""
    notices = [{"level": "error", "message": _message(failure.reason)}]
    return {
        "tool": {"driver": _DRIVER},
        "invocations": [{"executionSuccessful": False, "toolExecutionNotifications": notices}],
    }


def _rule(rule: Rule, worst: Section) -> Object:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.doc, "markdown": rule.doc},
        "defaultConfiguration": {"level": _LEVELS[worst]},
        "properties": {"tags": ["rocm", rule.group]},
    }


def _results(report: Report, findings: Sequence[Finding], rules: list[str]) -> Iterator[Object]:
    seen: Counter[str] = Counter()
    for finding in findings:
        # Without the line's number, so that an alert survives edits above it.
        identity = ascii((finding.rule, finding.path, report.excerpts.first_line(finding)))
        digest = hashlib.sha256(identity.encode()).hexdigest()[:16]
        seen[digest] += 1
        region = {
            "startLine": finding.line,
            "startColumn": finding.column,
            "endLine": finding.end_line,
        }
        cell = f"Cell {finding.cell}: " if finding.cell else ""
        location = {"artifactLocation": _artifact(finding.path), "region": region}
        yield {
            "ruleId": finding.rule,
            "ruleIndex": rules.index(finding.rule),
            "level": _LEVELS[Section.of(finding)],
            "message": _message(cell + finding.message),
            "locations": [{"physicalLocation": location}],
            "partialFingerprints": dict.fromkeys(_FINGERPRINTS, f"{digest}:{seen[digest]}"),
            "properties": {
                "category": finding.category.value,
                "blocking": finding.blocking,
                "fix": finding.fix.safety.value if finding.fix else None,
            },
        }


def _artifact(path: str) -> Object:
    return {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"}


def _message(text: str) -> Object:
    """In a SARIF message, braces mark a placeholder and `[text](target)` a link."""
    text = re.sub(r"[{}]", r"\g<0>\g<0>", visible(text))
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text}
