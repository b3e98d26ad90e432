"""Runs the Action's steps as GitHub's runner does, for the expressions that they use."""

import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.review.servers import TOKEN
from tests.support import CHECKOUT, run

ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_bytes())
_TOKEN = re.compile(r"'[^']*'|[\w.-]+|&&|\|\|")
_OPERATORS = {"&&": "and", "||": "or"}


class Outcome(NamedTuple):
    status: int
    log: str
    summary: str
    outputs: dict[str, str]


class Runner:
    def __init__(self, workspace, folder):
        self.workspace = workspace
        self.folder = folder
        folder.mkdir()
        self.environment = {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GITHUB_ACTION_PATH": str(CHECKOUT),
            "GITHUB_OUTPUT": str(folder / "output"),
            "GITHUB_STEP_SUMMARY": str(folder / "summary"),
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(folder),
        }
        # The outputs of the steps that are not run. Installing is slow, so one test does it.
        self.given = {"python": {}, "install": {"python": sys.executable, "folder": str(folder)}}
        self._context = {}

    def run(self, **inputs):
        self._context = {"github.token": TOKEN}
        for name, declared in ACTION["inputs"].items():
            default = self._expanded(declared["default"])
            self._context[f"inputs.{name}"] = inputs.pop(name.replace("-", "_"), default)
        assert not inputs
        summary = Path(self.environment["GITHUB_STEP_SUMMARY"])
        summary.write_text("")
        status, log = 0, ""
        for step in ACTION["runs"]["steps"]:
            if status or not self._value(step.get("if", "'always'")):
                continue
            outputs = self.given.get(step.get("id"))
            if outputs is None:
                status, printed, outputs = self._shell(step)
                log += printed
            self._context |= {f"steps.{step.get('id')}.outputs.{n}": v for n, v in outputs.items()}
        outputs = {name: self._expanded(out["value"]) for name, out in ACTION["outputs"].items()}
        return Outcome(status, log, summary.read_text("utf-8"), outputs)

    def _shell(self, step):
        script, output = self.folder / "step.sh", Path(self.environment["GITHUB_OUTPUT"])
        script.write_text(self._expanded(step["run"]))
        output.write_text("")
        variables = {name: self._expanded(value) for name, value in step["env"].items()}
        command = step["shell"], "--noprofile", "--norc", "-eo", "pipefail", script
        result = run(*command, cwd=self.workspace, env=self.environment | variables, check=False)
        outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
        return result.returncode, result.stdout + result.stderr, outputs

    def _expanded(self, text):
        return re.sub(r"\$\{\{(.*?)\}\}", lambda match: self._value(match[1]), text)

    def _value(self, expression):
        def in_python(match):
            word = match[0]
            return (
                word if word[0] == "'" else _OPERATORS.get(word, repr(self._context.get(word, "")))
            )

        return eval(_TOKEN.sub(in_python, expression).strip())
