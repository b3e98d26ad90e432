"""The steps that commands share on the terminal: analyse with progress, warn, show a patch."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

import click

from rocm_migrate.engine.analysis import Analysis, analyse
from rocm_migrate.engine.discovery import discover
from rocm_migrate.engine.findings import Skipped

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(9), *range(10, 32), *range(127, 160))}


def use_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def printable(text: str) -> str:
    """One line of a user's text, with nothing that a terminal would act on."""
    return text.translate(_CONTROLS)


def analyse_paths(paths: Sequence[str | Path], flags: Mapping[str, Any]) -> Analysis:
    project = discover(paths, flags)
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
            click.echo(printable(f"warning: {entry.path}: {entry.reason}"), err=True)


def show_patch(patch: bytes) -> None:
    """The exact bytes, or a coloured diff on a terminal."""
    if not use_colour(sys.stdout):
        sys.stdout.flush()
        click.echo(patch, nl=False)
        return

    from rich.console import Console
    from rich.text import Text

    text = Text()
    for line in patch.decode("utf-8", "replace").split("\n")[:-1]:
        is_header = line.startswith(("diff --git ", "--- ", "+++ ", "new file mode"))
        style = "bold" if is_header else _DIFF_STYLES.get(line[:1], "")
        text.append(printable(line.removesuffix("\r")) + "\n", style)
    Console(soft_wrap=True).print(text, end="")
