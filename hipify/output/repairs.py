"""A repair says what a file needs under HIP. The file's layout decides how it gets it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import wraps
from typing import NamedTuple

from rocm_migrate.api import Finding, Rule, file_rule
from rocm_migrate.hipify.analysis.includes import SOURCES
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.languages.cpp.tokens import Token

Change = tuple[int, int, str]
"""The start and end of some code, and the text to put there, with `\\n` for a line break."""


class Repair(NamedTuple):
    where: Token
    message: str
    changes: Sequence[Change] = ()
    shims: Sequence[str] = ()
    aliases: Mapping[str, str] = {}
    unsafe_because: str | None = None


class Manual(NamedTuple):
    where: Token
    message: str


class Works(NamedTuple):
    where: Token
    message: str


Report = Repair | Manual | Works
Check = Callable[[CudaSource], Iterable[Report]]
TRANSLATION = "cuda-source"
"""The rule that brings in HIP's headers, and so comes after all that need them."""
_CHECKS: dict[str, tuple[Check, Sequence[str]]] = {}


def kernel_rule(*triggers: str) -> Callable[[Check], Rule]:
    """Make a rule for the C, C++ and CUDA files that hold one of `triggers`, or for all."""

    def declare(check: Check) -> Rule:
        name = check.__name__.replace("_", "-")
        _CHECKS[name] = check, triggers

        @wraps(check)
        def findings(opened: CudaSource) -> Iterator[Finding]:
            # Other files draw on this one's model, so keep just one.
            source = opened.other(opened.path) or opened
            for report in reports(source, name):
                if isinstance(report, Repair):
                    from rocm_migrate.hipify.output.delivery import deliver

                    yield from deliver(source, name, report)
                else:
                    make = source.manual if isinstance(report, Manual) else source.works
                    yield make((report.where.start, report.where.end), report.message)

        # The file's own vocabulary answers for triggers faster than the engine's search of it.
        return file_rule(SOURCES, model=CudaSource)(findings)

    return declare


def reports(source: CudaSource, rule: str) -> list[Report]:
    if rule not in source.reports:
        check, triggers = _CHECKS[rule]
        is_triggered = not triggers or any(map(source.cpp.mentions, triggers))
        source.reports[rule] = list(check(source)) if is_triggered else []
    return source.reports[rule]


def repairs(source: CudaSource, *, translation: bool) -> list[tuple[str, Repair]]:
    """Each repair of a file with its rule's name, whether or not that rule is selected."""
    rules = [rule for rule in sorted(_CHECKS) if translation or rule != TRANSLATION]
    return [(rule, r) for rule in rules for r in reports(source, rule) if isinstance(r, Repair)]
