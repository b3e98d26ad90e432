"""`rocm-migrate scan`."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import click

from rocm_migrate.cli.options import selection_options
from rocm_migrate.cli.scan_outputs import (
    STDOUT,
    check_nothing_is_lost,
    check_writable,
    format_of,
    write_reports,
)
from rocm_migrate.cli.scan_subjects import Subject, subjects_of
from rocm_migrate.cli.session import analyse_paths, say, use_colour
from rocm_migrate.engine.port import with_refused_fixes_as_blockers
from rocm_migrate.engine.registry import select_rules
from rocm_migrate.errors import MigrateError
from rocm_migrate.reports.report import Failure, Report, Survey
from rocm_migrate.settings import CHOICES
from rocm_migrate.system.wording import visible

_FORMATS = ("text", "json", "markdown", "html", "sarif")


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="The report's format. [default: from the suffix of FILE, else text]",
)
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="FILE",
    help="Write the report here; - is stdout. Repeat it for several formats.",
)
@click.option(
    "--fail-on",
    type=click.Choice(CHOICES["fail_on"]),
    help="Exit 1 if there is a blocker, or a finding of this category or a worse one.",
)
@click.option("-v", "--verbose", is_flag=True, help="List every location, in text and Markdown.")
@selection_options
def scan(
    paths: tuple[str, ...], form: str | None, outputs: tuple[str, ...], verbose: bool, **flags: Any
) -> None:
    """Report on the project at PATH, which defaults to the current folder.

    PATH may be a git URL, or URL#REF. Several projects are ranked in one table.
    """
    for output in outputs:
        check_writable(output)
    select_rules(flags["select"], flags["ignore"])  # a misspelt name should not wait for a clone
    with ExitStack() as clones:
        survey = _survey(subjects_of(paths), flags, clones)
        for output in outputs:
            check_nothing_is_lost(output, (r.analysis.project.root for r in survey.reports))
        # A run in which no project could be scanned has nothing to replace a report with.
        files = [o for o in outputs if o != STDOUT and (survey.reports or not os.path.isfile(o))]
        write_reports({file: _as_bytes(survey, form or format_of(file), verbose) for file in files})
        if STDOUT in outputs or not outputs:
            _print(survey, form or "text", verbose)
    if files and STDOUT not in outputs:
        only = survey.only
        summary = f"{only.name}: {only.verdict}. {only.headline}" if only else survey.headline
        say(summary)
        say(f"Wrote {', '.join(files)}")
    if survey.failures:
        raise MigrateError("\nerror: ".join(visible(reason) for _, reason in survey.failures))
    if any(r.reaches(r.analysis.project.settings.fail_on) for r in survey.reports):
        raise click.exceptions.Exit(1)


def _survey(subjects: Sequence[Subject], flags: Mapping[str, Any], clones: ExitStack) -> Survey:
    reports, failures = [], []
    for name, paths, url in subjects:
        if url and sys.stderr.isatty():
            say(f"Cloning {url.shown}")
        try:
            folders = [str(clones.enter_context(url.checkout()))] if url else paths
            analysis = with_refused_fixes_as_blockers(analyse_paths(folders, flags))
        except MigrateError as error:
            reason = str(error)
            failures.append(Failure(name, reason if name in reason else f"{name}: {reason}"))
            if len(subjects) == 1:
                raise
        else:
            shown = url.shown if url else None
            reports.append(Report(name, analysis, shown, paths, list(_selection_words(flags))))
    return Survey(reports, failures)


def _selection_words(flags: Mapping[str, Any]) -> Iterator[str]:
    """The flags that another command needs to get the same findings."""
    for name, value in flags.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        elif value and name not in ("fail_on", "jobs"):
            for word in value if isinstance(value, tuple) else [value]:
                yield from (f"--{flag}", word)


def _print(survey: Survey, form: str, verbose: bool) -> None:
    if form == "text":
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 100
        text = _rendered(survey, form, verbose, min(max(width, 40), 120))
        click.echo(text, nl=False, color=use_colour(sys.stdout))
    else:
        click.echo(_as_bytes(survey, form, verbose), nl=False)


def _as_bytes(survey: Survey, form: str, verbose: bool) -> bytes:
    """In UTF-8, whatever the console's code page."""
    return click.unstyle(_rendered(survey, form, verbose)).encode()


def _rendered(survey: Survey, form: str, verbose: bool, width: int = 100) -> str:
    """Each format is imported only when it is asked for."""
    if form == "json":
        from rocm_migrate.reports.json_report import json_report

        return json_report(survey)
    if form == "markdown":
        from rocm_migrate.reports.markdown_report import markdown_report

        return markdown_report(survey, verbose=verbose)
    if form == "html":
        from rocm_migrate.reports.html_report import html_report

        return html_report(survey)
    if form == "sarif":
        from rocm_migrate.reports.sarif_report import sarif_report

        return sarif_report(survey)

    from rocm_migrate.reports.text_report import text_report

    return text_report(survey, width=width, verbose=verbose)
