"""`rocm-migrate rules` and `rocm-migrate explain`."""

import textwrap
from itertools import groupby

import click

from rocm_migrate.engine.registry import all_rules, rules_named
from rocm_migrate.engine.rules import EXAMPLE, EXAMPLE_LEGEND


@click.command()
def rules() -> None:
    """List the rules, by group. --select and --ignore take either name."""
    width = max(len(rule.name) for rule in all_rules())
    for group, members in groupby(all_rules(), key=lambda rule: rule.group):
        click.echo(group)
        for rule in members:
            click.echo(f"  {rule.name:{width}}  {rule.summary}")


@click.command()
@click.argument("name", metavar="RULE")
def explain(name: str) -> None:
    """Show what RULE finds, why it matters, and what its fix does."""
    named = rules_named(name)
    pages = "\n\n\n".join(f"{rule.name} ({rule.group})\n\n{rule.doc}" for rule in named)
    click.echo(EXAMPLE.sub(lambda example: textwrap.indent(example[1].rstrip(), "    "), pages))
    if any(rule.examples for rule in named):
        click.echo(f"\n{EXAMPLE_LEGEND}")
