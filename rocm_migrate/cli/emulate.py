"""`rocm-migrate emulate`."""

import click

from rocm_migrate.cli.long_runs import emulator_progress, gpu_target, stopped_like_ctrl_c
from rocm_migrate.cli.options import timeout_option
from rocm_migrate.cli.session import say
from rocm_migrate.emulator import Emulator, Verdict
from rocm_migrate.emulator.verdicts import NO_KERNEL

_EXIT_CODES = {Verdict.FAULT: 1, Verdict.UNCHECKED: 2}
_KILLED_BY_SIGNAL = 128  # plus its number, as a shell gives it


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--arch",
    metavar="GFX",
    default="gfx942",
    show_default=True,
    callback=lambda _context, _option, name: gpu_target(name),
    help="The GPU to emulate: gfx942 has waves of 64 lanes, and gfx1100 of 32.",
)
@timeout_option(900, "How long the command may take.")
@click.argument("command", nargs=-1, required=True)
def emulate(arch: str, timeout: float, command: tuple[str, ...]) -> None:
    """Run COMMAND with no GPU: the kernels of its HIP programs run in an emulator.

    \b
    rocm-migrate emulate --arch gfx1100 -- ./main --size 256

    Passes on the command's output and exit code. Exits with 1 if a kernel has a fault, and with 2
    if the command needs something that the emulator lacks, or runs out of time.
    """
    with stopped_like_ctrl_c():
        with emulator_progress() as on_progress:
            emulator = Emulator.prepare(on_progress=on_progress)
        run = emulator.run(command, arch, timeout, attached=True)
    for warning in run.warnings:
        say(f"rocm-migrate: warning: {warning}")
    if run.verdict in _EXIT_CODES:
        first, *rest = run.reason.splitlines()
        for line in (f"rocm-migrate: {run.verdict.value} on {arch}: {first}", *rest):
            say(line)
        raise click.exceptions.Exit(_EXIT_CODES[run.verdict])
    if not run.kernels:
        say(f"rocm-migrate: warning: {NO_KERNEL}")
    status = run.outcome.status or 0
    raise click.exceptions.Exit(status if status >= 0 else _KILLED_BY_SIGNAL - status)
