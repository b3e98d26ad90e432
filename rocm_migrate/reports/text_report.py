"""The report for a terminal, in colours that `click.echo` strips where they are unwanted."""

import textwrap
from collections.abc import Iterator

from click import style

from rocm_migrate.engine.findings import Category, Finding
from rocm_migrate.reports.folding import RuleGroup, fold, fold_skipped
from rocm_migrate.reports.plain_text import shortened, visible
from rocm_migrate.reports.report import (
    RANKING_HEADER,
    RANKING_NUMBERS,
    TITLES,
    WORST_FIRST,
    Report,
    Survey,
    location,
)

_CATEGORY_COLOURS = dict(zip(WORST_FIRST, ("red", "yellow", "green"), strict=True))
_VERDICT_COLOURS = {"blocked": "red", "ready after apply": "yellow", "ready": "green"}


def text_report(survey: Survey, *, width: int = 100, verbose: bool = False) -> str:
    if survey.only:
        lines = list(_Writer(survey.only, width, verbose).lines())
    else:
        lines = list(_ranking(survey))
        for report in survey.ranked if verbose else ():
            lines += ["", "", *_Writer(report, width, verbose).lines()]
        if not verbose:
            lines += ["", style("Scan one project for its findings, or pass --verbose.", dim=True)]
    return "\n".join(lines) + "\n"


def _ranking(survey: Survey) -> Iterator[str]:
    from rich.cells import cell_len

    yield style(survey.headline, bold=True)
    yield ""
    rows = [[visible(cell) for cell in row] for row in (RANKING_HEADER, *survey.ranking())]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = []
        for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - cell_len(cell))
            colour = _VERDICT_COLOURS.get(cell) if RANKING_HEADER[column] == "Verdict" else None
            text = style(cell, fg=colour, bold=row is rows[0])
            cells.append(padding + text if column in RANKING_NUMBERS else text + padding)
        yield "  ".join(cells)
    if survey.failures:
        yield from ("", style("Not scanned", bold=True))
        yield from (f"  {visible(failure.reason)}" for failure in survey.failures)


class _Writer:
    def __init__(self, report: Report, width: int, verbose: bool) -> None:
        self._report = report
        self._width = width
        self._verbose = verbose

    def lines(self) -> Iterator[str]:
        report = self._report
        verdict = style(report.verdict, fg=_VERDICT_COLOURS[report.verdict], bold=True)
        yield f"{style(visible(report.name), bold=True)}: {verdict}"
        score = f"Score {report.analysis.score}: {report.score_basis}"
        for sentence in (report.headline, score, *report.caveats):
            yield from self._wrapped(sentence)
        is_folded = False
        for category in WORST_FIRST:
            groups = fold(report.findings(category), everything=self._verbose)
            is_folded = is_folded or any(group.is_folded for group in groups)
            if groups:
                title = f"{TITLES[category]} ({report.count(category):,})"
                yield from ("", style(title, fg=_CATEGORY_COLOURS[category], bold=True))
                yield from self._findings(groups) if groups[0].topics else self._counts(groups)
            if category is Category.WORKS and report.portability_note:
                yield from self._wrapped(report.portability_note, 2)
        yield from self._skipped()
        hints = ["--verbose lists every place."] if is_folded else []
        if report.count(Category.MANUAL):
            hints.append("`rocm-migrate explain RULE` says more about a rule.")
        if any(finding.fix for finding in report.analysis.findings):
            hints.append("`rocm-migrate apply --dry-run` prints the patch.")
        if hints:
            yield from ("", *(style(hint, dim=True) for hint in hints))

    def _findings(self, groups: list[RuleGroup]) -> Iterator[str]:
        for group in groups:
            yield from ("", f"  {style(group.rule.name, bold=True)}: {group.extent}")
            for topic in group.topics:
                yield from self._wrapped(topic.message, 4)
                for finding in topic.shown:
                    yield from self._place(finding)
                if topic.rest:
                    yield style(f"      {topic.rest}", dim=True)
            if group.rest:
                yield style(f"    {group.rest}", dim=True)

    def _place(self, finding: Finding) -> Iterator[str]:
        place = visible(location(finding))
        line = f"      {style(place, fg='cyan')}"
        code = self._report.excerpts.first_line(finding)
        room = self._width - len(place) - 8
        if not code:
            yield line
        elif room >= min(len(code), 30):
            yield f"{line}  {style(shortened(code, room), dim=True)}"
        else:
            yield from (line, f"        {style(shortened(code, self._width - 8), dim=True)}")

    def _counts(self, groups: list[RuleGroup]) -> Iterator[str]:
        width = max(len(group.rule.name) for group in groups)
        return (f"  {group.rule.name:{width}}  {group.extent}" for group in groups)

    def _skipped(self) -> Iterator[str]:
        skipped = self._report.analysis.skipped
        if skipped:
            yield from ("", style(f"Not analysed ({len(skipped):,})", bold=True))
        for reason, paths, rest in fold_skipped(skipped, everything=self._verbose):
            yield from (f"  {style(visible(path), fg='cyan')}" for path in paths)
            if rest:
                yield style(f"  {rest}", dim=True)
            yield from self._wrapped(reason, 4)

    def _wrapped(self, text: str, indent: int = 0) -> list[str]:
        lines = textwrap.wrap(
            visible(text), self._width - indent, break_long_words=False, break_on_hyphens=False
        )
        return [" " * indent + line for line in lines]
