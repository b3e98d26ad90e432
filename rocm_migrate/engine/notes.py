"""What a fix has to tell whoever reviews it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rocm_migrate.engine.findings import Finding, Need
from rocm_migrate.engine.plan import Planner


@dataclass(frozen=True)
class Note(Need):
    """A sentence, with code in backticks, for the summary, the commit and the pull request."""

    text: str

    @classmethod
    def meet(cls, needs: Sequence[Note], plan: Planner) -> None:
        """A note changes no file."""


def notes_of(findings: Iterable[Finding]) -> list[str]:
    needs = (need for finding in findings if finding.fix for need in finding.fix.needs)
    return list(dict.fromkeys(need.text for need in needs if isinstance(need, Note)))
