"""What `verify` and `emulate` share: GPU names, progress, and stopping their programs."""

import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from rocm_migrate.cli.session import say, use_colour
from rocm_migrate.facts.gpus import GFX_TARGET


def gpu_target(name: str) -> str:
    name = name.strip().lower()
    if not re.fullmatch(rf"(?:{GFX_TARGET.pattern}|gfx[\d-]+generic)(?::\w+[+-])*", name):
        raise click.BadParameter(
            f"{name!r} is not an AMD GPU target. Give one such as gfx942 or gfx1100; "
            "`rocm-migrate doctor --gpu NAME` shows the target of a card."
        )
    return name


@contextmanager
def stopped_like_ctrl_c() -> Iterator[None]:
    """Our programs run in sessions of their own, and would outlive a plain SIGTERM."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], object]]:
    """Takes the steps done and their total. It shows on a terminal, from the first step on."""
    if not use_colour(sys.stderr):
        yield lambda done, total: None
        return

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    progress = Progress(*columns, console=Console(stderr=True), transient=True)
    task = progress.add_task(title, total=None)

    def show(done: int, total: int) -> None:
        progress.start()
        progress.update(task, completed=done, total=total)

    try:
        yield show
    finally:
        if progress.live.is_started:
            progress.stop()


@contextmanager
def emulator_progress() -> Iterator[Callable[[int, int], object]]:
    with progress_bar("Compiling the emulator") as show:

        def report(done: int, total: int) -> None:
            if done == 0:
                say("rocm-migrate: compiling the emulator. This is done once, and takes a minute.")
            show(done, total)

        yield report
