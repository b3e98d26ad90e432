"""`rocm-migrate verify`."""

from contextlib import nullcontext
from typing import Any

import click

from rocm_migrate.cli.long_runs import stopped_like_ctrl_c
from rocm_migrate.cli.options import full_option, selection_options, text_or_json_option
from rocm_migrate.cli.patch_output import show_patch
from rocm_migrate.cli.session import (
    analyse_paths,
    analyse_with_progress,
    say,
    warn_skipped,
)
from rocm_migrate.cli.verification import run_verification, take_request, verification_options
from rocm_migrate.engine.discovery import discover
from rocm_migrate.engine.lock import locked
from rocm_migrate.engine.port import Port
from rocm_migrate.engine.project import Project
from rocm_migrate.engine.write import refuse_dirty, write_changes
from rocm_migrate.errors import MigrateError
from rocm_migrate.system.wording import counted, visible
from rocm_migrate.verify import fixing, report
from rocm_migrate.verify.request import Request
from rocm_migrate.verify.results import Status


@click.command()
@click.argument("path", default=".")
@verification_options
@click.option(
    "--fix", is_flag=True, help="First apply the port, and repair what hipcc's errors show."
)
@click.option("--dry-run", is_flag=True, help="With --fix: print the patch, and change nothing.")
@full_option
@click.option("--allow-dirty", is_flag=True, help="With --fix: also edit uncommitted files.")
@text_or_json_option
@selection_options
def verify(
    path: str,
    fix: bool,
    dry_run: bool,
    full: bool,
    allow_dirty: bool,
    output_format: str,
    **flags: Any,
) -> None:
    """Prove that the port of PATH compiles, and runs, in a scratch copy and with no GPU.

    \b
    rocm-migrate verify --emulate --run ./main --expect PASSED

    The port need not be applied yet. Only --build and --run execute anything of the project's.
    Exits with 1 if a check fails, and with 2 if one could not be made.
    """
    request = take_request(flags)
    if (dry_run or allow_dirty) and not fix:
        raise click.UsageError(f"{'--dry-run' if dry_run else '--allow-dirty'} needs --fix.")
    if full and not dry_run:
        raise click.UsageError("--full needs --dry-run.")
    if fix:
        _fix(discover([path], flags), request, dry_run=dry_run, full=full, allow_dirty=allow_dirty)
    if dry_run:
        return
    port = Port.of(analyse_paths([path], flags))
    warn_skipped([*port.analysis.skipped, *port.plan.skipped])
    result = run_verification(port, request)
    click.echo(report.as_json(result) if output_format == "json" else report.as_text(result))
    if result.verdict == "failed":
        raise click.exceptions.Exit(1)
    for check in result.checks:
        if check.status is Status.UNCHECKED and not check.kind.is_optional and check.error:
            why = check.error.text.rstrip(".")
            reason = f"{check.path} could not be checked: {why}. {check.advice or ''}"
            raise MigrateError(visible(reason.strip()))


def _fix(
    project: Project, request: Request, *, dry_run: bool, full: bool, allow_dirty: bool
) -> None:
    with nullcontext() if dry_run else locked(project.root / project.base), stopped_like_ctrl_c():
        port = Port.of(analyse_with_progress(project))
        changes, repairs, left = fixing.fix(port, request)
        if not dry_run:
            if not allow_dirty:
                refuse_dirty(project.root, changes)
            write_changes(project.root, changes)
    if dry_run:
        show_patch(project, changes, full=full)
    verb = "Would change" if dry_run else "Changed"
    parts = ["the port"] * bool(port.plan.changes) + [counted(len(repairs), "repair")]
    made = " and ".join(parts)
    say(f"{verb} {counted(len(changes), 'file')}: {made}." if changes else "Nothing was repaired.")
    for repair in repairs:
        say(f"  {visible(repair)}")
    if left:
        say("--fix has no repair for these errors:")
    for error in left:
        say(f"  {visible(error)}")
