"""`rocm-migrate verify`."""

import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from rocm_migrate.cli.options import selection_options, text_or_json_option, timeout_option
from rocm_migrate.cli.session import analyse_paths, use_colour, warn_skipped
from rocm_migrate.engine.port import Port
from rocm_migrate.errors import MigrateError
from rocm_migrate.facts.gpus import GFX_TARGET
from rocm_migrate.system.wording import visible
from rocm_migrate.verify import report
from rocm_migrate.verify.results import Status
from rocm_migrate.verify.session import Request, verify_port

_ONE_OF_EACH_WAVE_WIDTH = ("gfx942", "gfx1100")


def _architectures(_context: object, _option: object, values: tuple[str, ...]) -> tuple[str, ...]:
    names = [name for value in values for name in re.split(r"[,;\s]+", value.strip().lower())]
    for name in names:
        if not re.fullmatch(rf"(?:{GFX_TARGET.pattern}|gfx[\d-]+generic)(?::\w+[+-])*", name):
            raise click.BadParameter(
                f"{name!r} is no AMD GPU target. Give one such as gfx942 or gfx1100; "
                "`rocm-migrate doctor --gpu NAME` tells a card's."
            )
    return tuple(dict.fromkeys(names)) or _ONE_OF_EACH_WAVE_WIDTH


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
    with _stopped_like_ctrl_c(), _progress() as on_progress:
        result = verify_port(port, request, on_progress)
    click.echo(report.as_json(result) if output_format == "json" else report.as_text(result))
    if result.verdict == "failed":
        raise click.exceptions.Exit(1)
    for check in result.checks:
        if check.status is Status.UNCHECKED and not check.kind.is_optional and check.error:
            why = check.error.text.rstrip(".")
            reason = f"{check.path} could not be checked: {why}. {check.advice or ''}"
            raise MigrateError(visible(reason.strip()))


@contextmanager
def _stopped_like_ctrl_c() -> Iterator[None]:
    """The compilers run in sessions of their own, and would outlive a plain SIGTERM."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _progress() -> Iterator[Callable[[int, int], object]]:
    if not use_colour(sys.stderr):
        yield lambda done, total: None
        return

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Verifying", total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
