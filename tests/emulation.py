"""Builds HIP programs, and runs them in the emulator at both wave widths.

program = hipcc(tmp_path / "main", source)
for arch, run in at_both_widths(program).items():
    assert run.outcome.stdout.strip() == "OK", arch
"""

from functools import cache

from rocm_migrate.emulator import Emulator, Verdict
from tests.support import TOOLS, missing, require_tool, run

ARCHITECTURES = ("gfx942", "gfx1100")  # waves of 64 lanes, and of 32


def hipcc_of(hip_version=6):
    if hip_version == 6:
        return require_tool("hipcc")
    compiler = TOOLS / "rocm7/bin/hipcc"
    return str(compiler) if compiler.exists() else missing("HIP 7")


@cache
def emulator(hip_version=6):
    """Compiled at most once on a machine: its cache is shared by all test processes."""
    return Emulator.prepare(hipcc_of(hip_version))


def hipcc(output, *arguments, architectures=ARCHITECTURES, hip_version=6, cwd=None):
    """Compiles and links sources, with any flags among them. Returns `output`."""
    targets = [f"--offload-arch={arch}" for arch in architectures]
    run(hipcc_of(hip_version), *targets, *arguments, "-o", output, cwd=cwd)
    return output


def emulate(*command, arch=ARCHITECTURES[0], hip_version=6, limit=300, **options):
    """The Run, whatever its verdict. The options are `cwd` and `env`."""
    return emulator(hip_version).run(list(map(str, command)), arch, limit, **options)


def at_both_widths(*command, **options):
    """The Run for each architecture. Each must launch a kernel, and exit with 0."""
    runs = {arch: emulate(*command, arch=arch, **options) for arch in ARCHITECTURES}
    for arch, result in runs.items():
        assert result.verdict is Verdict.PASSED, f"{arch}: {result.reason}\n{result.outcome.output}"
    return runs
