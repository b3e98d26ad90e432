import json

import pytest

from rocm_migrate.doctor.machine import Machine
from tests.doctor.bench import MI300X_PAIR, RX_7900_XTX, SLEEP

PASS_DEVICES = "docker run --device /dev/kfd --device /dev/dri --group-add video"


class LockedOut(Machine):
    """File modes do not bind root, who may be running the tests."""

    def may_use(self, device):
        return False

    def group_of(self, device):
        return "gpu-users"


def test_a_healthy_rx_7900_xtx(bench):
    bench.program("rocminfo", RX_7900_XTX)
    bench.rocm_torch()
    found = bench.examine()
    assert list(found.checks) == [
        "driver", "device-access", "gpus", "gpu-support", "visible-devices", "python", "torch",
        "torch-kernels", "torch-gpu", "smoke-test", "hipcc", "hipify", "tensorrt-backend",
    ]  # fmt: skip
    assert found.failed == []
    assert [(gpu.name, gpu.gfx) for gpu in found.report.gpus] == [
        ("AMD Radeon RX 7900 XTX", "gfx1100")
    ]
    assert found["gpu-support"].status == found["smoke-test"].status == "ok"
    assert "ROCm 10.2.0" in found["torch"].message
    assert " ms" in found["smoke-test"].message


def test_a_pair_of_mi300x_without_pytorch(bench):
    bench.program("rocminfo", MI300X_PAIR)
    found = bench.examine()
    assert found.targets == ["gfx942", "gfx942"]
    assert found.failed == ["torch"]
    assert found.fix("torch") == found.install
    assert found.install.endswith(
        "-m pip install --index-url https://stable.repo.amd.com/rocm/whl-next/ "
        '"torch[device-gfx942]==2.15.0+rocm10.2.0" "torchvision[device-gfx942]==0.29.2+rocm10.2.0" '
        '"torchaudio==2.11.1+rocm10.2.0"'
    )


def test_a_container_with_no_devices(bench):
    bench.file(".dockerenv")
    bench.file("sys/module/amdgpu/initstate", "live\n")
    said = "ROCk module is loaded\nUnable to open /dev/kfd read-write: No such file or directory\n"
    bench.program("rocminfo", said, status=1)
    bench.rocm_torch(devices=[])
    found = bench.examine()
    assert found.failed == ["device-access", "gpus", "torch-gpu"]
    assert all(found.fix(check).startswith(PASS_DEVICES) for check in found.failed)


def test_a_host_without_the_driver_still_learns_its_gpu(bench):
    bench.program("rocminfo", "\x1b[31mROCk module is NOT loaded\x1b[0m\n", status=1)
    card = "Advanced Micro Devices, Inc. [AMD/ATI] Navi 23 [Radeon RX 6600/6600 XT/6600M] (rev c1)"
    bench.program("lspci", f"03:00.0 VGA compatible controller: {card}\n")
    found = bench.examine()
    assert found.failed[0] == "driver"
    assert "sudo modprobe amdgpu" in found.fix("driver")
    assert "device-gfx1032" in found.install


def test_a_user_outside_the_group(bench):
    bench.amdgpu(110000)
    found = bench.examine(kind=LockedOut)
    assert found.failed == ["device-access", "torch"]
    assert found.fix("device-access") == "sudo usermod -a -G render,video,gpu-users $LOGNAME"
    assert found.targets == ["gfx1100"]


def test_a_container_needs_the_number_of_the_group(bench):
    bench.amdgpu(110000)
    number = bench.file(".dockerenv").stat().st_gid
    fix = bench.examine(kind=LockedOut).fix("device-access")
    assert fix.startswith(f"{PASS_DEVICES} --group-add {number} IMAGE\n")


def test_rocminfo_is_believed_about_permissions(bench):
    said = "ROCk module is loaded\nUnable to open /dev/kfd read-write: Permission denied\n"
    bench.program("rocminfo", said, status=1)
    found = bench.examine()
    assert found["driver"].status == "ok"
    assert found.fix("device-access") == "sudo usermod -a -G render,video $LOGNAME"


@pytest.mark.parametrize(
    ("body", "ending"), [(f"{SLEEP} 600 & wait", "timed out"), ("kill -SEGV $$", "SIGSEGV")]
)
def test_amd_smi_stands_in_for_a_broken_rocminfo(bench, body, ending):
    bench.script("rocminfo", body)
    asic = {"market_name": "AMD Instinct MI210", "target_graphics_version": "gfx90a"}
    bench.program("amd-smi", json.dumps([{"gpu": 0, "asic": asic}]))
    found = bench.examine(limit=6)
    assert found["gpus"].status == "fail"
    assert ending in found["gpus"].message
    assert "device-gfx90a" in found.install


@pytest.mark.parametrize(
    ("variables", "fix"),
    [
        ({"CUDA_VISIBLE_DEVICES": "-1"}, "unset CUDA_VISIBLE_DEVICES"),
        ({"CUDA_VISIBLE_DEVICES": "", "SHELL": "/usr/bin/fish"}, "set -e CUDA_VISIBLE_DEVICES"),
        ({"HIP_VISIBLE_DEVICES": "2", "SHELL": "/bin/tcsh"}, "unsetenv HIP_VISIBLE_DEVICES"),
        ({"HIP_VISIBLE_DEVICES": "0,1", "ROCR_VISIBLE_DEVICES": "1"}, "unset HIP_VISIBLE_DEVICES"),
        ({"HIP_VISIBLE_DEVICES": "1", "CUDA_VISIBLE_DEVICES": "-1"}, ""),
        ({"ROCR_VISIBLE_DEVICES": "6,7"}, ""),
    ],
)
def test_variables_that_hide_the_gpus(bench, variables, fix):
    bench.program("rocminfo", MI300X_PAIR)
    bench.env.update(variables)
    found = bench.examine()
    assert found["visible-devices"].status == ("fail" if fix else "ok")
    assert found.fix("visible-devices") == fix


def test_the_index_of_the_discrete_gpu_is_computed(bench):
    bench.amdgpu(100306, 110000)  # nodes 9 and 10, which sort the other way as text
    assert bench.examine().fix("visible-devices") == "export HIP_VISIBLE_DEVICES=1"
    bench.env["HIP_VISIBLE_DEVICES"] = "1"
    assert bench.examine()["visible-devices"].status == "ok"


def test_an_override_does_not_disguise_the_gpu(bench):
    disguised = RX_7900_XTX.replace("gfx1100", "gfx1030").replace("7900 XTX", "6650 XT")
    bench.program("rocminfo", disguised)
    bench.env["HSA_OVERRIDE_GFX_VERSION"] = "10.3.0"
    bench.rocm_torch("AMD Radeon RX 6650 XT", "gfx1030", version="2.8.0+rocm6.4")
    found = bench.examine()
    assert (found.targets, found.failed) == (["gfx1032"], [])
    assert found.fix("gfx-override").startswith("unset HSA_OVERRIDE_GFX_VERSION\n")
    assert "device-gfx1032" in found.fix("gfx-override")

    bench.env["HSA_OVERRIDE_GFX_VERSION"] = "gfx1030"
    assert "gfx-override" in bench.examine().failed


def test_a_gpu_that_is_too_old_gets_no_install_command(bench):
    bench.amdgpu(80003)
    found = bench.examine()
    assert found.failed == ["gpu-support", "torch"]
    assert found.install == ""
    assert not any("pip install --index-url" in found.fix(check) for check in found.checks)


def test_strix_halo_on_an_old_kernel(bench):
    bench.amdgpu(110501)
    bench.file("proc/sys/kernel/osrelease", "6.8.0-51-generic\n")
    assert "6.18.4" in bench.examine()["kernel"].message


def test_wsl_needs_no_kfd(bench):
    bench.file("proc/sys/kernel/osrelease", "6.6.87.2-microsoft-standard-WSL2\n")
    bench.file("dev/dxg")
    bench.adapters("AMD Radeon RX 7900 XTX")
    bench.program("rocminfo", "WSL environment detected.\nhsa api call failure at: x\n", status=1)
    assert bench.machine().linux_flavour() == "wsl"
    found = bench.examine("wsl")
    assert found.failed == ["gpus", "torch"]
    assert found.fix("gpus").startswith("export HSA_ENABLE_DXG_DETECTION=1")
    assert "device-gfx1100" in found.install
