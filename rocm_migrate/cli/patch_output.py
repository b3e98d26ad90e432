"""Prints a patch: the exact bytes for a file or a pipe, and a readable form for a terminal."""

import sys
from collections.abc import Iterator, Sequence

import click

from rocm_migrate.cli.pager import page
from rocm_migrate.cli.session import use_colour
from rocm_migrate.engine.attributes import is_marking
from rocm_migrate.engine.findings import Concern
from rocm_migrate.engine.patch import render_patch
from rocm_migrate.engine.plan import FileChange
from rocm_migrate.engine.project import Project
from rocm_migrate.reports.hunks import DIFF_COLOURS, hunk_lines
from rocm_migrate.system.text import decode, utf16_encoding
from rocm_migrate.system.wording import visible

Part = str | Sequence[FileChange]


def show_patch(project: Project, *parts: Part, full: bool) -> None:
    """Each part is a text or the changes of a patch. With `full`, nothing is shortened."""
    if not sys.stdout.isatty():
        sys.stdout.flush()
        for part in parts:
            click.echo(part.encode() if isinstance(part, str) else render_patch(part), nl=False)
        return
    text = "".join(f"{line}\n" for part in parts for line in _lines(project, part, full))
    if not use_colour(sys.stdout):
        text = click.unstyle(text)
    if text and not page(text):
        click.echo(text, nl=False)


def _lines(project: Project, part: Part, full: bool) -> Iterator[str]:
    if isinstance(part, str):
        yield from map(visible, part.splitlines())
        return
    collapsed = []
    changed = {change.path: change.after for change in part}
    for change in sorted(part, key=_reading_order):
        if not full and _is_support_file(change):
            collapsed.append(change)
        elif not full and change.translated_from and change.before is None:
            source = changed.get(change.translated_from) or project.read(change.translated_from)
            yield from _translation(change, source or b"")
        else:
            header = render_patch([change]).partition(b"\n@@")[0].decode("utf-8", "surrogateescape")
            yield from map(_bold, header.splitlines())
            yield from _hunks(change)
    if collapsed:
        yield ""
        yield _bold("Generated support files (--full shows their contents):")
        yield from map(_one_line, collapsed)
        yield ""


def _is_support_file(change: FileChange) -> bool:
    if is_marking(change):
        return change.before is None
    return change.is_generated_code and not change.translated_from


def _reading_order(change: FileChange) -> tuple[bool, bool, bool, bool]:
    is_helper = change.generated_for is Concern.HELPER
    return is_helper, _is_support_file(change), is_marking(change), bool(change.generated_for)


def _translation(change: FileChange, source: bytes) -> Iterator[str]:
    """A new translation is shown as git shows a copy: by its differences from the source."""
    yield _bold(f"diff --git a/{change.translated_from} b/{change.path}")
    yield _bold(f"copy from {change.translated_from}")
    yield _bold(f"copy to {change.path}")
    if utf16_encoding(source):  # its translation is in UTF-8
        source = decode(source).encode()
    yield from _hunks(FileChange(change.path, source, change.after))


def _hunks(change: FileChange) -> Iterator[str]:
    for line in hunk_lines(change, sys.maxsize):
        colour = DIFF_COLOURS.get(line[:1])
        yield click.style(line, fg=colour) if colour else line


def _one_line(change: FileChange) -> str:
    state = "new" if change.before is None else "updated"
    lines = change.after.count(b"\n")
    return f"  {state:7} {lines:5,} lines  {visible(change.path)}"


def _bold(line: str) -> str:
    return click.style(visible(line), bold=True)
