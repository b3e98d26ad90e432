"""The hipify engines. Each answers one question: what is this name called in HIP?

An external engine runs once, on a scratch file that lists the project's identifiers.
It never sees a string, an include or a cast, so it cannot damage one.
"""

import contextlib
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from rocm_migrate.api import MigrateError

TIMEOUT_VARIABLE = "ROCM_MIGRATE_HIPIFY_TIMEOUT"
_DEFAULT_SECONDS = 60
_LISTING = "names.cu"
_ANSWER = re.compile(r" ([^;/\n]*); */\* (\d+) \*/")
_INSTALL = {
    "hipify-perl": "put ROCm's hipify-perl on PATH",
    "hipify-torch": "install PyTorch or the hipify_torch package beside rocm-migrate",
}
# Loads the package by its path, because `import torch` takes seconds and is not needed.
_RUN_HIPIFY_TORCH = """
import importlib, importlib.util, os, shutil, sys
spec = importlib.util.spec_from_file_location("hipify_torch", sys.argv[1])
sys.modules["hipify_torch"] = package = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
listing = os.path.realpath(sys.argv[2])
folder = os.path.dirname(listing)
sys.stdout = sys.stderr
result = importlib.import_module("hipify_torch.hipify_python").hipify(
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
        try:
            process = subprocess.Popen(
                [*self.command, os.path.join(scratch, _LISTING)],
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="ascii",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            raise self._failure(f"cannot be started ({error.strerror})") from error
        with process:
            try:
                output, complaints = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                _stop(process)
                raise self._failure(
                    f"did not finish in {seconds:g} seconds ({TIMEOUT_VARIABLE} sets the limit)"
                ) from None
            except BaseException:
                _stop(process)
                raise
        if process.returncode < 0:
            raise self._failure(f"was ended by signal {-process.returncode}")
        if process.returncode:
            last_words = "".join(f": {line}" for line in complaints.strip().splitlines()[-1:])
            raise self._failure(f"failed with exit status {process.returncode}{last_words[:300]}")
        return output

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
    if program := shutil.which("hipify-perl"):
        return (os.path.abspath(program),)
    return ()


def _hipify_torch() -> tuple[str, ...]:
    for package, inside in (("hipify_torch", ""), ("torch", "utils/hipify")):
        spec = importlib.util.find_spec(package)
        for folder in (spec and spec.submodule_search_locations) or ():
            if Path(folder, inside, "hipify_python.py").is_file():
                start = Path(folder, inside, "__init__.py").absolute()
                return (sys.executable, "-c", _RUN_HIPIFY_TORCH, str(start))
    return ()


def _time_limit() -> float:
    text = os.environ.get(TIMEOUT_VARIABLE) or str(_DEFAULT_SECONDS)
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or not float(text):
        raise MigrateError(f"{TIMEOUT_VARIABLE} is {text!r}. Set it to a number of seconds.")
    return float(text)


def _stop(process: "subprocess.Popen[str]") -> None:
    """Ends the engine with its children, since it may be a wrapper script."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
