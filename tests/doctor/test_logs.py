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
    ("dkms", "Consult /var/lib/dkms/amdgpu/6.12.12/build/make.log for more", "amdgpu-dkms"),
    ("executable-stack", "libamdhip64.so: cannot enable executable stack as shared", "+rocm"),
    ("out-of-resources", "Call returned HSA_STATUS_ERROR_OUT_OF_RESOURCES", "dmesg"),
    ("nvidia-library", "ImportError: libcudart.so.12: cannot open shared object file", "scan"),
    ("extension-mismatch", "_C.so: undefined symbol: _ZN3c104cuda9SetDeviceEi", "+rocm"),
    ("extension-mismatch", "RuntimeError: operator torchvision::nms does not exist", "torchvision"),
    (
        "onnxruntime-provider",
        "Specified provider 'CUDAExecutionProvider' is not in available provider names.",
        "onnxruntime-ep-migraphx==",
    ),
    ("missing-migraphx", "libmigraphx_c.so.3: cannot open shared object file", "migraphx=="),
    ("missing-runtime", "libhipblas.so.2: cannot open shared object file", "+rocm"),
    ("cxx-headers", "cuda_wrappers/cmath:27:15: fatal error: 'cmath' file not found", "libstdc++"),
    ("rocm-headers", "fatal error: hipblas/hipblas.h: No such file or directory", "devel"),
    ("rocm-headers", "fatal error: 'thrust/complex.h' file not found", "rocm_sdk init"),
    ("cuda-headers", "fatal error: 'cuda_runtime.h' file not found", "apply"),
    ("cuda-home", "OSError: CUDA_HOME environment variable is not set.", "apply"),
    ("rocm-home", "clang: error: cannot find HIP runtime; provide its path", "devel"),
    ("device-library", "error: cannot find ROCm device library; provide", "HIP_DEVICE_LIB_PATH"),
    (
        "cmake-package",
        'Could not find a package configuration file provided by\n  "hip" with',
        "PREFIX",
    ),
    ("cmake-hipcc", "CMAKE_HIP_COMPILER is set to the hipcc wrapper:", "unset HIPCXX"),
    ("no-target", "clang++: error: invalid target ID 'sm_80'; format is", "PYTORCH_ROCM_ARCH"),
    ("platform-macro", '#error("Must define exactly one of __HIP_PLATFORM_AMD__ or', "-D__HIP"),
    ("nvcc-flag", "clang++: error: unknown argument: '--expt-relaxed-constexpr'", "apply"),
    ("inline-ptx", "e.cu:2:80: error: invalid input constraint 'l' in asm", "scan"),
    ("warp-mask", "static assertion failed: The mask must be a 64-bit integer.", "apply"),
    ("shared-memory", "error: local memory (100000) exceeds limit (65536) in 'k'", "scan"),
    ("ninja", "RuntimeError: Ninja is required to load C++ extensions", "install ninja"),
    ("out-of-memory", "torch.OutOfMemoryError: HIP out of memory. Tried to", "amd-smi"),
    ("memory-fault", "Memory access fault by GPU node-1 (Agent handle: 0x1)", "AMD_SERIALIZE"),
    ("gpu-hang", "HW Exception by GPU node-1 reason :GPU Hang", "unset HSA_OVERRIDE"),
    ("pcie-atomics", "HIP error: the operation cannot be performed in the present state", "atomic"),
    (
        "hipblaslt",
        "RuntimeError: Attempting to use hipBLASLt on a unsupported architecture!",
        "LT=0",
    ),
    (
        "miopen-database",
        "Internal error while accessing SQLite database: disk I/O error\nmiopenStatusInternalError",
        "MIOPEN_USER_DB_PATH",
    ),
    ("miopen", "RuntimeError: miopenStatusUnknownError", "MIOPEN_LOG_LEVEL"),
    ("peer-memory", "NCCL WARN hipIpcGetMemHandle failed : invalid argument", "IPC_MODE_LEGACY"),
    ("launch-size", "HIP error: invalid configuration argument", "AMD_LOG_LEVEL"),
]


def explain(bench, data):
    path = bench.root / "build.log"
    path.write_bytes(data)
    log = logs.read_log(str(path))
    return Findings(examine.explain_log(bench.machine(), None, [], log, None, 60))


@pytest.mark.parametrize(("name", "text", "fix"), ERRORS)
def test_a_known_error_gets_its_fix(bench, name, text, fix):
    found = explain(bench, text.encode())
    assert found.failed == [f"log-{name}"]
    assert fix in found.fix(f"log-{name}")


def test_every_known_error_is_tried_and_has_a_source():
    errors = load_table("log_errors")["errors"]
    assert {name for name in errors if errors[name]["source"]} == {name for name, *_ in ERRORS}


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
        "fatal error: process/shipping.h: No such file or directory",
        "fatal error: 'membership/list.h' file not found",
        "UserWarning: Attempting to use hipBLASLt on an unsupported architecture! Overriding",
        "Specified provider 'CUDAExecutionProvider' is not in available provider names."
        "Available providers: 'MIGraphXExecutionProvider, CPUExecutionProvider'",
        "AMD Radeon RX 580\nKeyError: 'label'",
    ],
)
def test_a_log_with_no_known_error(bench, text):
    found = explain(bench, text.encode())
    assert list(found.checks) == ["log"] and not found.install and not found["log"].fix


def test_this_machines_gpu_is_used_only_if_it_could_have_written_the_log(bench):
    bench.program("rocminfo", RX_7900_XTX)
    assert "device-gfx1100" in explain(bench, b"invalid device function").install
    assert explain(bench, b"C:\\work\\a.py: invalid device function").targets == []
