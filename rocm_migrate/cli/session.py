"""The steps that commands share on the terminal: analysis with a progress bar, and messages."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

import click

from rocm_migrate.engine.analysis import Analysis, analyse
from rocm_migrate.engine.discovery import discover
from rocm_migrate.engine.findings import Skipped
from rocm_migrate.engine.project import Project
from rocm_migrate.system.wording import visible


def use_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(line: str, colour: str | None = None, end: str = "\n") -> None:
    """On stderr: only what another program may want goes to stdout."""
    text = click.style(visible(line), fg=colour) if colour else visible(line)
    click.echo(text + end, nl=False, err=True, color=use_colour(sys.stderr))


def analyse_paths(paths: Sequence[str | Path], flags: Mapping[str, Any]) -> Analysis:
    return analyse_with_progress(discover(paths, flags))


def analyse_with_progress(project: Project) -> Analysis:
    if not use_colour(sys.stderr):
        return analyse(project)

    from rich.console import Console
    from rich.progress import Progress

    # No refresh thread, since the analysis may fork.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as progress:
        task = progress.add_task("Reading", total=len(project.targets))
        step = max(len(project.targets) // 50, 1)

        def advance() -> None:
            progress.advance(task)
            if progress.tasks[0].completed % step == 0:
                progress.refresh()

        return analyse(project, advance)


def warn_skipped(skipped: Iterable[Skipped]) -> None:
    for entry in skipped:
        if not entry.routine:
            say(f"warning: {entry.path}: {entry.reason}")
