"""Times a matrix product in the emulator beside the same loop on the host. See docs/emulator.md."""

import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from rocm_migrate.emulator import Emulator, Verdict
from rocm_migrate.system.process import run
from rocm_migrate.system.toolchain import find_rocm_tool

MOST_OF_HOST, LEAST_SPEEDUP = 5, 1.6
RUNS, LIMIT_SECONDS = 5, 600
ARCHITECTURES = ("gfx942", "gfx1100")
SOURCE = Path(__file__).parents[1] / "fixtures/emulator/matrix_product.hip"


class Seconds(NamedTuple):
    host_cpu: float
    emulator_cpu: float
    emulator_elapsed: float


def timed(emulator: Emulator, program: Path, arch: str, cores: int) -> Seconds:
    env = {**os.environ, "ROCM_MIGRATE_EMULATOR_THREADS": str(cores)}
    result = emulator.run([str(program)], arch, LIMIT_SECONDS, env=env)
    if result.verdict is not Verdict.PASSED:
        sys.exit(f"{arch}: {result.reason}")
    return Seconds(*map(float, result.outcome.stdout.split()))


def meets_targets(emulator: Emulator, program: Path, arch: str) -> bool:
    pairs = [[timed(emulator, program, arch, cores) for cores in (1, 2)] for _ in range(RUNS)]
    host = statistics.median(one.host_cpu for one, _ in pairs)
    ratio = statistics.median(one.emulator_cpu / one.host_cpu for one, _ in pairs)
    speedup = statistics.median(one.emulator_elapsed / two.emulator_elapsed for one, two in pairs)
    print(
        f"{arch}: {ratio:.1f} times the host's CPU time of {host:.2f} s; "
        f"two cores are {speedup:.2f} times as fast as one"
    )
    return ratio <= MOST_OF_HOST and speedup >= LEAST_SPEEDUP


def main() -> bool:
    hipcc = find_rocm_tool("hipcc") or sys.exit("hipcc was not found. Put it on PATH.")
    emulator = Emulator.prepare(hipcc)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "matrix_product"
        targets = [f"--offload-arch={arch}" for arch in ARCHITECTURES]
        built = run([hipcc, "-O2", *targets, str(SOURCE), "-o", str(program)], LIMIT_SECONDS)
        if not built.succeeded:
            sys.exit(built.stderr)
        results = [meets_targets(emulator, program, arch) for arch in ARCHITECTURES]
    return all(results)


if __name__ == "__main__":
    sys.exit(not main())
