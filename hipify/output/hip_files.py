"""The `hip` layout: a translated twin beside each file, put together from accepted repairs."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocm_migrate.api import (
    Concern,
    Edit,
    Finding,
    Fix,
    Need,
    Planner,
    Project,
    Twin,
    apply_edits,
    is_edited,
    stamp,
    twin_state,
)
from rocm_migrate.hipify.analysis.include_site import entry_of
from rocm_migrate.hipify.analysis.layouts import Layout, twin_of
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.analysis.warps import SHUFFLES, VOTES
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.engines.translator import Translator
from rocm_migrate.hipify.output.repairs import TRANSLATION, Change, Repair, repairs
from rocm_migrate.hipify.output.support_code import (
    BLAS_SWITCH,
    PLATFORM_SWITCH,
    RUNTIME_INCLUDE,
    WARP_SWITCH,
    Support,
)
from rocm_migrate.languages.cpp.tokens import Include

_LEFT_OUT = "// Repairs left out (rule:line): "


@dataclass(frozen=True)
class InTwin(Need):
    """A repair to make in a file's twin."""

    path: str
    key: str

    @classmethod
    def meet(cls, needs: Sequence[InTwin], plan: Planner) -> None:
        accepted: dict[str, set[str]] = defaultdict(set)
        for need in needs:
            accepted[need.path].add(need.key)
        project = plan.project
        asked = filter(None, (project.source(path, CudaSource) for path in accepted))
        for source in dict.fromkeys(file for root in asked for file in root.closure):
            state = _state(project, source) if needs_twin(source) else Twin.FOREIGN
            if source.path in accepted:
                made = _made(project, source) if state is Twin.CURRENT else set()
                keys = accepted[source.path] | made
            elif state in (Twin.MISSING, Twin.STALE):  # a header that a new twin includes
                keys = {key for key, repair in _repairs(source) if not repair.unsafe_because}
            else:
                continue
            plan.create(twin_of(source.path), _translate(source, keys), Concern.KERNELS)


def deliver(source: CudaSource, rule: str, repair: Repair) -> Iterator[Finding]:
    where, key = (repair.where.start, repair.where.end), _key(source, rule, repair)
    project = source.project
    twin, state = twin_of(source.path), project.fact(_state, source)
    name = posixpath.basename(twin)
    if state is Twin.CURRENT and key in project.fact(_made, source):
        yield source.works(where, f"Ported already, in {name}.")
    elif state is Twin.CURRENT and project.fact(_is_edited, twin):
        yield source.manual(where, f"{repair.message} {name} has been edited: do this by hand.")
    elif state not in (Twin.EDITED, Twin.FOREIGN):
        fix = Fix(needs=[InTwin(source.path, key)], unsafe_because=repair.unsafe_because)
        yield source.mechanical(where, repair.message, fix)
    elif rule == TRANSLATION:
        fault = "has been edited, and this file has changed since it was made"
        if state is Twin.FOREIGN:
            fault = "is in the way: rocm-migrate did not make it, and has not checked it"
        yield source.manual(
            where, f"{name} {fault}. Keep it up to date by hand, or delete it and run again."
        )


def needs_twin(source: CudaSource) -> bool:
    """Whether the file, or one that it includes, has to change for HIP."""
    return source.layout is Layout.HIP and source.project.fact(_reaches_a_change, source)


def twinned_includes(source: CudaSource) -> list[Include]:
    headers = ((include, source.included_file(include)) for include in source.cpp.includes)
    return [include for include, header in headers if header and needs_twin(header)]


def _reaches_a_change(project: Project, source: CudaSource) -> bool:
    return any(project.fact(_changes, file) for file in source.closure)


def _changes(_: Project, source: CudaSource) -> bool:
    return source.layout is Layout.HIP and (
        source.is_cu
        or entry_of(source).first_need is not None
        or bool(repairs(source, translation=False))
    )


def _key(source: CudaSource, rule: str, repair: Repair) -> str:
    return f"{rule}:{source.line_at(repair.where.start)}"


def _repairs(source: CudaSource) -> list[tuple[str, Repair]]:
    return [(_key(source, *found), found[1]) for found in repairs(source, translation=True)]


def _origin(source: CudaSource) -> bytes:
    """All that the twin depends on."""
    names = " ".join(include.header.text for include in twinned_includes(source))
    return names.encode() + b"\n" + source.code[source.start :]


def _state(project: Project, source: CudaSource) -> Twin:
    return twin_state(project, twin_of(source.path), _origin(source))


def _is_edited(project: Project, twin: str) -> bool:
    return is_edited(project.read(twin) or b"")


def _made(project: Project, source: CudaSource) -> set[str]:
    """The repairs that a current twin has."""
    twin = (project.read(twin_of(source.path)) or b"").decode("latin-1")
    left_out = " ".join(re.findall(re.escape(_LEFT_OUT) + r"([^\r\n]*)", twin)).split()
    return {key for key, _ in _repairs(source)}.difference(left_out)


def _translate(source: CudaSource, keys: set[str]) -> bytes:
    every = _repairs(source)
    keys = keys | {key for key, _ in every if key.startswith(f"{TRANSLATION}:")}
    made = [repair for key, repair in every if key in keys]
    support = Support.merged(Support.of(repair.aliases, repair.shims) for repair in made)
    changes = [change for repair in made for change in repair.changes]
    changes = [*_includes(source, support), *changes, *_renames(source)]
    if left_out := sorted({key for key, _ in every} - keys):
        changes.insert(0, (source.start, source.start, f"{_LEFT_OUT}{' '.join(left_out)}\n"))
    newline, kept = source.cpp.newline, _outermost(changes)
    edits = [Edit(a, b, text.replace("\n", newline).encode("latin-1")) for a, b, text in kept]
    origin = f"{source.name} (engine: {source.project.fact(Translator).engine})"
    body = apply_edits(source.code, edits)
    return stamp(body, origin=origin, source=_origin(source), comment="//")


def _outermost(changes: list[Change]) -> Iterator[Change]:
    """Leaves out the changes to code that another change replaces."""
    done = 0
    for change in sorted(changes, key=lambda c: (c[0], c[1] > c[0], -c[1])):
        if change[0] >= done:
            done = change[1]
            yield change


def _renames(source: CudaSource) -> Iterator[Change]:
    twins = source.project.fact(Translator).twins
    for use in entry_of(source).api_uses:
        yield use.start, use.end, twins[use.text]
    for include in twinned_includes(source):
        yield include.header.start, include.header.end, twin_of(include.header.text)


def _includes(source: CudaSource, support: Support) -> Iterator[Change]:
    entry = entry_of(source)
    reached = source.graph.headers_reached(source.path)
    switches = {
        PLATFORM_SWITCH: not source.has_device_code,
        BLAS_SWITCH: any(name.startswith("cublas") for name in reached),
        WARP_SWITCH: "cooperative_groups.h" in reached or source.sees(*SHUFFLES, *VOTES),
    }
    prelude = "".join([*(text for text, is_on in switches.items() if is_on), RUNTIME_INCLUDE])
    prelude += "".join(f"\n{section}" for section in support.sections()) + "\n" * bool(support)
    if entry.insertion is not None:
        yield entry.inserted(prelude)
    for run in entry.runs:
        written: set[str] = set()
        for include in run:
            start, end = include.directive.start, include.directive.end
            twin = headers.includes_for([include])
            lines = prelude * (start in entry.carriers) + twin * (twin not in written)
            written.add(twin)
            if source.cpp.text[include.header.end + 1 : end].strip():  # keep the comment
                end, lines = include.header.end + 1, lines.rstrip()
            yield start, end, lines
