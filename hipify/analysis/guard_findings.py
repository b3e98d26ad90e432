"""Turns the decisions about `#if` tests into the findings of the four guard rules."""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.compiler_macros import Subject
from rocm_migrate.hipify.analysis.guard_solver import Resolution
from rocm_migrate.hipify.analysis.source import CudaSource


def guard_findings(source: CudaSource, subject: Subject, message: str) -> Iterator[Finding]:
    for decision in source.branches.decisions:
        where = decision.branch.directive.argument
        if decision.subject is not subject:
            continue
        if decision.resolution is Resolution.REDIRECTED:
            yield source.mechanical(where, message, Fix(decision.edits))
        elif decision.resolution is Resolution.FALLBACK:
            yield source.works(where, "HIP skips the NVIDIA-only code under this test.")
        elif decision.resolution is Resolution.UNKNOWN:
            yield source.manual(where, f"{message} Choose a side for it with `defined(__HIPCC__)`.")
        else:
            yield source.manual(
                where,
                f"{message} The code that it skips works only on NVIDIA. Write a version for AMD "
                "under `defined(__HIP_DEVICE_COMPILE__)`.",
            )
