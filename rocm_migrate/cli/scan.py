"""`rocm-migrate scan`."""

import json
from typing import Any

import click

from rocm_migrate.cli.options import selection_options
from rocm_migrate.cli.session import analyse_paths
from rocm_migrate.reports.json_report import json_report


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@selection_options
def scan(paths: tuple[str, ...], form: str, **flags: Any) -> None:
    """Report on the project at PATH, which defaults to the current folder."""
    analysis = analyse_paths(paths, flags)
    if form == "json":
        click.echo(json.dumps(json_report(analysis), indent=2))
        return
    for f in analysis.findings:
        click.echo(f"{f.path}:{f.line}:{f.column}: {f.category.value} [{f.rule}] {f.message}")
    for entry in analysis.skipped:
        click.echo(f"{entry.path}: not analysed: {entry.reason}")
