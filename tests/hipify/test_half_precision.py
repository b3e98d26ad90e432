"""Ported half and bfloat16 functions give the results of the host code in NVIDIA's own headers."""

from tests.emulation import at_both_widths, hipcc
from tests.hipify.compilers import nvcc
from tests.support import run

KERNELS = ("--select", "kernel", "--hipify", "builtin", "--layout", "single-source")
INTEGERS = ("short", "ushort", "int", "uint", "ll", "ull")
COMPARISONS = "eq ne lt le gt ge equ neu ltu leu gtu geu".split()


def calls():
    for kind in INTEGERS:
        yield f"__half2{kind}_rz(x.h())"
        yield f"__{kind}2bfloat16_rn(x.integer)"
        yield from (f"__{kind}2half_r{way}(x.integer)" for way in "nduz")
    yield from (f"__float2bfloat16_r{way}(x.real)" for way in "duz")
    for kind in "hb":
        one, two = f"(x.{kind}(), y.{kind}())", f"(x.{kind}2(), y.{kind}2())"
        yield from (f"__hisinf(x.{kind}())", f"__hisnan2(x.{kind}2())")
        for name in COMPARISONS:
            yield from (f"__h{name}{one}", f"__h{name}2{two}")
            yield from (f"__hb{name}2{two}", f"__h{name}2_mask{two}")
        for name, suffix in (
            *((n, s) for n in ("add", "sub", "mul") for s in ("rn", "sat")),
            ("max", "nan"),
            ("min", "nan"),
        ):
            yield from (f"__h{name}_{suffix}{one}", f"__h{name}2_{suffix}{two}")


def test_the_results_are_those_of_nvidias_headers(project):
    project.copy("kernels/half_precision")
    project.write({"calls.inc": "".join(f"CALL({call})\n" for call in calls())})
    nvcc(project, "main.cu", "-DON_HOST", "-x", "c++", "-o", project.root / "reference")
    expected = run(project.root / "reference").stdout.splitlines()
    assert len(expected) == 256 * len(list(calls()))

    project.apply(*KERNELS)
    program = hipcc(project.root / "main", "-O1", "-x", "hip", "main.cu", cwd=project.root)
    for arch, result in at_both_widths(program).items():
        lines = result.outcome.stdout.splitlines()
        assert [pair for pair in zip(expected, lines, strict=True) if len(set(pair)) > 1][
            :5
        ] == [], arch
