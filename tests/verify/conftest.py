import json
import os
from pathlib import Path

import pytest

from rocm_migrate.verify import tools
from tests.support import require_tool


@pytest.fixture
def compilers(monkeypatch):
    """Lets verify find exactly these compilers: a name for the real one, or NAME=path."""

    def install(*real, **stand_ins):
        found = {name: require_tool(name) for name in real} | stand_ins
        folders = [str(Path(path).parent) for path in found.values()]
        monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))
        monkeypatch.setattr(tools, "find_rocm_tool", found.get)
        monkeypatch.setattr(tools, "find_cuda_tool", found.get)

    install()
    return install


@pytest.fixture
def verify(project, compilers):
    def run(*arguments, expect=0):
        options = ("--format", "json", "--hipify", "builtin")
        return json.loads(project.cli("verify", *options, *arguments, expect=expect).stdout)

    return run
