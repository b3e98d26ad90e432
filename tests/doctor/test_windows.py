import pytest

from rocm_migrate.doctor.shell import Shell
from tests.doctor.bench import HIP_ERROR_100, HIPINFO_780M, HIPINFO_6650_XT

POWERSHELL = {"PSMODULEPATH": r"C:\Users\me\Documents\WindowsPowerShell\Modules;C:\Windows"}
CMD = {"PROMPT": "$P$G", "PSMODULEPATH": r"C:\Program Files\WindowsPowerShell\Modules"}


def test_a_healthy_780m(bench):
    bench.program("hipInfo.exe", HIPINFO_780M.replace("\n", "\r\n"))
    bench.rocm_torch("AMD Radeon 780M Graphics", "gfx1103")
    found = bench.examine("windows")
    assert (found.targets, found.failed) == (["gfx1103"], [])
    assert "device-access" not in found.checks
    assert "migraphx==" not in found.fix("tensorrt-backend")


@pytest.mark.parametrize(
    ("shell", "command"),
    [
        (POWERSHELL, '$env:HIP_VISIBLE_DEVICES="0"'),
        (CMD, "set HIP_VISIBLE_DEVICES=0"),
        ({"MSYSTEM": "MINGW64", **CMD}, "export HIP_VISIBLE_DEVICES=0"),
    ],
)
def test_a_780m_that_windows_passes_over(bench, shell, command):
    bench.env.update(shell)
    bench.adapters("AMD Radeon(TM) 780M")
    bench.program("hipInfo", stderr=HIP_ERROR_100, status=1)
    found = bench.examine("windows")
    assert found.failed == ["gpus", "torch"]
    assert found["gpus"].fix[:2] == (command, 'setx HIP_VISIBLE_DEVICES "0"')
    assert "device-gfx1103" in found.install


def test_an_rx_6650_xt_gets_wheels_and_no_override(bench):
    bench.env.update(CMD, HSA_OVERRIDE_GFX_VERSION="10.3.0")
    bench.program("hipInfo", HIPINFO_6650_XT)
    bench.rocm_torch("AMD Radeon RX 6650 XT", "gfx1032", targets=["gfx1030"])
    found = bench.examine("windows")
    assert found.failed == ["torch-kernels"]
    assert found["gpu-support"].status == "warn"
    assert "device-gfx1032" in found.fix("torch-kernels")
    assert "HSA_OVERRIDE" not in found.fix("torch-kernels")
    assert found.fix("gfx-override") == "set HSA_OVERRIDE_GFX_VERSION="


def test_an_integrated_gpu_ahead_of_the_discrete_one(bench):
    bench.env.update(CMD)
    bench.program("hipInfo", HIPINFO_780M + HIPINFO_6650_XT)
    assert bench.examine("windows")["visible-devices"].fix[0] == "set HIP_VISIBLE_DEVICES=1"


def test_a_variable_that_leaves_only_the_integrated_gpu(bench):
    bench.env.update(CMD, HIP_VISIBLE_DEVICES="0")
    bench.adapters("AMD Radeon(TM) Graphics", "AMD Radeon RX 6650 XT")
    bench.program("hipInfo", HIPINFO_780M)
    assert bench.examine("windows").fix("visible-devices") == "set HIP_VISIBLE_DEVICES="


def test_a_card_with_no_driver(bench):
    bench.adapters("Microsoft Basic Display Adapter")
    found = bench.examine("windows")
    assert found.failed[0] == "driver"
    assert "amd.com" in found.fix("driver")
    assert "device-all" in found.install


def test_the_build_environment(bench):
    bench.env.update(CMD, CFLAGS='"-O2 -Wno-error"')
    bench.program("reg", "    LongPathsEnabled    REG_DWORD    0x0\n")
    bench.program("cl")
    found = bench.examine("windows")
    assert "vcvars64.bat" in found.fix("msvc")
    assert found["build-flags"].fix[0] == 'set "CFLAGS=-O2 -Wno-error"'
    assert "LongPathsEnabled" in found.fix("long-paths")

    bench.env.update(INCLUDE="include", LIB="lib", CFLAGS='-DNAME="x"')
    found = bench.examine("windows")
    assert found["msvc"].status == "ok"
    assert "build-flags" not in found.checks


@pytest.mark.parametrize(
    ("kind", "spelt"),
    [
        ("cmd", '"C:\\Bob\'s env\\python.exe"'),
        ("powershell", "& 'C:\\Bob''s env\\python.exe'"),
        ("posix", "'C:\\Bob'\"'\"'s env\\python.exe'"),
    ],
)
def test_a_path_is_quoted_for_its_shell(kind, spelt):
    assert Shell(kind).program("C:\\Bob's env\\python.exe") == spelt
