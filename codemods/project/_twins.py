"""A ROCm twin of a project file: its name, its state, and the findings that lead to it."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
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
    is_generated,
    paths,
    stamp,
    twin_state,
)

from ._text import Text, one_line

_NVIDIA_WORD = r"(?<![a-z0-9])(?:cuda|gpu|nvidia|cu(?=\d))(?:[-_.]?\d+)*(?![a-z])"
_OTHER_HARDWARE = {"cpu", "mac", "macos", "osx", "mps", "xpu", "npu", "tpu", "hpu", "intel"}
_OTHER_HARDWARE |= {"directml", "dml", "ipex", "ascend", "apple", "metal", "arm", "aarch"}
_OTHER_HARDWARE |= {"doc", "docs"}
_TO_MAKE = (Twin.MISSING, Twin.STALE)
_AMD = {"rocm", "amd", "hip"}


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

    def with_used(self) -> list[Port]:
        ports: list[Port] = [self]
        for port in ports:
            ports += [used for used in port.uses if used not in ports]
        return ports


def reminder(subject: str, advice: str, indent: str = "") -> str:
    """Comment lines for what a person has to do. Deleting them settles the finding."""
    return f"{indent}{_reminder_line(subject)}\n{comment(advice, indent + '#   ')}"


def _reminder_line(subject: str) -> str:
    return "# TODO(rocm): " + one_line(subject).rstrip("\\")


def comment(text: str, prefix: str = "# ") -> str:
    lines = textwrap.wrap(text, 96 - len(prefix), break_long_words=False, break_on_hyphens=False)
    return "".join(prefix + line.rstrip("\\") + "\n" for line in lines)


def _words(path: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?i)amd64", "", path).lower()))


def handles_rocm(text: str) -> bool:
    return bool(re.search(r"(?i)rocm(?![-_](?:compat|migrate))|amd\.com|amd-smi|/dev/kfd", text))


def is_for_amd(path: str) -> bool:
    return not _AMD.isdisjoint(_words(paths.last_part(path)))


def is_for_other_hardware(project: Project, path: str) -> bool:
    """By its name or folder, such as `requirements-cpu.txt`, or `docs/requirements.txt`."""
    folder = paths.last_part(paths.parent(path[len(project.base) :]))
    by_folder = re.split(r"[-_.]", folder.lower())[-1] in _OTHER_HARDWARE | _AMD
    return by_folder or not (_OTHER_HARDWARE | _AMD).isdisjoint(_words(paths.last_part(path)))


def twin_path(
    project: Project,
    path: str,
    separator: str,
    suffix: str,
    has_twin: Callable[[str], object] = bool,
) -> str:
    """`rocm` goes before the suffix, in place of a word such as `cuda` if that is unambiguous.

    `has_twin` tells whether another file of the folder needs a name too.
    """
    name = paths.last_part(path)

    def swapped(other: str) -> str:
        return re.sub(_NVIDIA_WORD, "rocm", other, count=1, flags=re.IGNORECASE)

    def appended(other: str) -> str:
        cut = len(other) - len(suffix)
        return f"{other[:cut]}{separator}rocm{other[cut:]}"

    twin = swapped(name)
    rivals = (
        paths.join(paths.parent(path), other)
        for other in siblings(project, path)
        if not is_for_amd(other)
        and twin.lower() in map(str.lower, (swapped(other), appended(other)))
    )
    if twin == name or any(map(has_twin, rivals)):
        twin = appended(name)
    return paths.join(paths.parent(path), twin)


def siblings(project: Project, path: str) -> list[str]:
    names = project.fact(_names_by_folder).get(paths.parent(path), [])
    return [name for name in names if name != paths.last_part(path)]


def _names_by_folder(project: Project) -> dict[str, list[str]]:
    by_folder: dict[str, list[str]] = {}
    for path in project.files:
        folder, _, name = path.rpartition("/")
        by_folder.setdefault(folder, []).append(name)
    return by_folder


def own_counterpart(project: Project, port: Port) -> str | None:
    """The file that the project's authors wrote for ROCm, such as `requirements_amd.txt`."""

    def key(path: str) -> set[str]:
        return _words(re.sub(_NVIDIA_WORD, "", path.lower())) - _AMD - {"yml", "yaml"}

    if project.has(port.path) and is_generated(project.read(port.path) or b""):
        return None
    for path in project.glob("*rocm*", "*amd*", "*rocm*/*", "*amd*/*"):
        # With `docker-cuda/` beside `docker-rocm/`, the second serves for every variant.
        is_alike = key(path) == key(port.path) or (
            re.search(_NVIDIA_WORD, paths.last_part(paths.parent(port.path)).lower())
            and key(paths.parent(path)) == key(paths.parent(port.path))
            and key(path) <= key(port.path)
        )
        if is_alike and not _AMD.isdisjoint(_words(path)):
            text = project.source(path, Text)
            if text and not is_generated(text.data) and handles_rocm(text.string):
                return path
    return None


def is_usable(project: Project, port: Port) -> bool:
    """Whether another twin may name this one: it is there, or it can be made."""
    if not port.body or port.origin not in project.fact(_targets):
        return False
    state = _state(project, port)
    return state is not Twin.FOREIGN and not own_counterpart(project, port)


def _targets(project: Project) -> frozenset[str]:
    return frozenset(project.targets)


def _state(project: Project, port: Port) -> Twin:
    return twin_state(project, port.path, port.depends_on.encode())


def _fix(port: Port, pending: Sequence[Port]) -> Fix:
    needs: list[Need] = [Note(port.usage)] if port.usage else []
    for each in pending:
        content = stamp(
            each.body.encode(),
            origin=paths.last_part(each.origin),
            source=each.depends_on.encode(),
            keep_first=each.keep_first,
        )
        needs.append(GeneratedFile(each.path, content, Concern.DEPENDENCIES))
    return Fix((), needs, next(filter(None, (each.unsafe_because for each in pending)), None))


def findings_of(source: Text, port: Port) -> Iterator[Finding]:
    project = source.project
    if not port.places:
        return
    own = own_counterpart(project, port) if port.path else None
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
        reminded = twin is None or f"{_reminder_line(place.subject)}\n" in twin.string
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
