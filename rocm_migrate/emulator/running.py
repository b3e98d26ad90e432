"""Runs a command so that it, and every process that it starts, sees the emulated GPU."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocm_migrate.emulator.compiling import LIBRARIES, REDIRECTOR, Build, OnProgress
from rocm_migrate.emulator.programs import why_it_cannot_run
from rocm_migrate.emulator.rocm import Rocm
from rocm_migrate.emulator.verdicts import Run, Verdict, judge
from rocm_migrate.emulator.view import view_prefix
from rocm_migrate.system import process
from rocm_migrate.system.attached import run_attached

# Under LD_AUDIT, older glibc sets thread-local storage aside before it knows what libraries need.
_ROOM_FOR_THREAD_LOCALS = "glibc.rtld.optional_static_tls=16384"


@dataclass(frozen=True)
class Emulator:
    _folder: Path
    _prefix: Sequence[str]

    @classmethod
    def prepare(
        cls, hipcc: str | None = None, on_progress: OnProgress = lambda done, total: None
    ) -> "Emulator":
        """For the ROCm of this hipcc. Compiles what is not cached, or raises MigrateError."""
        rocm = Rocm.find(hipcc)
        return cls(Build(rocm).libraries(on_progress), view_prefix(rocm))

    def run(
        self,
        command: Sequence[str],
        arch: str,
        limit: float,
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] = os.environ,
        attached: bool = False,
    ) -> Run:
        """An `attached` command uses our folder, input and output. Others are captured."""
        if reason := why_it_cannot_run(command[0], cwd or Path(), env):
            return Run(Verdict.UNCHECKED, reason, process.Outcome())
        with tempfile.TemporaryDirectory(prefix="rocm-migrate-") as journal:
            env = self._environment(env, arch, journal)
            command = [*self._prefix, *command]
            if attached:
                outcome = run_attached(command, limit, env=env)
            else:
                outcome = process.run(command, limit, cwd=cwd, env=env)
            return judge(outcome, Path(journal))

    def _environment(self, env: Mapping[str, str], arch: str, journal: str) -> dict[str, str]:
        tunables = [_ROOM_FOR_THREAD_LOCALS, env.get("GLIBC_TUNABLES")]
        return {
            **env,
            "LD_AUDIT": str(self._folder / REDIRECTOR),
            "GLIBC_TUNABLES": ":".join(filter(None, tunables)),
            "ROCM_MIGRATE_EMULATOR_ARCH": arch.partition(":")[0],
            "ROCM_MIGRATE_EMULATOR_JOURNAL": journal,
            "ROCM_MIGRATE_EMULATOR_LIBRARIES": str(self._folder / LIBRARIES),
        }
