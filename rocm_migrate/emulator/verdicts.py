"""What a run showed, judged from how it ended and from what native/loading/journal.cpp wrote."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from rocm_migrate.system.process import Outcome

NO_KERNEL = "The command launched no kernel in the emulator, so this run proves nothing."


class Verdict(Enum):
    PASSED = "passed"  # kernels ran, and the command exited with 0
    FAILED = "failed"  # the command did not exit with 0, for a reason of its own
    FAULT = "fault"  # a kernel did what no GPU allows
    UNCHECKED = "unchecked"  # the emulator lacked something, or time ran out
    NO_KERNEL = "no-kernel"  # the command exited with 0, and launched none


@dataclass(frozen=True)
class Run:
    verdict: Verdict
    reason: str  # empty if it passed
    outcome: Outcome
    kernels: Sequence[str] = ()  # each that was launched, once
    warnings: Sequence[str] = ()


def judge(outcome: Outcome, journal: Path) -> Run:
    entries = _entries(journal)
    kernels, doubts = entries["kernel"], entries["doubt"]
    if entries["fault"]:
        verdict, reason = Verdict.FAULT, entries["fault"][0]
    elif entries["unchecked"]:
        verdict, reason = Verdict.UNCHECKED, entries["unchecked"][0]
    elif outcome.timed_out_after is not None:
        verdict, reason = Verdict.UNCHECKED, _out_of_time(outcome.timed_out_after, journal)
    elif outcome.status is None:
        verdict, reason = Verdict.UNCHECKED, f"The command {outcome.complaint}."
    elif doubts and not (outcome.succeeded and kernels):
        verdict, reason = Verdict.UNCHECKED, doubts[0]
    elif not outcome.succeeded:
        verdict, reason = Verdict.FAILED, f"The command {outcome.complaint}"
    else:
        verdict, reason = (Verdict.PASSED, "") if kernels else (Verdict.NO_KERNEL, NO_KERNEL)
    warnings = [text for text in (*entries["warning"], *doubts) if text != reason]
    return Run(verdict, reason, outcome, kernels, warnings)


def _strings(file: Path) -> list[str]:
    return file.read_text("utf-8", "replace").split("\0") if file.exists() else []


def _entries(journal: Path) -> dict[str, list[str]]:
    strings = _strings(journal / "entries")
    entries = defaultdict[str, Counter[str]](Counter)
    for kind, text in zip(strings[::2], strings[1::2], strict=False):
        entries[kind][text] += 1
    entries["doubt"] -= entries["withdrawn"]
    return defaultdict(list, {kind: list(texts) for kind, texts in entries.items()})


def _out_of_time(limit: float, journal: Path) -> str:
    running = filter(None, (_strings(file)[0] for file in sorted(journal.glob("running-*"))))
    where = next((f", in the kernel {name}" for name in running), "")
    return (
        f"The time limit of {limit:g} s was reached{where}. The emulator is thousands of times "
        "slower than a GPU: use a smaller input, or raise --timeout."
    )
