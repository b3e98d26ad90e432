"""Runs the user's test command: as it is, or in the emulator on each GPU."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocm_migrate.emulator import Emulator, Run, Verdict
from rocm_migrate.engine.findings import Concern, Finding
from rocm_migrate.engine.port import Port
from rocm_migrate.errors import MigrateError
from rocm_migrate.system.process import Outcome, Runner
from rocm_migrate.system.wording import shortened
from rocm_migrate.verify.building import last_lines
from rocm_migrate.verify.diagnosis import first_error
from rocm_migrate.verify.outputs import Difference, differences, unsteady_numbers
from rocm_migrate.verify.results import Check, Disagreement, Emulation, Error, Kind, Status

_DIFFERENCES_SHOWN = 5
_FINDINGS_SHOWN = 10
_SAYS_IT_FAILED = re.compile(
    r"(?<!\b0 )(?:\b(?:FAIL(?:ED|URE)?|MISMATCH|WRONG)\b|\b[Tt]est (?:[Ff]ailed))(?![:= ]*0\b)"
)
_ABOUT_LANES = re.compile(r"(?i)warp|\bwave|\blanes?\b|ballot|shuffle")
_USE_EXPECT = "Say which line of output means success, as in --expect PASSED."
_TEXTURE_ADVICE = (
    "To run the port's software textures instead, build with -DCUDA_TO_HIP_SOFTWARE_TEXTURES."
)
_NO_KERNEL_ADVICE = "Give --run a command that runs the HIP build's programs or tests."


@dataclass(frozen=True)
class Trial:
    """A shell command, and the patterns that its output must match."""

    command: str
    expected: Sequence[str]
    limit: float
    root: Path  # of the ported copy
    folder: Path

    @property
    def arguments(self) -> list[str]:
        return [*(["cmd", "/c"] if os.name == "nt" else ["/bin/sh", "-c"]), self.command]

    def run(self, runner: Runner) -> Check:
        return self.judge(runner.run(self.arguments, self.limit, cwd=self.folder))

    def judge(self, outcome: Outcome, arch: str | None = None) -> Check:
        error = self._error_of(outcome)
        if not error:
            return Check(Kind.RUN, self.command, Status.PASSED, arch)
        output = last_lines(outcome, self.root)
        return Check(Kind.RUN, self.command, Status.FAILED, arch, error, output=output)

    def _error_of(self, outcome: Outcome) -> Error | None:
        if not outcome.succeeded:
            error = first_error(outcome, self.root)
            return error if error.path else Error(f"The command {outcome.complaint}")
        lines = outcome.output.splitlines()
        for pattern in self.expected:
            if not any(map(re.compile(pattern).search, lines)):
                return Error(f"The command exited with 0, but no line of output matches {pattern}")
        return None


@dataclass
class EmulatedTrial:
    trial: Trial
    emulator: Emulator | MigrateError
    env: Mapping[str, str]
    _runs: dict[str, Run] = field(default_factory=dict)
    _checks: dict[str, Check] = field(default_factory=dict)

    def run(self, arch: str) -> Check:
        self._runs[arch] = run = self._emulate(arch)
        self._checks[arch] = check = self._judge(run, arch)
        return check

    def conclude(self, port: Port) -> tuple[list[Check], Emulation]:
        """Compares the runs. Without --expect, outputs that differ are a failure of their own."""
        disagreement, checks = self._disagreement(), []
        statuses = {check.status for check in self._checks.values()}
        if disagreement and not self.trial.expected and Status.FAILED not in statuses:
            first, second = disagreement.architectures
            error = Error(f"The command prints different results on {first} and on {second}.")
            advice = f"If that difference is harmless, the check needs --expect. {_USE_EXPECT}"
            check = Check(Kind.COMPARISON, self.trial.command, Status.FAILED, f"{first},{second}")
            checks.append(replace(check, error=error, advice=advice))
        runs = self._runs
        depends_on_gpu = bool(disagreement) or statuses >= {Status.PASSED, Status.FAILED}
        is_wrong = depends_on_gpu or Status.FAILED in statuses
        return checks, Emulation(
            self.trial.expected,
            {arch: run.kernels for arch, run in runs.items()},
            {arch: [*map(self._relative, run.warnings)] for arch, run in runs.items()},
            disagreement,
            _suspects(port, lanes_first=depends_on_gpu) if is_wrong else [],
        )

    def _emulate(self, arch: str) -> Run:
        if isinstance(self.emulator, MigrateError):
            return Run(Verdict.UNCHECKED, str(self.emulator), Outcome())
        trial = self.trial
        return self.emulator.run(trial.arguments, arch, trial.limit, cwd=trial.folder, env=self.env)

    def _judge(self, run: Run, arch: str) -> Check:
        output = last_lines(run.outcome, self.trial.root)
        check = Check(Kind.RUN, self.trial.command, Status.UNCHECKED, arch, output=output)
        if run.verdict is Verdict.FAULT:
            return replace(check, status=Status.FAILED, error=self._located(run.reason))
        if run.verdict is Verdict.UNCHECKED:
            advice = _TEXTURE_ADVICE if "textures or surfaces" in run.reason else None
            return replace(check, error=Error(self._relative(run.reason)), advice=advice)
        if run.verdict is Verdict.NO_KERNEL:
            return replace(check, error=Error(run.reason), advice=_NO_KERNEL_ADVICE)
        judged = self.trial.judge(run.outcome, arch)
        if judged.status is Status.PASSED and not self.trial.expected:
            lines = filter(_SAYS_IT_FAILED.search, run.outcome.output.splitlines())
            if line := next(lines, None):
                error = Error(f"The command exited with 0, but printed: {shortened(line, 200)}")
                return replace(check, error=error, advice=_USE_EXPECT)
        return judged

    def _relative(self, text: str) -> str:
        return " ".join(text.replace(f"{self.trial.root}{os.sep}", "").split())

    def _located(self, fault: str) -> Error:
        for written, line in re.findall(r"([^\s(]+):(\d+)", fault):
            file = Path(os.path.normpath(self.trial.folder / written))
            if file.is_relative_to(self.trial.root) and os.path.isfile(file):
                path = file.relative_to(self.trial.root).as_posix()
                return Error(self._relative(fault), path, int(line))
        return Error(self._relative(fault))

    def _disagreement(self) -> Disagreement | None:
        ended = (Verdict.PASSED, Verdict.FAILED, Verdict.FAULT)
        outputs = {a: run.outcome.output for a, run in self._runs.items() if run.verdict in ended}
        first, *others = [*outputs] or [""]
        for other in others:
            if found := self._differences(first, outputs[first], outputs[other]):
                shown = [Difference(*map(self._shown, pair)) for pair in found[:_DIFFERENCES_SHOWN]]
                return Disagreement((first, other), shown, len(found))
        return None

    def _differences(self, arch: str, output: str, other: str) -> list[Difference]:
        found = differences(output, other)
        has_failed = any(check.status is Status.FAILED for check in self._checks.values())
        if not found or self.trial.expected or has_failed:
            return found
        # These differences would fail the port, so a second run first shows what varies anyway.
        again = self._emulate(arch).outcome.output
        return differences(output, other, unsteady_numbers(output, again))

    def _shown(self, line: str | None) -> str | None:
        return line and shortened(self._relative(line), 300)


def _suspects(port: Port, *, lanes_first: bool) -> list[Finding]:
    """The blockers in GPU code. If only one wave width fails, those about lanes are chosen."""
    left = [finding for finding in port.blockers if finding.concern is Concern.KERNELS]
    on_lanes = [f for f in left if lanes_first and _ABOUT_LANES.search(f"{f.rule} {f.message}")]
    return (on_lanes or left)[:_FINDINGS_SHOWN]
