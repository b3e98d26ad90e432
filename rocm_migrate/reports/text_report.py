"""The report for a terminal, in colours that `click.echo` strips where they are unwanted."""

import textwrap
from collections.abc import Iterator

from click import style

from rocm_migrate.engine.findings import Finding
from rocm_migrate.engine.plan import fixable
from rocm_migrate.reports.folding import RuleGroup, SkippedGroup, fold, fold_skipped
from rocm_migrate.reports.report import (
    RANKING_HEADER,
    RANKING_NUMBERS,
    Report,
    Survey,
    location,
)
from rocm_migrate.reports.sections import Section
from rocm_migrate.system.wording import counted, quoted, visible

_SECTION_COLOURS = dict(zip(Section, ("red", "yellow", "cyan", "green"), strict=True))
_TONES = {"blocked": "red", "incomplete": "yellow", "ready-after-apply": "yellow", "ready": "green"}
_MOST_PATHS = 3  # in a suggested command
_MOST_PARTS = 15  # with one verdict
_LEAST_CODE = 36  # columns, the least that makes a piece of a line useful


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
    tones = [None, *(_TONES[report.tone] for report in survey.ranked)]
    for row, tone in zip(rows, tones, strict=True):
        cells = []
        for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - cell_len(cell))
            colour = tone if RANKING_HEADER[column] == "Verdict" else None
            text = style(cell, fg=colour, bold=row is rows[0])
            cells.append(padding + text if column in RANKING_NUMBERS else text + padding)
        yield "  ".join(cells)
    if survey.failures:
        yield from ("", style("Not scanned", bold=True))
        yield from (f"  {visible(failure.reason)}" for failure in survey.failures)


def _next_steps(report: Report, is_folded: bool) -> Iterator[tuple[list[str], str]]:
    """Commands to paste, and what each does. Without the paths, they would act on this folder."""
    settings = report.analysis.project.settings
    paths = [f"./{path}" if path.startswith("-") else path for path in report.paths]
    if paths == ["."]:
        paths = []
    elif len(paths) > _MOST_PATHS:
        paths = ["PATH..."]
    apply = ["apply", *paths, *report.flags, "--dry-run"]
    where = "in a clone: " if report.url else ""
    if fixable(report.analysis.findings, settings):
        yield apply, f"{where}print the patch"
    blockers = report.findings(Section.BLOCKERS)
    unsafe = sum(1 for finding in blockers if finding.fix)
    if unsafe and not settings.unsafe_fixes:
        yield (
            [*apply, "--unsafe-fixes"],
            f"{where}with unsafe fixes for {counted(unsafe, 'blocker')}",
        )
    if blockers:
        yield ["explain", fold(blockers)[0].rule.name], "read about a rule"
    if is_folded:
        scan = ["scan", *([report.url] if report.url else paths), *report.flags]
        yield [*scan, "--verbose"], "list every location"
        yield [*scan, "-o", "report.html"], "write a page to share"


class _Writer:
    def __init__(self, report: Report, width: int, verbose: bool) -> None:
        self._report = report
        self._width = width
        self._verbose = verbose

    def lines(self) -> Iterator[str]:
        report = self._report
        verdict = style(report.verdict, fg=_TONES[report.tone], bold=True)
        yield f"{style(visible(report.name), bold=True)}: {verdict}"
        score = f"Score {report.score}/100: {report.score_basis}"
        for sentence in (report.headline, score, *report.caveats):
            yield from self._wrapped(sentence)
        yield from self._parts()
        is_folded = not self._verbose and any(
            len(parts) > _MOST_PARTS for parts in report.parts_by_standing.values()
        )
        for section in Section:
            groups = fold(report.findings(section), everything=self._verbose)
            is_folded = is_folded or any(group.is_folded for group in groups)
            if groups:
                title = f"{section.title} ({report.count(section):,})"
                yield from ("", style(title, fg=_SECTION_COLOURS[section], bold=True))
                yield from self._findings(groups) if groups[0].topics else self._counts(groups)
            if section is Section.WORKS and report.portability_note:
                yield from self._wrapped(report.portability_note, 2)
        skipped = fold_skipped(report.analysis.skipped, everything=self._verbose)
        is_folded = is_folded or any(group.rest for group in skipped)
        yield from self._skipped(skipped)
        steps = {
            visible(" ".join(map(quoted, words))): why
            for words, why in _next_steps(report, is_folded)
        }
        if steps:
            yield from ("", style("Next", bold=True))
            widest = max(map(len, steps))
            for command, why in steps.items():
                yield f"  rocm-migrate {command:{widest}}  {style(f'# {why}', dim=True)}"

    def _parts(self) -> Iterator[str]:
        if self._report.parts:
            yield from ("", style(self._report.parts_title, bold=True))
        for standing, parts in self._report.parts_by_standing.items():
            shown = parts if self._verbose else parts[:_MOST_PARTS]
            yield f"  {style(standing, fg=_TONES[parts[0].tone])}:"
            if standing == "blocked":
                for part in shown:
                    first, *more = self._wrapped(f"{part.path}: {part.blocked_by}", 6)
                    yield from (first[2:], *more)
            else:
                yield from self._wrapped(", ".join(part.path for part in shown), 4)
            if len(shown) < len(parts):
                yield style(f"    and {len(parts) - len(shown):,} more", dim=True)

    def _findings(self, groups: list[RuleGroup]) -> Iterator[str]:
        for group in groups:
            yield from ("", f"  {style(group.rule.name, bold=True)}: {group.extent}")
            for topic in group.topics:
                yield from self._wrapped(topic.message, 4)
                for finding in topic.shown:
                    yield from self._location(finding)
                if topic.rest:
                    yield style(f"      {topic.rest}", dim=True)
            if group.rest:
                yield style(f"    {group.rest}", dim=True)

    def _location(self, finding: Finding) -> Iterator[str]:
        where = visible(location(finding))
        line = f"      {style(where, fg='cyan')}"
        code = self._report.excerpts.first_line(finding, self._width - 8)
        room = self._width - len(where) - 8
        if not code:
            yield line
        elif room >= min(len(code), _LEAST_CODE):
            yield f"{line}  {style(self._report.excerpts.first_line(finding, room), dim=True)}"
        else:
            yield from (line, f"        {style(code, dim=True)}")

    def _counts(self, groups: list[RuleGroup]) -> Iterator[str]:
        names = max(len(group.rule.name) for group in groups)
        rows = [f"  {group.rule.name:{names}}  {group.extent}" for group in groups]
        widest = max(map(len, rows))
        room = self._width - widest - len("  e.g. ")
        for row, group in zip(rows, groups, strict=True):
            code = room >= _LEAST_CODE and self._report.excerpts.first_line(group.example, room)
            yield f"{row:{widest}}  {style(f'e.g. {code}', dim=True)}" if code else row

    def _skipped(self, groups: list[SkippedGroup]) -> Iterator[str]:
        if skipped := self._report.analysis.skipped:
            yield from ("", style(f"Not analysed ({len(skipped):,})", bold=True))
        for reason, paths, rest in groups:
            yield from self._wrapped(f"{reason.removesuffix('.')}:", 2)
            yield from (f"    {style(visible(path), fg='cyan')}" for path in paths)
            if rest:
                yield style(f"    {rest}", dim=True)

    def _wrapped(self, text: str, indent: int = 0) -> list[str]:
        lines = textwrap.wrap(
            visible(text), self._width - indent, break_long_words=False, break_on_hyphens=False
        )
        return [" " * indent + line for line in lines]
