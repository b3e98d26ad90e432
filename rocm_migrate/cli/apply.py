"""`rocm-migrate apply`."""

from typing import Any

import click

from rocm_migrate.cli.options import selection_options
from rocm_migrate.cli.session import analyse_paths, show_patch, warn_skipped
from rocm_migrate.engine.patch import render_patch, statistics
from rocm_migrate.engine.plan import build_plan, fixable
from rocm_migrate.engine.write import refuse_dirty, write_changes


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--dry-run", is_flag=True, help="Print the patch, and change nothing.")
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 if there are changes.")
@click.option("--allow-dirty", is_flag=True, help="Also edit files with uncommitted changes.")
@selection_options
def apply(
    paths: tuple[str, ...], dry_run: bool, check: bool, allow_dirty: bool, **flags: Any
) -> None:
    """Port the project at PATH, which defaults to the current folder."""
    analysis = analyse_paths(paths, flags)
    project = analysis.project
    plan = build_plan(project, fixable(analysis.findings, project.settings))
    warn_skipped([*analysis.skipped, *plan.skipped])
    patch = render_patch(plan.changes)
    if dry_run:
        show_patch(patch)
    elif not check:
        if not allow_dirty:
            refuse_dirty(project.root, plan.changes)
        write_changes(project.root, plan.changes)
    files, added, removed = statistics(patch)
    click.echo(f"{len(plan.fixed)} fixes in {files} files (+{added} -{removed})", err=True)
    if check and plan.changes:
        raise click.exceptions.Exit(1)
