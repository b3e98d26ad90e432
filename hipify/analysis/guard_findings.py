"""What the four rules about `#if` share."""

from collections.abc import Iterator

from rocm_migrate.hipify.analysis.branches import Outcome, Test
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.output.repairs import Manual, Repair, Report, Works

_GUESS = "it sends HIP the newer way, which may rely on CUDA's behaviour"


def guard_reports(source: CudaSource, test: Test, message: str) -> Iterator[Report]:
    for decision in source.sides.decisions:
        where = decision.branch.directive.argument
        if decision.test is not test:
            continue
        if decision.outcome is Outcome.REDIRECTED:
            reason = _GUESS if decision.is_a_guess else None
            yield Repair(where, message, decision.edits, unsafe_because=reason)
        elif decision.outcome is Outcome.FALLBACK:
            yield Works(where, "HIP passes over the NVIDIA-only code under this test.")
        elif decision.outcome is Outcome.UNKNOWN:
            yield Manual(where, f"{message} Choose a side for it with `defined(__HIPCC__)`.")
        else:
            yield Manual(
                where,
                f"{message} The code that it misses is NVIDIA's alone: write a version for AMD "
                "under `defined(__HIP_DEVICE_COMPILE__)`.",
            )
