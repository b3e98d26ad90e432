import json
import shlex
import subprocess
import sys

import pytest
from click.testing import CliRunner
from packaging.requirements import Requirement

from rocm_migrate.cli.main import cli
from tests.doctor.bench import HIP_ERROR_100, RX_7900_XTX


def doctor(*arguments, **options):
    return CliRunner().invoke(cli, ["doctor", *arguments], **options)


def test_the_installed_command_with_a_gpu_and_a_rocm_pytorch(bench):
    bench.program("rocminfo", RX_7900_XTX)
    bench.rocm_torch()
    environment = bench.python.removesuffix("/bin/python")
    command = [sys.executable, "-c", "from rocm_migrate.cli.main import main; main()", "doctor"]
    result = subprocess.run(
        [*command, "--python", environment, "--format", "json"], env=bench.env, capture_output=True
    )
    assert (result.returncode, result.stderr) == (0, b"")
    document = json.loads(result.stdout)
    assert list(document) == ["schema_version", "gpus", "checks", "install"]
    assert document["gpus"] == [{"name": "AMD Radeon RX 7900 XTX", "gfx": "gfx1100"}]
    assert {tuple(check) for check in document["checks"]} == {("id", "status", "message", "fix")}


def test_the_text_form_shows_each_fix_and_no_control_character(bench):
    bench.program("rocminfo", RX_7900_XTX.replace("RX 7900", "\x1b]0;title\x07RX 7900"))
    result = doctor("--python", bench.python, env=bench.env)
    assert result.exit_code == 1
    assert "fail  torch" in result.stdout
    assert '"torch[device-gfx1100]==2.15.0+rocm10.2.0"' in result.stdout
    assert result.stdout.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("name", "system", "extras"),
    [
        ("RX 6650 XT", "windows", {"device-gfx1032"}),
        ("AMD Radeon(TM) 780M", "Windows", {"device-gfx1103"}),
        ("mi300x", "linux", {"device-gfx942"}),
        ("7900xtx", "wsl", {"device-gfx1100"}),
        ("840M", "linux", {"device-gfx1152", "device-gfx1153"}),
    ],
)
def test_commands_for_another_machine(name, system, extras):
    result = doctor("--gpu", name, "--os", system, "--format", "json")
    assert result.exit_code == 0
    create, install = json.loads(result.stdout)["install"]
    assert create.startswith("py -3.12" if system.lower() == "windows" else "python3.12")
    torch, vision, audio = map(Requirement, shlex.split(install)[-3:])
    assert (torch.extras, vision.extras, audio.extras) == (extras, extras, set())
    assert "HSA_OVERRIDE" not in result.stdout


@pytest.mark.parametrize(
    ("name", "system"), [("MI300X", "windows"), ("RX 580", "linux"), ("gfx1250", "linux")]
)
def test_an_unsupported_gpu_is_a_fault(name, system):
    result = doctor("--gpu", name, "--os", system, "--format", "json")
    document = json.loads(result.stdout)
    assert (result.exit_code, document["install"]) == (1, [])
    assert document["checks"][0]["fix"]


def test_an_interpreter_is_judged_against_a_named_gpu(bench):
    bench.rocm_torch(version="2.8.0+rocm6.4", targets=["gfx1030"])
    result = doctor("--gpu", "6650xt", "--python", bench.python, env={**bench.env, "SHELL": ""})
    assert result.exit_code == 1
    assert "last resort with this PyTorch: export HSA_OVERRIDE_GFX_VERSION=10.3.0" in result.stdout


def test_a_log_on_stdin_for_a_named_machine():
    result = doctor("--log", "-", "--gpu", "780m", "--os", "windows", input=HIP_ERROR_100)
    assert result.exit_code == 1
    assert '$env:HIP_VISIBLE_DEVICES="0"' in result.stdout
    assert "set HIP_VISIBLE_DEVICES=0" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--gpu", "RTX 4090"], "not a known AMD GPU"),
        (["--gpu", "RX 6605 XT"], "Did you mean"),
        (["--python", "no/such/python"], "no/such/python"),
        (["--log", "no/such.log"], "no/such.log"),
        (["--timeout", "nan"], "--timeout"),
    ],
)
def test_bad_input(arguments, said):
    result = doctor(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert said in result.stderr
