"""A ROCm twin of a project file: its state, and the findings that lead to it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rocm_migrate.api import (
    Concern,
    Finding,
    Fix,
    GeneratedFile,
    Need,
    Note,
    Project,
    Span,
    Twin,
    paths,
    stamp,
    twin_state,
)
from rocm_migrate.codemods.environments.comments import reminder_line
from rocm_migrate.codemods.environments.names import own_counterpart
from rocm_migrate.codemods.environments.text import Text

_TO_MAKE = (Twin.MISSING, Twin.STALE)


class Place(NamedTuple):
    """What ties a file to NVIDIA at one place."""

    span: Span
    message: str
    by_hand: bool = False  # the twin cannot mend it
    subject: str = ""  # names the reminder that the twin has for it


@dataclass(eq=False)
class Port:
    """What becomes of one file. Without a `body`, there is nothing to put in a twin."""

    origin: str
    places: list[Place] = field(default_factory=list)
    path: str = ""
    body: str = ""
    depends_on: str = ""
    keep_first: int = 0
    unsafe_because: str | None = None
    usage: str = ""  # one sentence for all twins of its kind
    instead: str = ""  # what to do, where that is too little to be worth a twin
    uses: list[Port] = field(default_factory=list)  # the twins that this one names

    @property
    def source(self) -> bytes:
        """When this changes, the twin is stale."""
        return "\0".join([self.depends_on, *sorted({used.path for used in self.uses})]).encode()

    def with_used(self) -> list[Port]:
        ports: list[Port] = [self]
        for port in ports:
            ports += [used for used in port.uses if used not in ports]
        return ports


def is_usable(project: Project, port: Port) -> bool:
    """Whether another twin may name this one: it is there, or it can be made."""
    if not port.body:
        return False
    state = _state(project, port)
    if state is Twin.MISSING and port.origin not in project.fact(_targets):
        return False
    return state is not Twin.FOREIGN and not own_counterpart(project, port.path)


def _targets(project: Project) -> frozenset[str]:
    return frozenset(project.targets)


def _state(project: Project, port: Port) -> Twin:
    return twin_state(project, port.path, port.source)


def _fix(port: Port, pending: Sequence[Port]) -> Fix:
    needs: list[Need] = [Note(port.usage)] if port.usage else []
    for each in pending:
        content = stamp(
            each.body.encode(),
            origin=paths.last_part(each.origin),
            source=each.source,
            keep_first=each.keep_first,
        )
        needs.append(GeneratedFile(each.path, content, Concern.DEPENDENCIES))
    return Fix((), needs, next(filter(None, (each.unsafe_because for each in pending)), None))


def findings_of(source: Text, port: Port) -> Iterator[Finding]:
    project = source.project
    if not port.places:
        return
    own = own_counterpart(project, port.path) if port.path else None
    if own or not port.body:
        for place in port.places:
            where = source.place(place.span)
            if own:
                yield source.works(where, f"This is for NVIDIA; the project has `{own}` for ROCm.")
            else:
                yield source.manual(where, place.message)
        return

    state = _state(project, port)
    if port.instead and state is Twin.MISSING:
        for place in port.places:
            yield source.works(source.place(place.span), f"{place.message} {port.instead}")
        return
    pending = [each for each in port.with_used() if _state(project, each) in _TO_MAKE]
    fix = _fix(port, pending)
    twin = project.source(port.path, Text) if state is Twin.CURRENT else None
    for place in port.places:
        where = source.place(place.span)
        reminded = twin is None or f"{reminder_line(place.subject)}\n" in twin.string
        if place.by_hand and (reminded or not place.subject):
            yield source.manual(where, place.message)
        elif state is Twin.EDITED:
            cure = (
                "Bring it up to date and delete its two header lines, or delete it and run again."
            )
            message = f"`{port.path}` was edited by hand, and this file has changed since. {cure}"
            yield source.manual(where, message)
        elif state is Twin.FOREIGN:
            cure = (
                f"`{port.path}` is in the way of the ROCm twin: port it, or move it and run again."
            )
            yield source.manual(where, f"{place.message} {cure}")
        elif pending:
            verb = "adds" if state is Twin.MISSING else "updates"
            yield source.mechanical(where, f"{place.message} The fix {verb} `{port.path}`.", fix)
        else:
            yield source.works(where, f"This is for NVIDIA; `{port.path}` is for ROCm.")
