"""The emulator's HIP runtime, through programs that the real compilers build."""

import os
import sys

import pytest

from rocm_migrate.emulator.compiling import Build
from rocm_migrate.emulator.rocm import Rocm
from tests.emulation import at_both_widths, emulate, emulator, hipcc, hipcc_of
from tests.support import FIXTURES

SOURCES = FIXTURES / "emulator/runtime"
each_version = pytest.mark.parametrize("hip_version", [6, 7])


@each_version
def test_the_sources_compile_with_no_warning(hip_version):
    emulator(hip_version)
    assert Build(Rocm.find(hipcc_of(hip_version))).warnings() == ""


@each_version
def test_each_family_of_calls(tmp_path, hip_version):
    program = hipcc(tmp_path / "calls", SOURCES / "calls.hip", hip_version=hip_version)
    for run in at_both_widths(program, hip_version=hip_version).values():
        assert run.outcome.stdout == "OK\n"
        assert "append(int*, int)" in run.kernels
        assert "narrow()" not in run.kernels
    if hip_version == 7:
        assert "asks for libamdhip64.so.7" in emulate(program, hip_version=6).reason


@each_version
def test_python_compiles_and_runs_a_kernel(hip_version):
    script = SOURCES / "compiled_at_run_time.py"
    env = {**os.environ, "LD_LIBRARY_PATH": "/usr/lib/x86_64-linux-gnu"}
    runs = at_both_widths(sys.executable, script, hip_version=hip_version, env=env)
    assert [run.outcome.stdout for run in runs.values()] == ["6405\n", "3205\n"]


def test_hiprand_runs(tmp_path):
    program = hipcc(tmp_path / "random", SOURCES / "random.cpp", "-lhiprand", "-lrocrand")
    assert emulate(program, arch="gfx1100").outcome.stdout == "OK\n"
    # Debian's rocRAND 6.4 has no code for this GPU.
    assert "librocrand.so" in emulate(program, arch="gfx942").reason
