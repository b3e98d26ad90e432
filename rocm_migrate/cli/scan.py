"""`rocm-migrate scan`."""

import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from rocm_migrate.cli.options import selection_options
from rocm_migrate.cli.session import analyse_paths, use_colour
from rocm_migrate.engine.registry import select_rules
from rocm_migrate.errors import MigrateError
from rocm_migrate.reports.plain_text import visible
from rocm_migrate.reports.report import Failure, Report, Survey
from rocm_migrate.reports.subjects import Subject, subjects_of
from rocm_migrate.settings import CHOICES

_FORMATS = ("text", "json", "markdown", "html", "sarif")
_FORMAT_OF_SUFFIX = {
    ".sarif.json": "sarif",
    ".sarif": "sarif",
    ".json": "json",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
}
_STDOUT = "-"


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="The kind of report. [by the suffix of FILE, else text]",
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
    help="Exit 1 if there is a finding of this category, or a worse one.",
)
@click.option("-v", "--verbose", is_flag=True, help="List every place, in text and Markdown.")
@selection_options
def scan(
    paths: tuple[str, ...], form: str | None, outputs: tuple[str, ...], verbose: bool, **flags: Any
) -> None:
    """Report on the project at PATH, which defaults to the current folder.

    PATH may be a git URL, or URL#REF. Several projects are ranked in one table.
    """
    for output in outputs:
        _check_writable(output)
    select_rules(flags["select"], flags["ignore"])  # a misspelt name should not wait for a clone
    with ExitStack() as clones:
        survey = _survey(subjects_of(paths), flags, clones)
        for output in outputs or [_STDOUT]:
            _write(survey, form or _format_of(output), output, verbose)
    if outputs and _STDOUT not in outputs:
        only = survey.only
        summary = f"{only.name}: {only.verdict}. {only.headline}" if only else survey.headline
        click.echo(visible(summary), err=True)
        click.echo(visible(f"Wrote {', '.join(outputs)}"), err=True)
    if survey.failures:
        raise MigrateError("\nerror: ".join(visible(reason) for _, reason in survey.failures))
    if any(r.reaches(r.analysis.project.settings.fail_on) for r in survey.reports):
        raise click.exceptions.Exit(1)


def _survey(subjects: Sequence[Subject], flags: Mapping[str, Any], clones: ExitStack) -> Survey:
    reports, failures = [], []
    for name, paths, remote in subjects:
        if remote and sys.stderr.isatty():
            click.echo(visible(f"Cloning {remote.shown}"), err=True)
        try:
            places = [str(clones.enter_context(remote.checkout()))] if remote else paths
            analysis = analyse_paths(places, flags)
        except MigrateError as error:
            reason = str(error)
            failures.append(Failure(name, reason if name in reason else f"{name}: {reason}"))
            if len(subjects) == 1:
                raise
        else:
            url = remote.shown if remote else None
            reports.append(Report(name, analysis, url, paths, list(_selection_words(flags))))
    return Survey(reports, failures)


def _selection_words(flags: Mapping[str, Any]) -> Iterator[str]:
    """The flags that another command needs in order to find the same."""
    for name, value in flags.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        elif value and name not in ("fail_on", "jobs"):
            for word in value if isinstance(value, tuple) else [value]:
                yield from (f"--{flag}", word)


def _format_of(output: str) -> str:
    name = output.lower()
    return next((form for end, form in _FORMAT_OF_SUFFIX.items() if name.endswith(end)), "text")


def _check_writable(output: str) -> None:
    if output != _STDOUT and Path(output).is_dir():
        raise MigrateError(f"{output} is a folder. Give -o the name of a file.")
    if not Path(output).parent.is_dir():
        raise MigrateError(f"{output}: there is no folder {Path(output).parent}. Make it first.")


def _write(survey: Survey, form: str, output: str, verbose: bool) -> None:
    if form == "text" and output == _STDOUT:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 100
        text = _rendered(survey, form, verbose, min(max(width, 40), 120))
        click.echo(text, nl=False, color=use_colour(sys.stdout))
        return
    data = click.unstyle(_rendered(survey, form, verbose)).encode()
    if output == _STDOUT:
        click.echo(data, nl=False)  # UTF-8, whatever the console's code page
        return
    try:
        Path(output).write_bytes(data)
    except OSError as error:
        raise MigrateError(
            f"{output}: the report cannot be written ({error.strerror}). "
            "Check the permissions and the free space."
        ) from error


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
