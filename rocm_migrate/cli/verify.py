"""`rocm-migrate verify`."""

from typing import Any

import click

from rocm_migrate.cli.options import selection_options, text_or_json_option
from rocm_migrate.cli.session import analyse_paths, warn_skipped
from rocm_migrate.cli.verification import run_verification, take_request, verification_options
from rocm_migrate.engine.port import Port
from rocm_migrate.errors import MigrateError
from rocm_migrate.system.wording import visible
from rocm_migrate.verify import report
from rocm_migrate.verify.results import Status


@click.command()
@click.argument("path", default=".")
@verification_options
@text_or_json_option
@selection_options
def verify(path: str, output_format: str, **flags: Any) -> None:
    """Prove that the port of PATH compiles, and runs, in a scratch copy and with no GPU.

    \b
    rocm-migrate verify --emulate --run ./main --expect PASSED

    The port need not be applied yet. Only --build and --run execute anything of the project's.
    Exits with 1 if a check fails, and with 2 if one could not be made.
    """
    request = take_request(flags)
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
