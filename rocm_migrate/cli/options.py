"""The flags that several commands share."""

import math
from collections.abc import Callable
from typing import TypeVar

import click

from rocm_migrate.settings import CHOICES

Command = TypeVar("Command", bound=Callable[..., object])


def _names(_context: object, _option: object, values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for value in values for name in value.replace(",", " ").split())


def _seconds(_context: object, _option: object, value: float) -> float:
    if math.isnan(value):  # a range lets it through
        raise click.BadParameter("it must be a number of seconds.", param_hint="--timeout")
    return value


def _choice(name: str, text: str) -> Callable[[Command], Command]:
    default = CHOICES[name][0]
    return click.option(
        f"--{name}", type=click.Choice(CHOICES[name]), help=f"{text} [default: {default}]"
    )


def selection_options(command: Command) -> Command:
    """Each arrives as a keyword argument that is named after its setting."""
    names = {"multiple": True, "metavar": "RULE_OR_GROUP", "callback": _names}
    options = [
        click.option("--select", help="Run only these rules.", **names),  # type: ignore[arg-type]
        click.option("--ignore", help="Do not run these rules.", **names),  # type: ignore[arg-type]
        click.option(
            "--exclude", multiple=True, metavar="GLOB", help="Do not analyse or edit these files."
        ),
        click.option(
            "--unsafe-fixes/--no-unsafe-fixes",
            default=None,
            help="Also apply the fixes that may change behaviour.",
        ),
        click.option(
            "--jobs", type=click.IntRange(1), metavar="N", help="Use N processes at most."
        ),
        _choice("profile", "`minimal` does not rewrite code that already works on ROCm."),
        _choice(
            "runtime",
            "Where the ported code gets rocm_compat: a copy in the project (embed), the "
            "rocm-migrate package (package), or the rocm-compat package (standalone).",
        ),
        _choice("layout", "Port CUDA C++ in its own files, or to separate .hip files."),
        _choice("hipify", "The engine that renames CUDA's API."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def timeout_option(default: int, text: str) -> Callable[[Command], Command]:
    return click.option(
        "--timeout",
        metavar="SECONDS",
        type=click.FloatRange(min=0, min_open=True),
        default=default,
        callback=_seconds,
        help=f"{text}  [default: {default}]",
    )


full_option = click.option(
    "--full",
    is_flag=True,
    help="With --dry-run on a terminal, also show the contents of generated support files.",
)
text_or_json_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    show_default=True,
)
