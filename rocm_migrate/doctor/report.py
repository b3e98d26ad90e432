"""What the doctor found, and its two printed forms."""

import json
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import click

SCHEMA_VERSION = 1

Status = Literal["ok", "warn", "fail"]
_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@dataclass(frozen=True)
class Gpu:
    name: str
    gfx: str | None  # None where only a name is known, and it says too little
    integrated: bool = False

    def __str__(self) -> str:
        return (
            self.name if self.name == self.gfx else f"{self.name} ({self.gfx or 'target unknown'})"
        )


@dataclass(frozen=True)
class Check:
    id: str
    status: Status
    message: str
    fix: tuple[str, ...] = ()  # lines to paste into the user's shell


def ok(check_id: str, message: str) -> Check:
    return Check(check_id, "ok", message)


def warn(check_id: str, message: str, fix: Iterable[str] = ()) -> Check:
    return Check(check_id, "warn", message, tuple(fix))


def fail(check_id: str, message: str, fix: Iterable[str]) -> Check:
    return Check(check_id, "fail", message, tuple(fix))


@dataclass(frozen=True)
class Report:
    gpus: list[Gpu]
    checks: list[Check]
    install: list[str]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status == "fail"]


def as_json(report: Report) -> str:
    checks = [
        {"id": c.id, "status": c.status, "message": c.message, "fix": "\n".join(c.fix) or None}
        for c in report.checks
    ]
    document = {
        "schema_version": SCHEMA_VERSION,
        "gpus": [{"name": gpu.name, "gfx": gpu.gfx} for gpu in report.gpus],
        "checks": checks,
        "install": report.install,
    }
    return json.dumps(document, indent=2)


def as_text(report: Report, width: int = 100) -> str:
    """The report with ANSI colours, which `click.echo` drops where they are not wanted."""
    return "\n".join(_lines(report, width))


def _lines(report: Report, width: int) -> Iterator[str]:
    id_width = max(len(check.id) for check in report.checks)
    margin = " " * (id_width + 8)
    shown: dict[str, str] = {}
    for check in report.checks:
        status = click.style(f"{check.status:4}", fg=_COLOURS[check.status], bold=True)
        first, *rest = textwrap.wrap(
            _printable(check.message),
            max(width - len(margin), 40),
            break_long_words=False,
            break_on_hyphens=False,
        )
        yield f"{status}  {check.id:{id_width}}  {first}"
        yield from (margin + line for line in rest)
        fix, count = list(check.fix), len(report.install)
        if count and fix[:count] == report.install and fix[0] in shown and fix[count:]:
            yield f"{margin}  after the fix for {shown[fix[0]]}:"
            del fix[:count]
        yield from (f"{margin}  {_command(line)}" for line in fix)
        shown = dict.fromkeys(fix, check.id) | shown

    installed = any(check.id == "torch" and check.status == "ok" for check in report.checks)
    if not installed and not set(report.install) <= set(shown):
        yield ""
        yield "To install ROCm and PyTorch:"
        yield from (f"  {_command(line)}" for line in report.install)
    yield ""
    yield _summary(report)


def _summary(report: Report) -> str:
    failures = report.failures
    warnings = sum(check.status == "warn" for check in report.checks)
    counts = f"{len(failures)} failed, {warnings} with a warning, "
    counts += f"{len(report.checks) - len(failures) - warnings} ok."
    if len(failures) > 1:
        return f"{counts} Fix {failures[0].id} first: later failures may follow from it."
    return counts


def _command(line: str) -> str:
    return click.style(_printable(line), fg="cyan")


def _printable(text: str) -> str:
    """Messages quote programs and logs, whose control characters must not reach the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
