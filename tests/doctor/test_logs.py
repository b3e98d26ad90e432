import pytest

from rocm_migrate.doctor import examine, logs
from rocm_migrate.facts import load_table
from tests.doctor.bench import HIP_ERROR_100, RX_7900_XTX, Findings

ERRORS = [
    ("no-device", HIP_ERROR_100, "unset HIP_VISIBLE_DEVICES"),
    ("no-device", f"PS C:\\work> hipInfo\n{HIP_ERROR_100}", '$env:HIP_VISIBLE_DEVICES="0"'),
    ("no-device", "(.venv) C:\\work>python a.py\nHIP error 100", "set HIP_VISIBLE_DEVICES=0"),
    ("no-device", "RuntimeError: No HIP GPUs are\n  available", "usermod"),
    ("missing-kernels", "RuntimeError: HIP error: invalid device function", "device-all"),
    ("missing-kernels", "gfx1032\nCUDA error: no kernel image is available", "ARCH=gfx1032"),
    ("missing-kernels", "gfx90a gfx942: hipErrorNoBinaryForGpu", "device-all"),
    (
        "missing-kernels",
        "Cannot read TensileLibrary.dat for GPU arch : gfx1103\nTensileLibrary_lazy_gfx1100.dat",
        "device-gfx1103",
    ),
    ("missing-kernels", "hipcc --offload-arch=gfx942\nInvalid Device Function", "device-all"),
    ("msvc", "nvcc fatal: Cannot find compiler 'cl.exe' in PATH", "BuildTools"),
    ("msvc", "'cl' is not recognized as an internal or external command", "vcvars64.bat"),
    ("msvc", "KeyError: 'VCToolsRedistDir'", "Launch-VsDevShell.ps1"),
    ("msvc", "fatal error C1083: Cannot open include file: 'corecrt.h'", "BuildTools"),
    ("msvc", "UserWarning: Error checking compiler version for cl: [WinError 2]", "BuildTools"),
    (
        "quoted-flags",
        "error: use of undeclared identifier 'Wno'\nnote: from macro 'CAFFE2_BUILD_STRINGS'",
        'set "CFLAGS=-Wno-error=missing-prototypes"',
    ),
    ("quoted-flags", 'C:\\b>set CFLAGS="-O2 -Wno-error"', 'set "CFLAGS=-O2 -Wno-error"'),
    ("driver", "\x1b[31mROCk module is NOT loaded\x1b[0m", "modprobe amdgpu"),
    ("device-permission", "Unable to open /dev/kfd read-write: Permission denied", "usermod"),
    ("device-missing", "Unable to open /dev/kfd read-write: No such file", "--device /dev/kfd"),
    (
        "double-filter",
        "HIP_VISIBLE_DEVICES contains more devices than ROCR_VISIBLE_DEVICES",
        "unset HIP_VISIBLE_DEVICES",
    ),
    ("no-wheel", "ERROR: No matching distribution found for torch", "python3.12 -m venv"),
    ("wrong-wheel", "AssertionError: Torch not compiled with CUDA enabled", "+rocm"),
    ("missing-runtime", "libamdhip64.so.6: cannot open shared object file", "+rocm"),
    ("long-paths", "error: unable to create file x: Filename too long", "core.longpaths"),
    ("device-name", "mps device type at start of device string: rocm", "rocm-migrate apply"),
    ("mixed-devices", "Expected all tensors to be on the same device", "rocm-migrate scan"),
]


def explain(bench, data):
    path = bench.root / "build.log"
    path.write_bytes(data)
    log = logs.read_log(str(path))
    return Findings(examine.explain_log(bench.machine(), None, [], log, None, 60))


@pytest.mark.parametrize(("name", "text", "cure"), ERRORS)
def test_a_known_error_gets_its_cure(bench, name, text, cure):
    found = explain(bench, text.encode())
    assert found.failed == [f"log-{name}"]
    assert cure in found.fix(f"log-{name}")


def test_every_known_error_is_tried_and_has_a_cure():
    assert set(load_table("setup")["errors"]) == set(logs.CURES) == {name for name, *_ in ERRORS}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_log_in_any_encoding(bench, encoding):
    found = explain(bench, f"caf\u00e9\r\n\r\n{HIP_ERROR_100}".encode(encoding))
    assert found["log-no-device"].message.startswith("Line 3,")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "HIP error 1001\nloss 100",
        "VCToolsRedistDir=C:\\VS\\Redist\n-- Check for working C compiler: cl.exe - skipped",
        'set "CFLAGS=-O2"\nexport CFLAGS="-O2"',
    ],
)
def test_a_log_with_no_known_error(bench, text):
    assert list(explain(bench, text.encode()).checks) == ["log"]


def test_this_machines_gpu_is_used_only_if_it_could_have_written_the_log(bench):
    bench.program("rocminfo", RX_7900_XTX)
    assert "device-gfx1100" in explain(bench, b"invalid device function").install
    assert explain(bench, b"C:\\work\\a.py: invalid device function").targets == []
