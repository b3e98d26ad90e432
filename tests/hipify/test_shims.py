"""The shims compute what CUDA documents. They run in the emulator, at both wave widths."""

import operator
import random
import re
import struct

import pytest

from rocm_migrate.emulator import Verdict
from rocm_migrate.hipify.shims import SHIMS
from tests.emulation import ARCHITECTURES, at_both_widths, emulate, hipcc
from tests.support import Sandbox

FLAGS = ("--select", "kernel", "--hipify", "builtin", "--layout", "single-source")
WORDS = [0, 0x7F7F7F7F, 0x80008080, 0xFFFFFFFF, *random.Random(1).sample(range(1 << 32), 8)]
NOT_RUN = {
    "array_flags": "it only adds a default argument to calls that gfx942 refuses",
    "trace_attributes": "it forwards to the profiler, which has no result",
}


def each_part(operation, code, *, saturates=False):
    """An operation on each part of two words; `code` is the part's letter for `struct`."""
    bits = 8 * struct.calcsize(code)
    low = -(1 << bits - 1) if code.islower() else 0

    def compute(*words):
        parts = (struct.unpack(f"<{32 // bits}{code}", struct.pack("<I", word)) for word in words)
        results = map(operation, *parts)
        if saturates:
            results = (min(max(result, low), low + (1 << bits) - 1) for result in results)
        return sum(result % (1 << bits) << bits * place for place, result in enumerate(results))

    return compute


def packed_definitions():
    def mask(comparison):
        return lambda a, b: -comparison(a, b)

    ordered = {f"cmp{name}": mask(getattr(operator, name)) for name in ("lt", "le", "gt", "ge")}
    with_sign = {"min": min, "max": max, "absdiff": lambda a, b: abs(a - b), **ordered}
    sums = {"add": operator.add, "sub": operator.sub}
    signless = {**sums, "cmpeq": mask(operator.eq), "cmpne": mask(operator.ne)}
    for count, sign, code in ((2, "s", "h"), (2, "u", "H"), (4, "s", "b"), (4, "u", "B")):
        for name, operation in with_sign.items():
            yield f"__v{name}{sign}{count}", each_part(operation, code)
        for name, operation in sums.items():
            yield f"__v{name}{sign}s{count}", each_part(operation, code, saturates=True)
        for name, operation in signless.items():
            yield f"__v{name}{count}", each_part(operation, code)


PACKED = dict(packed_definitions())
PACKED_SOURCE = f"""
    __device__ unsigned words[] = {{{", ".join(map(str, WORDS))}}};
    __managed__ unsigned results[{len(WORDS) ** 2}][{len(PACKED)}];
    __global__ void packed() {{
      const unsigned x = words[blockIdx.x], y = words[threadIdx.x];
      unsigned *out = results[blockIdx.x * blockDim.x + threadIdx.x];
      {" ".join(f"*out++ = {name}(x, y);" for name in PACKED)}
    }}
    void print_packed() {{
      packed<<<{len(WORDS)}, {len(WORDS)}>>>();
      cudaDeviceSynchronize();
      for (const auto &row : results) for (unsigned result : row) printf("= %u\\n", result);
    }}
"""


@pytest.fixture(scope="module")
def ported(tmp_path_factory):
    project = Sandbox(tmp_path_factory.mktemp("shims") / "project").copy("kernels/shims")
    project.write({"packed.cuh": PACKED_SOURCE}).cli("apply", "--allow-dirty", *FLAGS)
    return project


@pytest.mark.parametrize("hip_version", [6, 7])
def test_the_shims_give_the_documented_results(ported, hip_version):
    flags = ("-x", "hip", "-std=c++17", "-w", "-DUSE_HIP", ported.root / "main.cu")
    program = hipcc(ported.root.parent / f"main{hip_version}", *flags, hip_version=hip_version)
    expected = [f"= {compute(x, y)}" for x in WORDS for y in WORDS for compute in PACKED.values()]
    for arch, run in at_both_widths(program, hip_version=hip_version).items():
        lines = run.outcome.stdout.splitlines()
        assert list(dict.fromkeys(lines[len(expected) :])) == ["OK"], arch
        assert lines[: len(expected)] == expected, arch
    for arch in ARCHITECTURES:
        run = emulate(program, "trap", arch=arch, hip_version=hip_version)
        assert run.verdict is Verdict.FAULT and "stop" in run.reason


@pytest.mark.parametrize("hip_version", [6, 7])
def test_symbols_are_copied_with_a_default_stream_for_each_thread(project, hip_version):
    project.copy("kernels/per_thread").cli("apply", "--allow-dirty", *FLAGS)
    flags = ("-x", "hip", "-w", "-fgpu-default-stream=per-thread", project.root / "main.cu")
    program = hipcc(project.root / "main", *flags, hip_version=hip_version)
    for arch, run in at_both_widths(program, hip_version=hip_version).items():
        assert run.outcome.stdout == "6 10\n", arch


def test_every_shim_that_computes_is_run(ported, project, tmp_path):
    """Use a new shim in fixtures/kernels/shims or in fixtures/kernels/documented."""
    project.copy("kernels/documented").cli("apply", "--allow-dirty", *FLAGS)
    per_thread = Sandbox(tmp_path / "per_thread").copy("kernels/per_thread")
    per_thread.cli("apply", "--allow-dirty", *FLAGS)
    files = [file for each in (ported, project, per_thread) for file in each.root.iterdir()]
    present = set(re.findall(r"#define (\w+)", "".join(file.read_text() for file in files)))
    computing = [shim for shim in SHIMS.values() if re.search(r"\binline\b|__device__", shim.text)]
    assert {shim.name for shim in computing if shim.guard not in present} == set(NOT_RUN)
