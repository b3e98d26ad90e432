"""Asking another Python about itself, its PyTorch and its inference back ends."""

import json
import os
import re
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from rocm_migrate.doctor import probe
from rocm_migrate.doctor.listings import make_gpu
from rocm_migrate.doctor.report import Gpu
from rocm_migrate.errors import MigrateError
from rocm_migrate.system.process import Outcome, Runner

_TORCH_STEPS = 6


@dataclass(frozen=True)
class Answers:
    """The records of one run of the probe."""

    outcome: Outcome = field(default_factory=Outcome)
    records: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def value(self, step: str) -> Any:
        return self.records.get(step, {}).get("value")

    def trouble(self, step: str) -> str | None:
        """What kept the step from giving a value, worded to follow its subject."""
        if step not in self.records:
            return self.outcome.complaint
        error = self.records[step].get("error")
        return f"raised {error}" if error else None


@dataclass(frozen=True)
class Python:
    path: str
    version: str = ""
    scripts: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # of pip and what the TensorRT adapter imports
    managed: bool = False  # the system's own, which pip refuses to change
    trouble: str | None = None

    @property
    def minor_version(self) -> str:
        return ".".join(self.version.split(".")[:2])


@dataclass(frozen=True)
class Torch:
    version: str
    hip: str
    cuda: str
    rocm: str

    @property
    def rocm_release(self) -> str:
        """Not `hip`, which has numbers of its own: ROCm 10.2.0 reports HIP 7.17."""
        tag = re.search(r"\+rocm([\d.]*\d)", self.version)
        return tag[1] if tag else self.rocm


def locate_python(name: str | None, env: Mapping[str, str]) -> str:
    """The interpreter that `--python` means: a program, a name on PATH, or an environment."""
    if name is None:
        # Under pipx or `uv tool`, the interpreter that runs the tool is not the user's.
        markers = ("pipx_metadata.json", "uv-receipt.toml")
        if any(Path(sys.prefix, marker).exists() for marker in markers):
            found = (shutil.which(each, path=env.get("PATH")) for each in ("python", "python3"))
            return next(filter(None, found), sys.executable)
        return sys.executable
    expanded = os.path.expanduser(name)
    inside = ("bin/python", "Scripts/python.exe", "python.exe")
    for candidate in (
        expanded,
        f"{expanded}.exe",
        *(os.path.join(expanded, each) for each in inside),
    ):
        if path := shutil.which(candidate, path=env.get("PATH")):
            return os.path.abspath(path)  # not resolved: a link is what makes it a venv's
    raise MigrateError(
        f"--python {name}: no such program, or it is not executable. "
        "Give the path of a Python interpreter or of a virtual environment."
    )


def ask(runner: Runner, python: str, topic: str, limit: float) -> Answers:
    # Through stdin, since the interpreter may be a wrapper that cannot see this package's files.
    search = (files("rocm_migrate.rocm_compat") / "_rocm.py").read_bytes()
    source = (
        Path(probe.__file__).read_bytes().replace(b'ROCM_SOURCE = ""', b"ROCM_SOURCE = %r" % search)
    )
    steps = _TORCH_STEPS if topic == "torch" else 1
    outcome = runner.run([python, "-", topic], limit, steps=steps, stdin=source)
    records, other_lines = {}, []
    for line in outcome.stdout.splitlines():
        if not line.startswith(probe.MARK):
            other_lines.append(line)
            continue
        with suppress(ValueError):
            record = json.JSONDecoder().raw_decode(line, len(probe.MARK))[0]
            records[record["step"]] = record
    rest = Outcome("\n".join(other_lines), outcome.stderr, outcome.status, outcome.timed_out_after)
    return Answers(rest, records)


def describe_python(runner: Runner, path: str, limit: float) -> Python:
    answers = ask(runner, path, "python", limit)
    if facts := answers.value("python"):
        return Python(
            path, facts["version"], (facts["scripts"],), tuple(facts["missing"]), facts["managed"]
        )
    if "SyntaxError" in answers.outcome.stderr:
        version = runner.run([path, "--version"], limit).output.strip()
        return Python(path, trouble=f"is too old for ROCm's PyTorch ({version[:40]})")
    if answers.outcome.succeeded and not answers.records:
        return Python(path, trouble="does not answer as a Python interpreter would")
    return Python(path, trouble=answers.trouble("python"))


def torch_build(answers: Answers) -> Torch | None:
    facts = answers.value("import")
    return Torch(**facts) if facts else None


def torch_devices(answers: Answers) -> list[Gpu]:
    return [make_gpu(**device) for device in answers.value("devices") or []]
