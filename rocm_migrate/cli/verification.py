"""The flags and steps of a verification, which `verify` and `pr` share."""

import re
from collections.abc import MutableMapping
from typing import TYPE_CHECKING, Any

import click

from rocm_migrate.cli.options import Command, timeout_option

if TYPE_CHECKING:
    from rocm_migrate.engine.port import Port
    from rocm_migrate.verify.request import Request
    from rocm_migrate.verify.results import Verification

_ONE_OF_EACH_WAVE_WIDTH = ("gfx942", "gfx1100")


def _architectures(_context: object, _option: object, values: tuple[str, ...]) -> tuple[str, ...]:
    from rocm_migrate.cli.long_runs import gpu_target

    names = [name for value in values for name in re.split(r"[,;\s]+", value.strip())]
    return tuple(dict.fromkeys(map(gpu_target, names))) or _ONE_OF_EACH_WAVE_WIDTH


def _patterns(_context: object, _option: object, values: tuple[str, ...]) -> tuple[str, ...]:
    for pattern in values:
        try:
            matches_anything = re.search(pattern, "") and re.search(pattern, "\0")
        except re.error as error:
            raise click.BadParameter(f"{pattern!r} is not a regular expression: {error}.") from None
        if matches_anything:
            raise click.BadParameter(f"{pattern!r} matches any output, so it would check nothing.")
    return values


def verification_options(command: Command) -> Command:
    options = [
        click.option(
            "--arch",
            multiple=True,
            metavar="GFX",
            callback=_architectures,
            help="Verify for this GPU; may be repeated.  [default: gfx942 and gfx1100]",
        ),
        click.option(
            "--compile-flag", multiple=True, metavar="FLAG", help="Pass this to both compilers."
        ),
        click.option("--build", is_flag=True, help="Also run the project's CMake or Make build."),
        click.option(
            "--build-option", multiple=True, metavar="ARGUMENT", help="Pass this to cmake or make."
        ),
        click.option(
            "--run", metavar="COMMAND", help="Then run this shell command in the ported copy."
        ),
        click.option(
            "--emulate",
            is_flag=True,
            help="Build for HIP, and run that command with no GPU, once for each --arch.",
        ),
        click.option(
            "--expect",
            multiple=True,
            metavar="REGEX",
            callback=_patterns,
            help="A line of the command's output must match; may be repeated.",
        ),
        click.option(
            "--no-cache", is_flag=True, help="Compile every file, even if it has not changed."
        ),
        timeout_option(900, "How long one compilation, build step or command may take."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def take_request(flags: MutableMapping[str, Any]) -> "Request":
    """Removes the flags of `verification_options`."""
    from rocm_migrate.verify.request import Request

    names = "arch timeout compile_flag build build_option run expect emulate no_cache".split()
    request = Request(*map(flags.pop, names))
    if request.build_options and not (request.build or request.emulate):
        raise click.UsageError("--build-option needs --build.")
    if request.command is not None and not request.command.strip():
        raise click.UsageError("--run needs a command.")
    if request.command is None and (request.emulate or request.expected):
        flag = "--emulate" if request.emulate else "--expect"
        raise click.UsageError(f"{flag} needs --run, with the command that tests the project.")
    return request


def run_verification(port: "Port", request: "Request") -> "Verification":
    from rocm_migrate.cli.long_runs import emulator_progress, progress_bar, stopped_like_ctrl_c
    from rocm_migrate.emulator import Emulator
    from rocm_migrate.errors import MigrateError
    from rocm_migrate.verify.session import verify_port

    emulator: Emulator | MigrateError | None = None
    with stopped_like_ctrl_c():
        try:
            with emulator_progress() as on_progress:
                emulator = Emulator.prepare(on_progress=on_progress) if request.emulate else None
        except MigrateError as error:
            emulator = error
        with progress_bar("Verifying") as on_progress:
            return verify_port(port, request, on_progress, emulator)
