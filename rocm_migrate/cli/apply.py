"""`rocm-migrate apply`."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from rocm_migrate.cli.options import selection_options
from rocm_migrate.cli.session import analyse_paths, show_patch, use_colour, warn_skipped
from rocm_migrate.engine import git
from rocm_migrate.engine.analysis import Analysis
from rocm_migrate.engine.patch import render_patch
from rocm_migrate.engine.plan import fixable
from rocm_migrate.engine.write import refuse_dirty, write_changes
from rocm_migrate.errors import MigrateError
from rocm_migrate.reports.plain_text import counted, visible
from rocm_migrate.review.port import Port
from rocm_migrate.review.summary import apply_command, quoted, series_command, summary


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--dry-run", is_flag=True, help="Print the patch, and change nothing.")
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 if there are changes.")
@click.option(
    "--patch-dir",
    metavar="DIR",
    help="Write the port into DIR as patches for `git am`, and leave the project alone.",
)
@click.option("--interactive", is_flag=True, help="Ask about each change.")
@click.option("--allow-dirty", is_flag=True, help="Also edit files with uncommitted changes.")
@selection_options
def apply(
    paths: tuple[str, ...],
    dry_run: bool,
    check: bool,
    patch_dir: str | None,
    interactive: bool,
    allow_dirty: bool,
    **flags: Any,
) -> None:
    """Port the project at PATH, which defaults to the current folder."""
    if patch_dir == "":
        raise click.UsageError("--patch-dir needs the name of a folder.")
    if patch_dir and (dry_run or check):
        raise click.UsageError("--patch-dir writes files, and --dry-run and --check write none.")
    if interactive and check:
        raise click.UsageError("--check asks nothing, so it cannot go with --interactive.")
    in_place = not (dry_run or check or patch_dir)

    analysis = analyse_paths(paths, flags)
    root = analysis.project.root
    port = Port.of(analysis)
    if in_place and not allow_dirty:
        refuse_dirty(root, port.plan.changes)
    if interactive:
        port = _chosen(analysis)
    warn_skipped([*analysis.skipped, *port.plan.skipped])

    if hidden := git.ignored(root, [c.path for c in port.plan.changes if c.before is None]):
        more = f" and {len(hidden) - 1:,} more" if len(hidden) > 1 else ""
        say(f"warning: git ignores the new {hidden[0]}{more}. Mend .gitignore, or use `git add -f`")

    patch = render_patch(port.plan.changes)
    if dry_run:
        show_patch(patch)
    if check:
        for change in port.plan.changes:
            say(f"would {'add' if change.before is None else 'change'} {change.path}")
    if in_place:
        write_changes(root, port.plan.changes)
    written = _write_series(port, Path(patch_dir)) if patch_dir else []

    for line in summary(port, patch, "Changed" if in_place else "Would change"):
        say(line)
    if not port.plan.changes:
        return
    if patch_dir:
        say(f"Wrote {counted(len(written) - 1, 'patch', 'patches')} and a cover letter:")
        for name in written:
            say(f"  {Path(patch_dir, name)}")
        say("The project is unchanged. To apply them, run:")
        say(f"  {series_command(root, Path(patch_dir))}")
    elif dry_run:
        _say_how_to_apply(root)
    if check:
        raise click.exceptions.Exit(1)


def say(line: str, colour: str | None = None, end: str = "\n") -> None:
    """Only what another program may want goes to stdout."""
    text = click.style(visible(line), fg=colour) if colour else visible(line)
    click.echo(text + end, nl=False, err=True, color=use_colour(sys.stderr))


def _chosen(analysis: Analysis) -> Port:
    from rocm_migrate.review.interactive import Terminal, choose

    answered = False

    def ask(question: str) -> str | None:
        nonlocal answered
        say(question, "bright_blue", end="")
        reply = sys.stdin.buffer.readline().decode("utf-8-sig", "replace") if sys.stdin else ""
        on_terminal = bool(sys.stdin and sys.stdin.isatty())
        if not on_terminal or not reply:
            say(reply.strip())
        if not (reply or answered or on_terminal):
            raise MigrateError(
                "--interactive found no answers to read. Run it in a terminal, or leave it out."
            )
        answered = True
        return reply or None

    offered = fixable(analysis.findings, analysis.project.settings)
    accepted = choose(analysis.project, offered, Terminal(say, ask))
    if offered:
        say("")
        say(f"Accepted {len(accepted):,} of {counted(len(offered), 'fix', 'fixes')}.")
    return Port.of(analysis, accepted)


def _write_series(port: Port, folder: Path) -> list[str]:
    from rocm_migrate.review.description import cover_letter
    from rocm_migrate.review.mailbox import as_committed, series_files, write_series
    from rocm_migrate.review.series import build_series

    root = port.project.root
    steps = as_committed(root, build_series(port))
    files = series_files(steps, cover_letter(port, steps))
    write_series(folder, files)
    if (root / ".git").exists():
        committed = set(git.ask(root, "ls-files", "-z") or ()) - (git.uncommitted(root) or set())
        for change in port.plan.changes:
            if change.before is not None and change.path not in committed:
                say(f"warning: {change.path}: commit it as it is now, or `git am` will refuse")
    return list(files)


def _say_how_to_apply(root: Path) -> None:
    saved = _file_behind_stdout()
    say(f"Nothing was written. The patch's paths start at {root}. To apply it,")
    say(
        "run this again without --dry-run, or run:"
        if saved
        else "run this again without --dry-run, or add `> rocm.patch` to save it, and run:"
    )
    say(f"  {apply_command(root, quoted(saved or Path('rocm.patch').absolute()))}")


def _file_behind_stdout() -> str | None:
    """The file that the shell sends the patch to, on a system that tells."""
    try:
        path = os.readlink(f"/proc/self/fd/{sys.stdout.fileno()}")
    except (OSError, ValueError):
        return None
    return path if os.path.isfile(path) else None
