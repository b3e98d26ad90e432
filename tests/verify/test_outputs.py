"""Which differences between the outputs of two GPUs count."""

import pytest

from rocm_migrate.verify.outputs import differences, unsteady_numbers


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("GPU 0: gfx942:sramecc+:xnack-", "GPU 0: gfx1100"),
        ("compute capability 9.4, warp size 64", "compute capability 11.0, warp size 32"),
        ("Time: 12.5, 3.1 GB/s, 7ms", "Time: 9, 10 GB/s, 12ms"),
        ("at 0x7f12345678a0", "at 0x7fa0000012b0"),
        ("sum   1000.001\nerror 1.2e-07", "sum 1000.002\nerror 3e-08"),
        ("thread 0\nthread 32\n", "thread 32\nthread 0"),
    ],
)
def test_what_does_not_count(first, second):
    assert differences(first, second) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("sum 1000001", "sum 1000002"),
        ("sum 2.5 in 3 ms", "sum 2.6 in 3 ms"),
        ("time 3, sum 2016", "time 3, sum 496"),
        ("mask 0xffffffffffffffff", "mask 0xffffffff"),
        ("64 sums", "32 sums"),
        ("result nan", "result 1.0"),
        ("FAILED", "PASSED"),
    ],
)
def test_what_counts(first, second):
    assert differences(f"same\n{first}", f"same\n{second}") == [(first, second)]


def test_a_missing_line_counts():
    assert differences("a\na\n", "a\n") == [("a", None)]


def test_only_the_numbers_that_vary_on_one_gpu_are_left_out():
    unsteady = unsteady_numbers("row 17 100", "row 19 100")
    assert differences("row 17 100", "row 23 100", unsteady) == []
    assert differences("row 17 100", "row 23 101", unsteady) != []
