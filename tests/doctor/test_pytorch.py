import sys

import pytest

from rocm_migrate.doctor.install import Installer
from rocm_migrate.doctor.interpreter import Python
from rocm_migrate.doctor.shell import Shell
from tests.doctor.bench import RX_7900_XTX


@pytest.fixture(autouse=True)
def gpu(bench):
    bench.program("rocminfo", RX_7900_XTX)


@pytest.mark.parametrize(("cuda", "kind"), [(None, "a CPU build"), ("12.8", "a CUDA build")])
def test_the_wrong_build(bench, cuda, kind):
    bench.torch(version="2.9.0", cuda=cuda)
    found = bench.examine()
    assert found.failed == ["torch"]
    assert kind in found["torch"].message
    assert "torch[device-gfx1100]" in found.fix("torch")


@pytest.mark.parametrize(
    ("step", "fault", "check", "said"),
    [
        ("import", "libamdhip64.so.7: cannot open", "torch", "libamdhip64"),
        ("import", "crash", "torch", "SIGABRT"),
        ("devices", "hang", "torch-gpu", "timed out"),
        ("tensor", "HIP error: invalid device function", "smoke-test", "invalid device function"),
        ("tensor", "miscalculate", "smoke-test", "differs"),
        ("model", "miscalculate", "smoke-test", "differs"),
        ("model", "crash", "smoke-test", "a small model crashed"),
    ],
)
def test_a_fault_is_located_and_stops_no_later_check(bench, step, fault, check, said):
    bench.rocm_torch(faults={step: fault})
    found = bench.examine(limit=3 if fault == "hang" else 60)
    assert found.failed == [check]
    assert said in found[check].message
    assert "tensorrt-backend" in found.checks


@pytest.mark.parametrize(
    ("targets", "status"),
    [(["gfx90a", "gfx1101"], "fail"), (["gfx11-generic"], "ok"), (["gfx1100:xnack-"], "ok")],
)
def test_whether_it_was_built_for_this_gpu(bench, targets, status):
    bench.rocm_torch(targets=targets)
    assert bench.examine()["torch-kernels"].status == status


def test_a_missing_device_package_is_added_to_the_installed_release(bench):
    bench.rocm_torch(version="2.13.0+rocm10.1.0", targets=["gfx942", "gfx1100"])
    metadata = "Metadata-Version: 2.1\nName: amd_torch_device_gfx942\nVersion: 2.13.0\n"
    bench.file("site/amd_torch_device_gfx942-2.13.0.dist-info/METADATA", metadata)
    assert '"torch[device-gfx1100]==2.13.0+rocm10.1.0"' in bench.examine().fix("torch-kernels")


def test_pytorch_alone_can_name_the_gpu(bench):
    (bench.root / "bin/rocminfo").unlink()
    bench.rocm_torch("AMD Instinct MI300X", "gfx942:sramecc+:xnack-")
    found = bench.examine()
    assert (found.targets, found.failed) == (["gfx942"], [])


def test_the_smoke_test_runs_on_the_real_pytorch(bench):
    """The real library, with its CPU passed off as the GPU."""
    disguise = """
import sys
if sys.argv[-1] == "torch":
    import torch
    torch.version.hip = "7.17"
    torch.cuda.is_available = lambda: True
    torch.cuda.device_count = lambda: 1
    torch.cuda.synchronize = lambda: None
    torch.cuda.get_arch_list = lambda: ["gfx1100"]
    torch.cuda.get_device_name = torch.cuda.get_device_properties = lambda index: "Radeon"
    torch.Tensor.to = torch.nn.Module.to = lambda self, device: self
"""
    bench.module("sitecustomize", disguise)
    bench.python = sys.executable
    found = bench.examine()
    assert found["smoke-test"].status == "ok", found["smoke-test"].message


def test_a_torch_py_in_the_current_folder_is_not_run(bench, monkeypatch):
    bench.file("project/torch.py", "open('ran', 'w')")
    monkeypatch.chdir(bench.root / "project")
    assert bench.examine()["torch"].message == "PyTorch is not installed."
    assert [path.name for path in (bench.root / "project").iterdir()] == ["torch.py"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("exit 0", "does not answer"),
        ("kill -SEGV $$", "SIGSEGV"),
        ('[ "$1" = --version ] && echo Python 2.7.18 || echo SyntaxError >&2; exit 1', "2.7.18"),
    ],
)
def test_an_interpreter_that_does_not_run(bench, body, said):
    bench.python = str(bench.script("python", body))
    found = bench.examine()
    assert found.failed == ["python"]
    assert said in found["python"].message
    assert found.install.startswith("python3.12 -m venv .venv-rocm\n.venv-rocm/bin/python -m pip")


@pytest.mark.parametrize(
    ("python", "first"),
    [
        (Python("/my env/python", "3.12.1"), "'/my env/python' -m pip install"),
        (Python("/env/python", "3.12.1", missing=("pip",)), "/env/python -m ensurepip"),
        (Python("/usr/bin/python3", "3.13.5", managed=True), "/usr/bin/python3 -m venv"),
        (Python("/env/python", "3.10.13"), "python3.12 -m venv"),
    ],
)
def test_the_fix_suits_the_interpreter(python, first):
    assert Installer("linux", Shell("posix"), python=python).pytorch()[0].startswith(first)
