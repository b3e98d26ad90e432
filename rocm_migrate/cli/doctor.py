"""`rocm-migrate doctor`."""

import os
import shutil
import sys
from typing import Literal

import click

from rocm_migrate.cli.options import text_or_json_option, timeout_option


@click.command()
@click.option(
    "--python",
    metavar="EXE",
    help="The interpreter or virtual environment to check.  [default: the one running this tool]",
)
@click.option(
    "--gpu",
    "gpu_names",
    metavar="NAME",
    multiple=True,
    help='Print the install commands for a machine with this GPU: "RX 6650 XT", MI300X, gfx1100.',
)
@click.option(
    "--os",
    "system",
    type=click.Choice(["linux", "windows", "wsl"], case_sensitive=False),
    help="The system that the checks and commands are for.  [default: this one]",
)
@click.option("--log", metavar="FILE", help="Explain the known errors in a log; - reads stdin.")
@timeout_option(30, "How long one step, such as importing PyTorch, may take.")
@text_or_json_option
def doctor(
    python: str | None,
    gpu_names: tuple[str, ...],
    system: Literal["linux", "windows", "wsl"] | None,
    log: str | None,
    timeout: float,
    output_format: str,
) -> None:
    """Check that this machine can run PyTorch on an AMD GPU.

    Every failed check gives the command that fixes it. Nothing is installed or changed.
    Exits with 1 if a check fails.
    """
    from rocm_migrate.doctor import examine, logs, report
    from rocm_migrate.doctor.interpreter import locate_python
    from rocm_migrate.doctor.machine import Machine

    named = examine.gpus_named(gpu_names)
    interpreter = None if python is None else locate_python(python, os.environ)
    if log is not None:
        text = logs.read_log(log)
        result = examine.explain_log(Machine.detect(), system, named, text, interpreter, timeout)
    elif named:
        machine = Machine.detect()
        result = examine.plan(machine, system or machine.system, named, interpreter, timeout)
    else:
        interpreter = interpreter or locate_python(None, os.environ)
        result = examine.examine(Machine.detect(system), interpreter, timeout)

    if output_format == "json":
        click.echo(report.as_json(result))
    else:
        text = report.as_text(result, min(shutil.get_terminal_size((100, 0)).columns, 120))
        click.echo(text, color=False if os.environ.get("NO_COLOR") else None)
    if result.failures:
        sys.exit(1)
