"""`rocm-migrate pr`."""

from typing import Any

import click

from rocm_migrate.cli.options import full_option, selection_options
from rocm_migrate.cli.verification import take_request, verification_options


@click.command()
@click.argument("path", default=".")
@click.option("--dry-run", is_flag=True, help="Print the description and commits; send nothing.")
@full_option
@click.option("--draft", is_flag=True, help="Open it as a draft.")
@click.option("--base", metavar="BRANCH", help="Port this branch. [default: the remote's]")
@click.option(
    "--branch", metavar="BRANCH", help="Push to this branch. [default: rocm-migrate/BASE]"
)
@click.option("--remote", metavar="NAME", help="Open it on this remote. [default: origin]")
@click.option("--push-remote", metavar="NAME", help="Push to this remote, such as your fork.")
@click.option(
    "--forge",
    type=click.Choice(["github", "gitlab", "gitea"]),
    help="The kind of server; use gitea for Forgejo too. [default: detected]",
)
@click.option("--api-url", metavar="URL", help="The server's API. [default: detected]")
@verification_options
@selection_options
def pr(**flags: Any) -> None:
    """Open or update a pull request that ports the project at PATH, and print its address.

    It ports the base branch as the remote has it, and leaves your checkout alone. The token comes
    from GH_TOKEN, GITHUB_TOKEN, `gh auth token`, GITLAB_TOKEN or GITEA_TOKEN.

    With --emulate --run, the port is verified as by `verify`, and the description has the result.
    """
    from rocm_migrate.cli.pr_run import Request, run

    request = Request(**{name: flags.pop(name) for name in Request._fields})
    if request.full and not request.dry_run:
        raise click.UsageError("--full needs --dry-run.")
    checks = take_request(flags)
    if not checks.emulate and (checks.build or checks.command or checks.compile_flags):
        raise click.UsageError("pr verifies the port only with --emulate --run COMMAND.")
    run(request, flags, checks if checks.emulate else None)
