"""The exit codes and the JSON fields of the first release."""

import json
import os

import pytest

from tests.support import FIXTURES, require_tool

FILES = {
    "works.py": "import torch\nx = torch.ones(1).cuda()\n",
    "mechanical.py": "import tensorrt\n",
    "manual.py": "import torch\nimport pynvml\npynvml.nvmlInit()\nimport tensorrt_llm\n",
}


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("--version", 0),
        ("rules", 0),
        ("explain cuda-call", 0),
        ("scan", 0),
        ("scan --fail-on manual", 1),
        ("scan --fail-on manual mechanical.py", 0),
        ("scan --fail-on mechanical mechanical.py", 1),
        ("scan --fail-on mechanical works.py", 0),
        ("apply --dry-run", 0),
        ("apply --check", 1),
        ("apply --check --profile minimal works.py", 0),
        ("explain no-such-rule", 2),
        ("scan no-such-folder", 2),
        ("scan --no-such-flag", 2),
        ("apply --select no-such-rule", 2),
    ],
)
def test_exit_code(project, command, code):
    project.write(FILES).cli(*command.split(), expect=code)


def fields(value, where=""):
    """Each field of a JSON document, with the type of its value."""
    yield f"{where}: {type(value).__name__}"
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from fields(inner, f"{where}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from fields(inner, f"{where}[]")


def scan(project):
    cell = {"cell_type": "code", "source": ["import torch\n", "torch.ones(1).cuda()"]}
    notebook = json.dumps({"cells": [cell], "nbformat": 4})
    return project.write({**FILES, "a.ipynb": notebook, "broken.py": "x.cuda(((\n"}).scan()


def ranking(project):
    project.write(FILES).commit()
    return json.loads(project.cli("scan", "--format", "json", ".", "../gone", expect=2).stdout)


def verify(project):
    project.write({"bad.cu": "__global__ void k() { not_declared(); }\n", **FILES})
    path = os.pathsep.join([os.path.dirname(require_tool("hipcc")), os.environ["PATH"]])
    flags = ("--format", "json", "--arch", "gfx942", "--hipify", "builtin")
    return json.loads(project.cli("verify", *flags, expect=1, env={"PATH": path}).stdout)


def doctor(project):
    project.write({"error.log": "RuntimeError: HIP error: invalid device function\n"})
    return json.loads(
        project.cli("doctor", "--format", "json", "--log", "error.log", expect=1).stdout
    )


@pytest.mark.parametrize("output", [scan, ranking, verify, doctor])
def test_every_json_field_is_still_there(project, output):
    released = json.loads((FIXTURES / "release/fields.json").read_text())[output.__name__]
    document = output(project)
    assert document["schema_version"] == 1
    assert set(released) - set(fields(document)) == set()
