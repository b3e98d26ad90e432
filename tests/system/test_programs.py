import sys

import pytest

from rocm_migrate.doctor.machine import Machine
from rocm_migrate.system.process import run
from rocm_migrate.system.toolchain import find_rocm_tool
from rocm_migrate.verify.tools import Tools

ECHO = [sys.executable, "-c", "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"]


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/sh\n")
    path.chmod(0o755)
    return str(path)


def test_whole_output_comes_back_byte_for_byte():
    data = bytes(range(256)) * 24_000
    assert run(ECHO, 60, stdin=data, whole=True).data == data


def test_a_long_log_keeps_its_start_and_its_end():
    outcome = run(ECHO, 60, stdin=b"first\r\n" + b"x" * 6_000_000 + b"last")
    assert outcome.stdout.startswith("first\n") and outcome.stdout.endswith("last")
    assert len(outcome.stdout) < 5_000_000


@pytest.mark.parametrize("variable", ["ROCM_PATH", "ROCM_HOME", "HIP_PATH"])
def test_doctor_and_verify_find_the_same_compiler(tmp_path, monkeypatch, variable):
    hipcc = program(tmp_path / "rocm/bin/hipcc")
    for name in ("ROCM_PATH", "ROCM_HOME", "HIP_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv(variable, str(tmp_path / "rocm"))
    assert Machine.detect().find("hipcc") == Tools.find().hipcc == hipcc


def test_the_newer_layout_of_opt_rocm_is_searched(tmp_path):
    hipify = program(tmp_path / "opt/rocm/core/bin/hipify-perl")
    assert find_rocm_tool("hipify-perl", {}, root=tmp_path) == hipify


def test_an_empty_path_entry_does_not_mean_the_project(tmp_path, monkeypatch):
    program(tmp_path / "hipcc")
    monkeypatch.chdir(tmp_path)
    assert find_rocm_tool("hipcc", {"PATH": ":"}, root=tmp_path) is None
