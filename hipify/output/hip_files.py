"""The `hip` layout: a translated file beside each source, put together from accepted fixes."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocm_migrate.api import (
    Companion,
    Concern,
    Edit,
    FileState,
    Finding,
    Fix,
    GeneratedFile,
    Need,
    Planner,
    Step,
    apply_edits,
    outermost,
    stamp,
)
from rocm_migrate.hipify.analysis.include_site import include_site
from rocm_migrate.hipify.analysis.includes import IncludeGraph, reach
from rocm_migrate.hipify.analysis.layouts import Layout, hip_name
from rocm_migrate.hipify.analysis.proposals import TRANSLATION, Proposal, proposals
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.analysis.warps import SHUFFLES, VOTES
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.engines.translator import Translator
from rocm_migrate.hipify.output.linked_files import forwarding_headers
from rocm_migrate.hipify.output.support_code import (
    BLAS_SWITCH,
    HOST_NOINLINE,
    PLATFORM_SWITCH,
    RUNTIME_INCLUDE,
    WARP_SWITCH,
    Beside,
    Support,
    macros_in,
    other_needs,
)
from rocm_migrate.languages.cpp.files import is_translation_unit
from rocm_migrate.languages.cpp.tokens import Code, Include

_LEFT_OUT = "// Repairs left out (rule:line): "
_OBSTACLES = {
    Step.OUTDATED: "has been edited, and this file has changed since it was made",
    Step.IN_THE_WAY: "is in the way: rocm-migrate did not make it, and has not checked it",
}


@dataclass(frozen=True)
class InHipFile(Need):
    """A fix to make in a source's `.hip` file."""

    path: str
    key: str

    @classmethod
    def meet(cls, needs: Sequence[InHipFile], plan: Planner) -> None:
        accepted: dict[str, set[str]] = defaultdict(set)
        for need in needs:
            accepted[need.path].add(need.key)
        reached = reach(accepted, plan.project.fact(IncludeGraph).included)
        for source in filter(None, (plan.project.source(path, CudaSource) for path in reached)):
            if source.path in accepted:
                keys = accepted[source.path] | source.fact(_made)
            elif needs_hip_file(source) and source.fact(_companion).step().writes:
                # A header that a new file includes, and that was not among those to port.
                wanted = (p for p in source.fact(proposals, True) if p.is_selected)
                safe = [p for p in wanted if not p.fix.unsafe_because]
                keys = {_key(p.rule, p.finding) for p in safe}
                Beside.meet([Beside(source.path, Support.of(p.fix.needs)) for p in safe], plan)
            else:
                continue
            origin = f"{source.name} (engine: {source.project.fact(Translator).engine})"
            path, body = hip_name(source.path), _translate(source, keys)
            made = stamp(body, origin=origin, source=_origin(source), comment="//", path=path)
            plan.create(path, made, Concern.KERNELS, translated_from=source.path)
            GeneratedFile.meet(list(forwarding_headers(source, [path])), plan)


def deliver(source: CudaSource, rule: str, finding: Finding, fix: Fix) -> Iterator[Finding]:
    key, name = _key(rule, finding), posixpath.basename(hip_name(source.path))
    step = source.fact(_companion).step(has_change=key in source.fact(_made))
    if step is Step.DONE:
        yield source.works(finding.span, f"Ported already, in {name}.")
    elif step is Step.BY_HAND:
        message = f"{finding.message} {name} has been edited: do this by hand."
        yield source.manual(finding.span, message)
    elif step.writes:
        beside = Beside(source.path, Support.of(fix.needs))
        needs = [InHipFile(source.path, key), beside, *other_needs(fix)]
        yield finding._replace(fix=Fix((), needs, fix.unsafe_because))
    elif rule == TRANSLATION:
        advice = "Keep it up to date by hand, or delete it and run again"
        yield source.manual(finding.span, f"{name} {_OBSTACLES[step]}. {advice}.")


def needs_hip_file(source: CudaSource) -> bool:
    """Whether the file, or one that it includes, has to change for HIP."""
    return source.layout is Layout.HIP and source.includes_any(_changes)


def renamed_includes(source: CudaSource) -> list[Include]:
    """The includes that name a file which gets a `.hip` file of its own."""
    headers = ((include, source.included_file(include)) for include in source.cpp.includes)
    return [include for include, header in headers if header and needs_hip_file(header)]


def _changes(source: CudaSource) -> bool:
    return source.layout is Layout.HIP and (
        source.is_cu
        or include_site(source).first_need is not None
        or bool(source.fact(proposals, False))
    )


def _key(rule: str, finding: Finding) -> str:
    return f"{rule}:{finding.line}"


def _origin(source: CudaSource) -> bytes:
    """All that the `.hip` file depends on."""
    names = " ".join(include.header.text for include in renamed_includes(source))
    return names.encode() + b"\n" + source.code[source.start :]


def _companion(source: CudaSource) -> Companion:
    return Companion(source.project, hip_name(source.path), _origin(source))


def _made(source: CudaSource) -> set[str]:
    """The fixes that a current `.hip` file has."""
    companion = source.fact(_companion)
    if companion.state is not FileState.CURRENT:
        return set()
    present = Code(companion.content)
    left_out = " ".join(re.findall(re.escape(_LEFT_OUT) + r"([^\r\n]*)", present.text)).split()
    every = source.fact(proposals, True)
    claimed = {_key(p.rule, p.finding) for p in every}.difference(left_out)
    is_edited = companion.step(has_change=False) is Step.BY_HAND
    if is_edited or _symbols(present) == _symbols(Code(_translate(source, claimed))):
        return claimed
    # The rules have changed since: a pack was installed, or the tool is newer.
    macros, text = source.project.fact(macros_in, companion.path), "".join(present.text.split())
    missing = {_key(p.rule, p.finding) for p in every if _is_offered_again(p, macros, text)}
    return claimed - missing


def _symbols(code: Code) -> list[str]:
    """The sorted tokens, which no formatter changes, even one that sorts includes."""
    return sorted(re.findall(r"\w+|\S", code.masked))


def _is_offered_again(proposal: Proposal, macros: frozenset[str], text: str) -> bool:
    """An unsafe fix that the file shows to have been accepted stays accepted."""
    if proposal.is_selected and not proposal.fix.unsafe_because:
        return True
    written = ("".join(edit.text.decode("latin-1").split()) for edit in proposal.fix.edits)
    is_missing = bool(Support.of(proposal.fix.needs).missing_from(macros))
    return is_missing or not all(new in text for new in written)


def _translate(source: CudaSource, keys: set[str]) -> bytes:
    every = [(_key(p.rule, p.finding), p.fix) for p in source.fact(proposals, True)]
    keys = keys | {key for key, _ in every if key.startswith(f"{TRANSLATION}:")}
    made = [fix for key, fix in every if key in keys]
    support = Support.of(need for fix in made for need in fix.needs)
    edits = [
        *_includes(source, support),
        *(e for fix in made for e in fix.edits),
        *_renames(source),
    ]
    edits[:0] = _own_switches(source)
    if left_out := sorted({key for key, _ in every} - keys):
        edits.insert(0, source.insert(source.start, f"{_LEFT_OUT}{' '.join(left_out)}\n"))
    return source.code_of(apply_edits(source.data, outermost(edits)))


def _own_switches(source: CudaSource) -> Iterator[Edit]:
    """Defines the macros that the analysis assumes, since a loose file has no build to do so."""
    for name in ("USE_HIP", "USE_ROCM"):
        if is_translation_unit(source.path) and source.sees(name) and not source.defines(name):
            yield source.insert(source.start, f"#ifndef {name}\n#define {name} 1\n#endif\n")


def _renames(source: CudaSource) -> Iterator[Edit]:
    equivalents = source.project.fact(Translator).equivalents
    for use in source.api_uses:
        yield source.edit(use, equivalents[use.text])
    for include in renamed_includes(source):
        yield source.edit(include.header, hip_name(source.text(include.header)))


def _includes(source: CudaSource, support: Support) -> Iterator[Edit]:
    site = include_site(source)
    switches = {
        PLATFORM_SWITCH: not source.has_device_code,
        BLAS_SWITCH: source.reaches_header("cublas"),
        WARP_SWITCH: source.reaches_header("cooperative_groups.h")
        or source.sees(*SHUFFLES, *VOTES),
    }
    prelude = "".join([*(text for text, is_on in switches.items() if is_on), RUNTIME_INCLUDE])
    prelude += HOST_NOINLINE * (not source.has_device_code)
    prelude += "".join(f"\n{section}" for section in support.sections()) + "\n" * bool(support)
    if site.insertion is not None:
        yield site.inserted(prelude)
    for run in site.runs:
        written: set[str] = set()
        for include in run:
            start, end = include.directive.start, include.directive.end
            equivalent = headers.includes_for([include])
            lines = prelude * (start in site.carriers) + equivalent * (equivalent not in written)
            written.add(equivalent)
            if source.cpp.text[include.header.end + 1 : end].strip():  # keep the comment
                end, lines = include.header.end + 1, lines.rstrip()
            yield source.edit((start, end), lines)
