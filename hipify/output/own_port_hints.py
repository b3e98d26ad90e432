"""Reduces the kernel rules' findings to hints in a project's own ROCm port."""

from collections.abc import Callable, Iterable, Iterator

from rocm_migrate.api import Category, Finding
from rocm_migrate.hipify.analysis.own_code import (
    Standing,
    handles_wave_size,
    is_built_unchanged,
    standing,
)
from rocm_migrate.hipify.analysis.proposals import TRANSLATION
from rocm_migrate.hipify.analysis.source import CudaSource

GAPS = "own-port-gap"
_MAY_HAVE_MISSED = "The project's own ROCm port may have missed this."
# The port's own compiler would have shown what these rules look for.
_COMPILE_ERRORS = frozenset(
    f"{TRANSLATION} argument-count compiler-guard header-guard merged-overload no-twin-header "
    "openmp-runtime status-case variable-length-array vector-operator version-guard".split()
)
_SILENT_WITHOUT_SHIM = ("host-min-max", "vector-layout")


def in_own_port(
    source: CudaSource, rule: str, propose: Callable[[], Iterable[Finding]]
) -> Iterator[Finding]:
    """Its maintainers build and test this code, so a rule gives one hint a file, and no fix."""
    if rule == GAPS:
        yield from propose()
        return
    is_about_warps = "warp-" in rule
    if standing(source) is not Standing.BUILT or rule in _COMPILE_ERRORS:
        return
    if is_about_warps and handles_wave_size(source):
        return
    is_silent = is_about_warps or rule in _SILENT_WITHOUT_SHIM
    for finding in propose():
        lacks_a_name = finding.fix and finding.fix.needs and not is_silent
        if finding.category is Category.WORKS or lacks_a_name:
            continue
        if is_built_unchanged(source, finding.span[0]):
            message = finding.message.partition(" The fix is unsafe: ")[0]
            yield source.manual(finding.span, f"{message} {_MAY_HAVE_MISSED}", blocking=False)
            return
