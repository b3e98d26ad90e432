"""The same functions give the same results on the host and in the emulator."""

import pytest

from tests.emulation import ARCHITECTURES, at_both_widths, emulate, hipcc
from tests.support import FIXTURES

SOURCE = FIXTURES / "emulator/instructions/main.hip"
FLAGS = ["-std=c++20", "-fwrapv", "-ffp-contract=off", "-Xarch_host", "-O0"]
FAMILIES = {"integers", "scalars", "reals", "maths", "lanes", "memory", "atomics", "calls"}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_device_agrees_with_the_host(tmp_path, level):
    program = hipcc(tmp_path / "main", level, *FLAGS, SOURCE)
    for arch in ARCHITECTURES:
        run = emulate(program, arch=arch)
        lines = run.outcome.stdout.splitlines()
        assert [line for line in lines if not line.startswith("ok ")] == [], arch
        assert run.reason == "", arch
        assert {line.split()[1].rstrip(":") for line in lines} == FAMILIES


def test_the_code_of_rocthrust_hipcub_and_rocprim(tmp_path):
    program = hipcc(tmp_path / "main", "-O2", FIXTURES / "emulator/libraries.hip")
    for arch, run in at_both_widths(program).items():
        assert run.outcome.stdout.split() == ["block", "scan"], arch
