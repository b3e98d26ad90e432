"""The Markdown that introduces a series: its cover letter, and the body of its pull request."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from rocm_migrate.engine.findings import Concern, Finding
from rocm_migrate.engine.patch import statistics
from rocm_migrate.engine.port import Port
from rocm_migrate.reports.markdown_text import code, fence, prose
from rocm_migrate.reports.report import (
    does_not_block,
    has_own_port,
    may_contain_blockers,
    narrowings,
    need_manual_work,
)
from rocm_migrate.reports.sections import Section
from rocm_migrate.review.reasons import Reason
from rocm_migrate.review.series import Step, describe_requirement
from rocm_migrate.system.wording import counted, shortened

Linker = Callable[[str, int], str | None]
"""The address of a line of a file, if there is one."""

_OPTIONAL = "**Does not block:**"
_MOST_PLACES = 12
_MOST_NOTES = 12
_LONGEST_TEXT = 1000
_NOT_VERIFIED = (
    "**Not verified:** nothing was built, no test was run, and nothing ran on an AMD or an "
    "NVIDIA GPU. Speed and numerical results were not compared."
)


def title(port: Port) -> str:
    folder = port.project.base
    plain = re.fullmatch(r"[\w./-]{1,80}", folder, re.ASCII)
    return "Add support for AMD GPUs (ROCm)" + (f" in {folder}" if plain else "")


def cover_letter(port: Port, steps: Sequence[Step]) -> str:
    git = "git am --keep-cr" if (port.project.root / ".git").exists() else "git apply"
    parts = [
        f"# {title(port)}",
        what_changed(port, steps),
        what_is_left(port),
        "## How to apply it",
        "In the project's top folder, with `SERIES` for the folder that contains this letter:",
        fence(f"{git} SERIES/*.patch", "sh"),
    ]
    return "\n\n".join(parts) + "\n"


def what_changed(port: Port, steps: Sequence[Step], verified: Sequence[str] = ()) -> str:
    paragraphs = [
        "These changes port the project to ROCm, AMD's counterpart of CUDA, and are meant to leave "
        "its behaviour on NVIDIA GPUs as it is. They were made by rocm-migrate, a tool that finds "
        f"code which depends on CUDA and rewrites it by fixed rules. {_state(port)}",
        *([prose(has_own_port(port.analysis))] if port.analysis.own_port else []),
        "## What changed",
        "There is one commit for each concern, and each needs only those before it.",
        *(_step(number, step) for number, step in enumerate(steps, 1)),
        "## What was checked",
        _bullets([*_checks(port), *(verified or [_NOT_VERIFIED])]),
        "## How to try it on ROCm",
        *_trial(port, steps),
    ]
    return "\n\n".join(paragraphs)


def _state(port: Port) -> str:
    blockers, gaps = len(port.blockers), len(port.analysis.gaps)
    reasons = [need_manual_work(blockers)] if blockers else []
    reasons += [may_contain_blockers(gaps)] if gaps else []
    if not reasons:
        advice = f" {does_not_block(len(port.advice))}" if port.advice else ""
        return f"It found nothing else that stops the project on ROCm.{advice}"
    verb = "is not" if blockers else "may not be"
    return f"**It {verb} the whole port:** {' '.join(reasons)} The list is below."


def _text(text: str) -> str:
    return prose(shortened(text, _LONGEST_TEXT))


def _bullets(items: Iterator[str] | Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _step(number: int, step: Step) -> str:
    files, added, removed = statistics(step.patch)
    cautions = (f"**May change behaviour:** {_text(why)}" for why in step.cautions[:_MOST_NOTES])
    parts = [
        f"### {number}. {step.subject}",
        f"{prose(step.why)} ({counted(files, 'file')}, +{added:,} -{removed:,})",
        _bullets([*map(_reason, step.reasons), *cautions, *map(_text, step.companions)]),
    ]
    return "\n\n".join(filter(None, parts))


def _reason(reason: Reason) -> str:
    example = fence("\n".join(reason.example), "diff").split("\n") if reason.example else []
    return "\n  ".join([_text(reason.text), *example])


def _checks(port: Port) -> Iterator[str]:
    yield f"**Read:** {counted(port.analysis.files_scanned, 'file')}, without running any of them."
    if any(c.edits and c.path.endswith((".py", ".ipynb")) for c in port.plan.changes):
        yield "**Parsed again:** the rewritten Python code."
    for label, names in narrowings(port.project.settings).items():
        yield f"**{label}:** {', '.join(map(code, names[:_MOST_PLACES]))}{_more(len(names))}."


def _trial(port: Port, steps: Sequence[Step]) -> Iterator[str]:
    yield "On a machine with an AMD GPU, with these commits checked out and rocm-migrate installed:"
    commands = ["rocm-migrate doctor    # checks the machine, and says what to install"]
    if any(step.concern in (Concern.KERNELS, Concern.BUILD) for step in steps):
        commands.append("rocm-migrate verify    # compiles the GPU code; needs no GPU")
    yield fence("\n".join(commands), "sh")
    advice = [*map(_text, port.notes[:_MOST_NOTES])]
    if len(port.notes) > _MOST_NOTES:
        advice.append("The commit messages have more such notes.")
    if needs := [f"  - {_text(describe_requirement(r))}" for r in port.plan.requirements]:
        advice.append("\n".join(["Install these too:", *needs]))
    uses_selector = any(change.path.endswith("/selector.py") for change in port.plan.changes)
    advice.append(
        "Run the project as usual with `ROCM_COMPAT_DEVICE=rocm` set, which makes it fail if it "
        "has no AMD GPU, instead of falling back to the CPU."
        if uses_selector
        else "Build and run the project, and compare its results with those on NVIDIA."
    )
    yield _bullets(advice)


def what_is_left(port: Port, link: Linker | None = None, limit: int | None = None) -> str:
    """The checklist, in at most `limit` bytes. Locations are cut first, and then whole tasks."""
    tasks: dict[tuple[str, bool], list[Finding]] = defaultdict(list)
    for finding in (*port.blockers, *port.advice):
        tasks[finding.message, finding.blocking].append(finding)
    head = "## Manual work"
    tail = _remarks(port)
    if not tasks:
        return "\n\n".join([head, "None was found in what was analysed.", *tail])

    def whole(items: list[str]) -> str:
        cut = sum(map(len, list(tasks.values())[len(items) :]))
        more = f"There is no room here for {counted(cut, 'more location')}. " if cut else ""
        command = f"{more}`rocm-migrate scan` lists every location, with its code."
        return "\n\n".join([head, "\n".join(items), command, *tail])

    for linker, most in ((link, _MOST_PLACES), (None, _MOST_PLACES), (None, 2)):
        items = [_task(findings, linker, most) for findings in tasks.values()]
        if limit is None or len(whole(items).encode()) <= limit:
            return whole(items)
    assert limit is not None
    room = limit - len(whole([]).encode())
    return whole([item for item in items if (room := room - len(item.encode()) - 1) >= 0])


def _task(findings: Sequence[Finding], link: Linker | None, most: int) -> str:
    locations = list(dict.fromkeys(_location(finding, link) for finding in findings))
    first = findings[0]
    unsafe = first.fix.unsafe_because if first.fix else None
    offer = (
        f" `--unsafe-fixes` has a fix, which is unsafe because {_text(unsafe)}" if unsafe else ""
    )
    label = f"{_OPTIONAL} " if Section.of(first) is Section.ADVICE else ""
    return (
        f"- [ ] {label}{_text(first.message)}{offer} ({counted(len(findings), 'location')})\n"
        f"  - {', '.join(locations[:most])}{_more(len(locations), most)}"
    )


def _location(finding: Finding, link: Linker | None) -> str:
    if finding.cell:
        return f"{code(finding.path)} (cell {finding.cell})"
    text = code(f"{finding.path}:{finding.line}")
    address = link and link(finding.path, finding.line)
    return f"[{text}]({address})" if address else text


def _more(count: int, shown: int = _MOST_PLACES) -> str:
    return f" and {count - shown:,} more" if count > shown else ""


def _remarks(port: Port) -> list[str]:
    remarks = []
    if port.unsafe_fixes_left:
        remarks.append(
            f"Left out because they may change behaviour: "
            f"{counted(port.unsafe_fixes_left, 'fix', 'fixes')}, which `--unsafe-fixes` makes."
        )
    if skipped := [*port.analysis.gaps, *port.plan.skipped]:
        rows = [
            f"{code(shortened(entry.path, 200))}: {prose(shortened(entry.reason, 200))}"
            for entry in skipped[:_MOST_PLACES]
        ]
        rows += filter(None, [_more(len(skipped)).strip()])
        remarks += ["Not analysed, or left unchanged:", _bullets(rows)]
    return remarks
