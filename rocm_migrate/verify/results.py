"""The checks that were made, and their results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from rocm_migrate.engine.findings import Finding
from rocm_migrate.verify.outputs import Difference


class Status(Enum):
    PASSED = "passed"
    FAILED = "failed"
    UNCHECKED = "unchecked"


class Kind(Enum):
    PYTHON = "python"
    HIPCC = "hipcc"
    NVCC = "nvcc"
    LAYOUT = "layout"
    HIP_BUILD = "hip-build"
    CUDA_BUILD = "cuda-build"
    RUN = "run"
    COMPARISON = "comparison"

    @property
    def is_optional(self) -> bool:
        """The checks for NVIDIA are made only if nvcc is installed."""
        return self in (Kind.NVCC, Kind.CUDA_BUILD)


class Error(NamedTuple):
    text: str
    path: str | None = None  # in the project, as it is after `apply`
    line: int | None = None


@dataclass(frozen=True)
class Check:
    kind: Kind
    path: str
    status: Status
    arch: str | None = None
    error: Error | None = None  # the first error, or the reason why it is unchecked
    rule: str | None = None
    advice: str | None = None
    output: str = ""  # the last lines, for a build or a test command
    is_reused: bool = False  # the result of an earlier, identical compilation


class Disagreement(NamedTuple):
    architectures: tuple[str, str]
    lines: Sequence[Difference]  # the first few
    total: int


class Emulation(NamedTuple):
    """What the emulated runs showed, in addition to their checks."""

    expected: Sequence[str]
    kernels: Mapping[str, Sequence[str]]  # for each architecture
    warnings: Mapping[str, Sequence[str]]
    disagreement: Disagreement | None
    suspects: Sequence[Finding]  # findings that may explain a wrong result


@dataclass(frozen=True)
class Verification:
    checks: Sequence[Check]
    architectures: Sequence[str]
    tools: Mapping[str, str | None]
    files_patched: int
    manual_findings: int
    notes: Sequence[str] = ()
    emulation: Emulation | None = None

    @property
    def counts(self) -> Counter[Status]:
        return Counter(check.status for check in self.checks)

    @property
    def reused(self) -> int:
        return sum(check.is_reused for check in self.checks)

    @property
    def verdict(self) -> str:
        if self.counts[Status.FAILED]:
            return "failed"
        gaps = (check for check in self.checks if check.status is Status.UNCHECKED)
        return "incomplete" if any(not check.kind.is_optional for check in gaps) else "passed"
