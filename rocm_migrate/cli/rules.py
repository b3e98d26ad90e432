"""`rocm-migrate rules` and `rocm-migrate explain`."""

from itertools import groupby

import click

from rocm_migrate.engine.registry import all_rules, rules_named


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
    pages = (f"{rule.name} ({rule.group})\n\n{rule.doc}" for rule in rules_named(name))
    click.echo("\n\n\n".join(pages))
