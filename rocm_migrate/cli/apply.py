"""`rocm-migrate apply`."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from rocm_migrate.cli.options import full_option, selection_options
from rocm_migrate.cli.patch_output import show_patch
from rocm_migrate.cli.session import analyse_with_progress, say
from rocm_migrate.cli.summary import say_summary
from rocm_migrate.engine.analysis import Analysis
from rocm_migrate.engine.discovery import discover
from rocm_migrate.engine.lock import locked
from rocm_migrate.engine.plan import fixable
from rocm_migrate.engine.port import Port
from rocm_migrate.engine.write import refuse_dirty, write_changes
from rocm_migrate.errors import MigrateError
from rocm_migrate.review.commands import apply_command, series_command
from rocm_migrate.system import git
from rocm_migrate.system.text import decode
from rocm_migrate.system.wording import counted, first_of, quoted


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--dry-run", is_flag=True, help="Print the patch, and change nothing.")
@full_option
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
    full: bool,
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
    if full and not dry_run:
        raise click.UsageError("--full needs --dry-run.")
    if interactive and check:
        raise click.UsageError("--check asks nothing, so it cannot go with --interactive.")
    in_place = not (dry_run or check or patch_dir)

    project = discover(paths, flags)
    root = project.root
    if in_place:  # from before the analysis, which must not read half of another run's changes
        click.get_current_context().with_resource(locked(root / project.base))
    analysis = analyse_with_progress(project)
    port = Port.of(analysis)
    if in_place and not allow_dirty:
        refuse_dirty(root, port.plan.changes)
    if interactive:
        port = _chosen(analysis)
    changes = port.plan.changes

    if patch_dir:
        _write_series(port, Path(patch_dir))
    elif in_place:
        write_changes(root, changes)
        say_summary(port, "Changed")
    else:
        if dry_run:
            show_patch(project, changes, full=full)
        for change in changes if check else ():
            say(f"would {'add' if change.before is None else 'change'} {change.path}")
        say_summary(port, "Would change")
        if changes and dry_run:
            _say_how_to_apply(root)
        if changes and check:
            raise click.exceptions.Exit(1)


def _chosen(analysis: Analysis) -> Port:
    from rocm_migrate.review.interactive import Terminal, choose

    answered = False

    def ask(question: str) -> str | None:
        nonlocal answered
        say(question, "bright_blue", end="")
        reply = decode(sys.stdin.buffer.readline()) if sys.stdin else ""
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


def _write_series(port: Port, folder: Path) -> None:
    from rocm_migrate.review.patch_folder import series_in, write_series

    earlier = series_in(folder)
    written = write_series(port, folder)
    say_summary(port, "Would change", as_commits=True)
    if not written:
        if earlier:
            say(f"Removed the earlier series from {folder}, as there is no patch to write.")
        return
    if refused := _not_committed(port):
        say(f"warning: {first_of(refused)}: commit it as it is now, or `git am` will refuse")
    say(f"Wrote {counted(len(written) - 1, 'patch', 'patches')} and a cover letter:")
    for name in written:
        say(f"  {folder / name}")
    say("The project is unchanged. To apply them, run:")
    say(f"  {series_command(port.project.root, folder)}")


def _not_committed(port: Port) -> list[str]:
    """The files to be edited that are untracked, or have uncommitted changes."""
    root = port.project.root
    if not (root / ".git").exists():
        return []
    committed = set(git.ask(root, "ls-files", "-z") or ()) - (git.uncommitted(root) or set())
    return [c.path for c in port.plan.changes if c.before is not None and c.path not in committed]


def _say_how_to_apply(root: Path) -> None:
    if sys.stdout.isatty():
        say("Nothing was written. Leave out --dry-run to apply, or add `> FILE` to save.")
        return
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
