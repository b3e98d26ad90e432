"""The entry point. A sub-command's module is imported only when it runs."""

import atexit
import gc
import importlib
import io
import os
import sys

import click

from rocm_migrate import __version__
from rocm_migrate.errors import MigrateError
from rocm_migrate.system.wording import visible

# The name of each command, its module in this package, and its line in --help.
_COMMANDS = {
    "scan": ("scan", "Report what works on ROCm and what blocks the port."),
    "apply": ("apply", "Port the project, or print the patch with --dry-run."),
    "verify": ("verify", "Compile and run the port, with no GPU."),
    "emulate": ("emulate", "Run a HIP program on an emulated AMD GPU."),
    "pr": ("pr", "Open or update a pull request with the port."),
    "doctor": ("doctor", "Check that a machine is set up for ROCm."),
    "rules": ("rules", "List the rules."),
    "explain": ("rules", "Show what a rule finds, and why."),
}
_CANNOT_DO_THE_JOB = 2
_INTERRUPTED = 130


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"rocm_migrate.cli.{_COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except (click.ClickException, click.exceptions.Exit):
            raise
        except (KeyboardInterrupt, click.Abort):
            click.echo("interrupted", err=True)
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            _discard_stdout()  # the reader, such as `head`, has all that it wants
            ctx.exit(0)
        except MigrateError as error:
            _say_error(str(error))
        except OSError as error:
            _discard_stdout()
            where = error.filename or "the output"
            advice = "Check the path, its permissions and the free space."
            _say_error(f"{where}: {error.strerror or error}. {advice}")
        except Exception as error:
            if os.environ.get("ROCM_MIGRATE_DEBUG"):
                raise
            _say_error(
                f"rocm-migrate has a bug ({type(error).__name__}: {error}). Please report "
                "it, with the output of the same command under ROCM_MIGRATE_DEBUG=1."
            )
        raise click.exceptions.Exit(_CANNOT_DO_THE_JOB)


def _say_error(message: str) -> None:
    """A message may quote a file's name, whose control characters must not reach the terminal."""
    click.echo("error: " + "\n".join(map(visible, message.split("\n"))), err=True)


def _discard_stdout() -> None:
    """Python flushes stdout again at exit, and would print that failure too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="rocm-migrate")
def cli() -> None:
    """Port a CUDA project to AMD ROCm, as a patch that keeps NVIDIA working.

    Start with: rocm-migrate apply --dry-run
    """


def main() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every console has every character
    atexit.register(gc.freeze)  # the system frees the memory much faster than the collector
    cli(prog_name="rocm-migrate", windows_expand_args=False)
