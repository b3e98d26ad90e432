"""Runs HIP programs with no GPU, by interpreting their GPU code. See docs/emulator.md.

run = Emulator.prepare().run(["./main"], "gfx942", limit=60)
run.verdict, run.reason, run.outcome.stdout
"""

from rocm_migrate.emulator.running import Emulator
from rocm_migrate.emulator.verdicts import Run, Verdict

__all__ = ["Emulator", "Run", "Verdict"]
