"""The hipify engines. Each answers one question: what is this name called in HIP?

An external engine runs once, on a scratch file that lists the project's identifiers.
It never sees a string, an include or a cast, so it cannot damage one.
"""

import os
import re
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from rocm_migrate.api import MigrateError
from rocm_migrate.hipify.engines import torch_hipify
from rocm_migrate.system import process
from rocm_migrate.system.toolchain import find_rocm_tool

TIMEOUT_VARIABLE = "ROCM_MIGRATE_HIPIFY_TIMEOUT"
_DEFAULT_SECONDS = 60
_LISTING = "names.cu"
_ANSWER = re.compile(r" ([^;/\n]*); */\* (\d+) \*/")
_INSTALL = {
    "hipify-perl": "put ROCm's hipify-perl on PATH",
    "hipify-torch": "install PyTorch or the hipify_torch package beside rocm-migrate",
}
_RUN_HIPIFY_TORCH = """
import os, shutil
listing = os.path.realpath(sys.argv[1])
folder = os.path.dirname(listing)
result = hipify(
    project_directory=folder, output_directory=folder, extra_files=[listing],
    is_pytorch_extension=True, show_progress=False,
)[listing]
with open(result["hipified_path"] if isinstance(result, dict) else result.hipified_path) as output:
    shutil.copyfileobj(output, sys.__stdout__)
"""


class EngineFailure(Exception):
    """The engine's name and what went wrong, as a clause."""


class Engine(NamedTuple):
    name: str
    command: tuple[str, ...] = ()
    """What to run with a file's name added; nothing for the built-in translator."""

    def rename(self, names: Collection[str]) -> Mapping[str, str]:
        """The names that an external engine changes, each with what it becomes."""
        listed = sorted(names)
        with tempfile.TemporaryDirectory(prefix="rocm-migrate-") as scratch:
            # All on one line, since hipify-perl tries thousands of patterns on each line.
            line = "".join(f" {name}; /* {number} */" for number, name in enumerate(listed))
            Path(scratch, _LISTING).write_text(f"{line}\n", encoding="ascii")
            answers = {int(number): name for name, number in _ANSWER.findall(self._run(scratch))}
        if not answers.keys() >= set(range(len(listed))):
            raise self._failure("printed something other than a translation")
        renames = {name: answers[number] for number, name in enumerate(listed)}
        return {old: new for old, new in renames.items() if new != old and new.isidentifier()}

    def _run(self, scratch: str) -> str:
        seconds = _time_limit()
        outcome = process.run(
            [*self.command, os.path.join(scratch, _LISTING)], seconds, cwd=scratch, whole=True
        )
        if outcome.timed_out_after is not None:
            raise self._failure(
                f"did not finish in {seconds:g} seconds ({TIMEOUT_VARIABLE} sets the limit)"
            )
        if outcome.status is None:
            raise self._failure(f"cannot be started ({outcome.stderr})")
        if outcome.status < 0:
            raise self._failure(f"was ended by signal {-outcome.status}")
        if outcome.status:
            last_words = "".join(f": {line}" for line in outcome.stderr.strip().splitlines()[-1:])
            raise self._failure(f"failed with exit status {outcome.status}{last_words[:300]}")
        return outcome.stdout

    def _failure(self, what: str) -> EngineFailure:
        return EngineFailure(f"{self.name} {what}")


def choose(setting: str) -> Engine:
    """The engine that `--hipify` names. `auto` takes the first that is installed."""
    for name, find in (("hipify-perl", _hipify_perl), ("hipify-torch", _hipify_torch)):
        if setting in ("auto", name) and (command := find()):
            return Engine(name, command)
    if setting in _INSTALL:
        raise MigrateError(
            f"{setting} is not installed. To use it, {_INSTALL[setting]}; or pass --hipify builtin."
        )
    return Engine("builtin")


def _hipify_perl() -> tuple[str, ...]:
    program = find_rocm_tool("hipify-perl")
    return (program,) if program else ()


def _hipify_torch() -> tuple[str, ...]:
    folder = torch_hipify.find("hipify_torch") or torch_hipify.find("torch")
    return torch_hipify.command(folder, _RUN_HIPIFY_TORCH) if folder else ()


def _time_limit() -> float:
    text = os.environ.get(TIMEOUT_VARIABLE) or str(_DEFAULT_SECONDS)
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or not float(text):
        raise MigrateError(f"{TIMEOUT_VARIABLE} is {text!r}. Set it to a number of seconds.")
    return float(text)
