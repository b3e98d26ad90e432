"""`rocm-migrate emulate`: what it prints, and how it exits."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rocm_migrate.emulator.cache import cached
from tests.emulation import emulator, hipcc, hipcc_of
from tests.support import FIXTURES, require_tool, run


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    emulator()
    source = FIXTURES / "emulator/runtime/endings.hip"
    flags = ["-g", "-w", "-fopenmp", "-lhipblas", "-lhipblaslt"]
    output = tmp_path_factory.mktemp("endings") / "main"
    return hipcc(output, source, *flags, architectures=["gfx942"])


def emulate(*arguments, **options):
    env = {"PATH": f"{Path(hipcc_of()).parent}{os.pathsep}{os.environ['PATH']}"}
    command = [sys.executable, "-m", "rocm_migrate", "emulate", *arguments]
    return run(*command, env=env, check=False, **options)


@pytest.mark.parametrize(
    ("ending", "status", "words"),
    [
        ("well", 0, []),
        ("status", 7, []),
        ("refused", 0, ["warning", "store(int*, int)", "1,024 threads"]),
        ("emptied", 0, ["warning", "emptied(int*) does nothing"]),
        ("overrun", 1, ["fault on gfx942", "store", "endings.hip:10"]),
        ("freed", 1, ["fault on gfx942", "store"]),
        ("call", 2, ["unchecked", "hipIpcGetMemHandle"]),
        ("hipblas", 2, ["unchecked", "hipblasCreate of libhipblas"]),
        ("hipblaslt", 2, ["unchecked", "hipblasLtCreate of libhipblaslt"]),
        ("memory", 2, ["unchecked", "smaller input"]),
        ("host-flag", 2, ["unchecked", "wait_for"]),
    ],
)
def test_each_ending(program, ending, status, words):
    result = emulate("--", "./main", ending, cwd=program.parent)
    assert result.returncode == status, result.stderr
    assert result.stdout.startswith("started\n")
    assert all(word in result.stderr for word in words), result.stderr
    assert bool(result.stderr) == bool(words)


def test_a_time_limit_names_the_kernel(program):
    result = emulate("--timeout", "4", program, "slow")
    assert result.returncode == 2
    assert "limit of 4 s was reached, in the kernel count_for_ever" in result.stderr


def test_a_run_with_no_kernel_says_so(program):
    result = emulate(program, "no-kernel")
    assert (result.returncode, result.stdout) == (0, "OK\n")
    assert "launched no kernel" in result.stderr


@pytest.mark.parametrize(("ending", "status"), [("overrun", 1), ("call", 2)])
def test_a_script_cannot_hide_the_end_of_its_child(program, ending, status):
    script = f"cat; LD_LIBRARY_PATH=/nowhere {program} {ending} >/dev/null 2>&1 || true"
    result = emulate("sh", "-c", script, input="typed")
    assert (result.returncode, result.stdout) == (status, "typed")


def test_trying_each_version_of_the_runtime_excuses_no_failure():
    script = """if 1:
        import contextlib, ctypes
        for version in (7, 6):
            with contextlib.suppress(OSError):
                ctypes.CDLL(f"libamdhip64.so.{version}")
        raise SystemExit(5)
    """
    assert emulate(sys.executable, "-c", script).returncode == 5


def test_a_binary_for_another_gpu_is_named(program):
    result = emulate("--arch", "gfx1100", program, "well")
    assert result.returncode == 2
    assert "gfx942" in result.stderr and "gfx1100" in result.stderr


def test_programs_that_cannot_run(program, tmp_path):
    (tmp_path / "cut").write_bytes(program.read_bytes()[:9000])
    (tmp_path / "main.exe").write_bytes(b"MZ\x90\0" * 50)
    (tmp_path / "k.cu").write_text("__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n")
    run(require_tool("nvcc"), "k.cu", "-o", "nvidia", cwd=tmp_path)
    for name, words in {
        "./cut": "is cut short",
        "./main.exe": "not a Linux program",
        "./nvidia": "built by nvcc",
        "./k.cu": "is not executable",
        "nvidia": "write ./nvidia",
    }.items():
        result = emulate(name, cwd=tmp_path)
        assert (result.returncode, words in result.stderr) == (2, True), result.stderr


def test_a_cached_file_is_made_once_and_never_left_half_made(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCM_MIGRATE_TOOLS", str(tmp_path))
    fills, together = [], threading.Barrier(4)

    def fill(folder):
        fills.append(folder)
        (folder / "file").write_text(str(len(fills)))
        if len(fills) == 1:
            raise KeyboardInterrupt

    def read(_):
        together.wait()
        return (cached("key", fill) / "file").read_text()

    with pytest.raises(KeyboardInterrupt):
        cached("key", fill)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, range(4))) == ["2"] * 4
