"""`rocm-migrate verify`."""

import re
from typing import Any

import click

from rocm_migrate.cli.long_runs import gpu_target, progress_bar, stopped_like_ctrl_c
from rocm_migrate.cli.options import selection_options, text_or_json_option, timeout_option
from rocm_migrate.cli.session import analyse_paths, warn_skipped
from rocm_migrate.engine.port import Port
from rocm_migrate.errors import MigrateError
from rocm_migrate.system.wording import visible
from rocm_migrate.verify import report
from rocm_migrate.verify.results import Status
from rocm_migrate.verify.session import Request, verify_port

_ONE_OF_EACH_WAVE_WIDTH = ("gfx942", "gfx1100")


def _architectures(_context: object, _option: object, values: tuple[str, ...]) -> tuple[str, ...]:
    names = [name for value in values for name in re.split(r"[,;\s]+", value.strip().lower())]
    return tuple(dict.fromkeys(map(gpu_target, names))) or _ONE_OF_EACH_WAVE_WIDTH


@click.command()
@click.argument("path", default=".")
@click.option(
    "--arch",
    multiple=True,
    metavar="GFX",
    callback=_architectures,
    help="Compile for this GPU; may be repeated.  [default: gfx942 and gfx1100]",
)
@click.option("--compile-flag", multiple=True, metavar="FLAG", help="Pass this to both compilers.")
@click.option("--build", is_flag=True, help="Also run the project's CMake or Make build.")
@click.option(
    "--build-option", multiple=True, metavar="ARGUMENT", help="Pass this to cmake or make."
)
@click.option("--run", metavar="COMMAND", help="Then run this shell command in the ported copy.")
@timeout_option(900, "How long one compilation, build step or command may take.")
@text_or_json_option
@selection_options
def verify(
    path: str,
    arch: tuple[str, ...],
    compile_flag: tuple[str, ...],
    build: bool,
    build_option: tuple[str, ...],
    run: str | None,
    timeout: float,
    output_format: str,
    **flags: Any,
) -> None:
    """Prove that the port of PATH compiles, in a scratch copy and with no GPU.

    The port need not be applied yet. Only --build and --run execute anything of the project's.
    Exits with 1 if a check fails, and with 2 if one could not be made.
    """
    if build_option and not build:
        raise click.UsageError("--build-option needs --build.")
    if run is not None and not run.strip():
        raise click.UsageError("--run needs a command.")
    port = Port.of(analyse_paths([path], flags))
    warn_skipped([*port.analysis.skipped, *port.plan.skipped])
    request = Request(arch, timeout, compile_flag, build, build_option, run)
    with stopped_like_ctrl_c(), progress_bar("Verifying") as on_progress:
        result = verify_port(port, request, on_progress)
    click.echo(report.as_json(result) if output_format == "json" else report.as_text(result))
    if result.verdict == "failed":
        raise click.exceptions.Exit(1)
    for check in result.checks:
        if check.status is Status.UNCHECKED and not check.kind.is_optional and check.error:
            why = check.error.text.rstrip(".")
            reason = f"{check.path} could not be checked: {why}. {check.advice or ''}"
            raise MigrateError(visible(reason.strip()))
