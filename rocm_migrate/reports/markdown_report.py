"""The report for a job summary."""

from collections.abc import Iterable, Iterator

from rocm_migrate import __version__
from rocm_migrate.engine.findings import Finding
from rocm_migrate.reports.folding import RuleGroup, fold, fold_skipped
from rocm_migrate.reports.markdown_text import code, inline, prose, table
from rocm_migrate.reports.report import (
    RANKING_HEADER,
    RANKING_NUMBERS,
    Report,
    Survey,
    location,
)
from rocm_migrate.reports.sections import Section

MOST_BYTES = 1_000_000  # GitHub drops a step's summary of over 1 MiB
_MOST_PARTS = 50  # with one verdict
_CUT_SHORT = "**Cut short to fit a job summary.** The HTML and JSON reports have everything."
_FOOTER = f"Made by rocm-migrate {__version__}, which read the code and ran none of it."


def markdown_report(survey: Survey, *, verbose: bool = False) -> str:
    blocks = _project(survey.only, "##", verbose) if survey.only else _projects(survey, verbose)
    return "\n\n".join([*(blocks if verbose else _fitted(blocks)), _FOOTER]) + "\n"


def _fitted(blocks: Iterable[str]) -> Iterator[str]:
    size = 0
    for block in blocks:
        size += len(block.encode()) + 2
        if size > MOST_BYTES:
            yield _CUT_SHORT
            return
        yield block


def _projects(survey: Survey, verbose: bool) -> Iterator[str]:
    yield f"## ROCm readiness of {survey.headline}"
    rows = ([inline(cell) for cell in row] for row in survey.ranking())
    yield table(RANKING_HEADER, rows, right=RANKING_NUMBERS)
    if survey.failures:
        yield "### Not scanned"
        yield "\n".join(f"- {prose(failure.reason)}" for failure in survey.failures)
    for report in survey.ranked:
        yield from _project(report, "###", verbose)


def _project(report: Report, heading: str, verbose: bool) -> Iterator[str]:
    yield f"{heading} {inline(report.name)} on ROCm: {report.verdict}"
    yield f"{prose(report.headline)} **Score {report.score}/100**: {report.score_basis}"
    yield from (f"> {prose(caveat)}" for caveat in report.caveats)
    if report.parts:
        yield f"{heading}# {report.parts_title}"
        yield from _parts(report, verbose)
    for section in Section:
        groups = fold(report.findings(section), everything=verbose)
        if not groups:
            continue
        yield f"{heading}# {section.title} ({report.count(section):,})"
        if section in (Section.BLOCKERS, Section.ADVICE) or verbose:
            for group in groups:
                yield from _findings(report, group)
        else:
            rows = ([code(g.rule.name), g.extent, prose(g.rule.summary)] for g in groups)
            yield table(["Rule", "Found", "About"], rows)
        if section is Section.WORKS and report.portability_note:
            yield prose(report.portability_note)
    if skipped := report.analysis.skipped:
        yield f"{heading}# Not analysed ({len(skipped):,})"
        for reason, paths, rest in fold_skipped(skipped, everything=verbose):
            yield f"- {', '.join(map(code, paths))}{rest and ' '}{rest}: {prose(reason)}"


def _parts(report: Report, verbose: bool) -> Iterator[str]:
    rows = []
    for standing, parts in report.parts_by_standing.items():
        shown = parts if verbose else parts[:_MOST_PARTS]
        rows += [[code(part.path), standing, prose(part.blocked_by)] for part in shown]
        if len(shown) < len(parts):
            rows.append([f"and {len(parts) - len(shown):,} more", standing, ""])
    yield table(["Folder", "Verdict", "Blocked by"], rows)


def _findings(report: Report, group: RuleGroup) -> Iterator[str]:
    yield f"**{code(group.rule.name)}**: {group.extent}"
    lines = []
    for topic in group.topics:
        lines.append(f"- {prose(topic.message)}")
        lines += (f"  - {_location(report, finding)}" for finding in topic.shown)
        lines += [f"  - {topic.rest}"] if topic.rest else []
    lines += [f"- {group.rest}"] if group.rest else []
    yield "\n".join(lines)


def _location(report: Report, finding: Finding) -> str:
    line = report.excerpts.first_line(finding)
    return code(location(finding)) + (f": {code(line)}" if line else "")
