"""The emulator reports a wrong kernel, says what it cannot judge, and runs the rest."""

import pytest

from rocm_migrate.emulator import Verdict
from tests.emulation import ARCHITECTURES, emulate, hipcc
from tests.support import FIXTURES

SOURCE = FIXTURES / "emulator/kernels.hip"
ALLOCATION = "of an allocation of 1024 bytes (hipMalloc)"

FAULTS = {
    "write_past_end": [f"wrote 4 bytes at offset 1024 {ALLOCATION}", "(1, 0, 0), thread (127,"],
    "read_before_start": [f"read 4 bytes at offset -4 {ALLOCATION}"],
    "uniform_read_past_end": [f"read 4 bytes at offset 1024 {ALLOCATION}"],
    "atomic_past_end": [f"atomically updated 4 bytes at offset 1024 {ALLOCATION}"],
    "misaligned_atomic": ["not a multiple of 4"],
    "shared_past_end": ["offset 128 of shared memory", "has 128 bytes", "thread (32, 0, 0)"],
    "stack_past_end": ["of its stack"],
    "failed_assert": ["trap", "block (2, 0, 0), thread (40, 0, 0)"],
    "null_call": ["is not GPU code"],
    "wait_forever": ["cannot end"],
    "wait_forever_at_barriers": ["cannot end"],
    "lock_in_wave": ["cannot end"],
}


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def program(request, tmp_path_factory):
    return hipcc(tmp_path_factory.mktemp("kernels") / "main", request.param, "-g", SOURCE)


@pytest.fixture(params=ARCHITECTURES)
def run(request, program):
    return lambda kernel: emulate(program, kernel, arch=request.param)


@pytest.mark.parametrize("kernel", FAULTS)
def test_a_fault_names_its_kernel_cause_and_line(run, kernel):
    result = run(kernel)
    assert result.verdict is Verdict.FAULT
    lines = enumerate(SOURCE.read_text().splitlines(), 1)
    marked = [f"kernels.hip:{number}\n" for number, line in lines if line.endswith(f"<- {kernel}")]
    for words in [f"{kernel}(int*, int)", *FAULTS[kernel], *marked]:
        assert words in result.reason + "\n"


@pytest.mark.parametrize(
    ("case", "words"), [("null_pointer", "a null pointer"), ("host_pointer", "host memory")]
)
def test_a_pointer_to_no_allocation_is_a_fault(run, case, words):
    result = run(case)
    assert result.verdict is Verdict.FAULT
    assert words in result.reason


def test_a_failed_assert_prints_its_condition(run):
    assert "`threadIdx.x != 40 || blockIdx.x != 2' failed" in run("failed_assert").outcome.stderr


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("unknown_instruction", "`s_ttracedata`"),
        ("unknown_modifier", " clamp`"),
        ("wait_for_host", "may wait for the host"),
    ],
)
def test_what_it_cannot_judge_is_unchecked(run, case, words):
    result = run(case)
    assert result.verdict is Verdict.UNCHECKED
    assert words in result.reason


@pytest.mark.parametrize(
    ("kernel", "value"),
    [
        ("unknown_but_not_reached", 1),
        ("wait_for_later_wave", 4),
        ("wait_for_later_block", 6),
        ("wait_for_clock", 1),
        ("long_quiet_loop", 1),
        ("grid_sync", 10 + 11 + 12 + 13),
        ("short_atomic", 128),
        ("device_malloc", 3 * 96),
        ("unwritten_shared", 0xCDCDCDCD),
    ],
)
def test_a_kernel_with_no_fault_ends(run, kernel, value):
    result = run(kernel)
    assert (result.reason, result.outcome.stdout) == ("", f"{value:x}\n")


def test_printf_formats_as_c_does_and_keeps_the_order_of_blocks(run):
    text = "a string that is longer than one packet of seven words can hold"
    lines = [f"{block}| 1.50|-256|  7|{2**40}|0xff|z|{text}|%" for block in range(4)]
    assert run("print").outcome.stdout.splitlines() == [*lines, "0"]


def test_compressed_code_with_preloaded_arguments_for_related_gpus(tmp_path):
    flags = ["-O2", "--offload-compress", "-mllvm", "-amdgpu-kernarg-preload-count=4"]
    targets = ["gfx90a:xnack-", "gfx1101"]
    program = hipcc(tmp_path / "main", *flags, SOURCE, architectures=targets)
    for arch in targets:
        assert emulate(program, "device_malloc", arch=arch).outcome.stdout == f"{3 * 96:x}\n"
        assert "offset 1024 of its stack" in emulate(program, "stack_past_end", arch=arch).reason
    assert "for gfx942, only for gfx1101, gfx90a" in emulate(program, "print", arch="gfx942").reason
