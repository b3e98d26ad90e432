"""What the selector does on a machine that has an AMD GPU which PyTorch may not see."""

import os

import pytest
import torch

from rocm_migrate.rocm_compat import selector


@pytest.fixture(autouse=True)
def amd_machine(monkeypatch, tmp_path):
    (tmp_path / "kfd").touch()
    monkeypatch.setattr(selector, "_KFD", str(tmp_path / "kfd"))
    monkeypatch.setattr(torch, "_rocm_compat_warned", False, raising=False)
    for name in ("ROCM_COMPAT_DEVICE", selector._NVML_CHECK, *selector._VISIBLE_DEVICES):
        monkeypatch.delenv(name, raising=False)


def test_a_gpu_that_only_the_quick_check_misses_is_used(monkeypatch):
    monkeypatch.setattr(torch.version, "hip", "7.2")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: selector._NVML_CHECK not in os.environ)
    assert selector.device_type() == "cuda"


@pytest.mark.parametrize(
    ("hip", "visible", "command"),
    [
        (None, "0", "pip install --force-reinstall"),
        ("7.2", "-1", "unset HIP_VISIBLE_DEVICES"),
        ("7.2", "0", "rocm-migrate doctor"),
    ],
)
def test_falling_back_gives_the_command_that_fixes_it(monkeypatch, capsys, hip, visible, command):
    monkeypatch.setattr(torch.version, "hip", hip)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", visible)
    assert selector.device_type() == "cpu"
    assert f"run `{command}" in capsys.readouterr().err
