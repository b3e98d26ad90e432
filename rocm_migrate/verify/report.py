"""The result of `verify`, as text or JSON."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from rocm_migrate.system.wording import counted, visible
from rocm_migrate.verify.results import Check, Emulation, Kind, Status, Verification

SCHEMA_VERSION = 1
_NAMES_SHOWN = 3
_VERDICTS = {
    "passed": "Passed.",
    "failed": "Failed.",
    "incomplete": "Incomplete: nothing failed, but not everything could be checked.",
}


def as_json(result: Verification) -> str:
    document = {
        "schema_version": SCHEMA_VERSION,
        "verdict": result.verdict,
        "summary": {
            **{status.value: result.counts[status] for status in Status},
            "reused": result.reused,
            "files_patched": result.files_patched,
            "manual_findings": result.manual_findings,
        },
        "architectures": list(result.architectures),
        "tools": dict(result.tools),
        "checks": [_entry(check) for check in result.checks],
        "notes": list(result.notes),
    }
    if result.emulation:
        document["emulation"] = _emulation_entry(result.emulation)
    return json.dumps(document, indent=2)


def _entry(check: Check) -> dict[str, Any]:
    error = check.error
    return {
        "kind": check.kind.value,
        "path": check.path,
        "arch": check.arch,
        "status": check.status.value,
        "error": error and {"path": error.path, "line": error.line, "message": error.text},
        "rule": check.rule,
        "advice": check.advice,
        "output": check.output or None,
        "reused": check.is_reused,
    }


def _emulation_entry(emulation: Emulation) -> dict[str, Any]:
    disagreement = emulation.disagreement
    return {
        "kernels": emulation.kernels,
        "warnings": emulation.warnings,
        "differences": [
            dict(zip(disagreement.architectures, pair, strict=True)) for pair in disagreement.lines
        ]
        if disagreement
        else [],
        "findings": [
            {"rule": each.rule, "path": each.path, "line": each.line, "message": each.message}
            for each in emulation.suspects
        ],
    }


def as_text(result: Verification) -> str:
    lines = [
        *_problems(result, Status.FAILED, "Failed"),
        *_problems(result, Status.UNCHECKED, "Not checked"),
        *(_emulation(result.emulation) if result.emulation else ()),
        *_table(result),
        *_closing(result),
    ]
    return "\n".join(map(visible, lines))


def _label(check: Check) -> str:
    is_host_code = check.kind is Kind.HIPCC and not check.arch
    return f"{check.kind.value} {'host code' if is_host_code else check.arch or ''}".strip()


def _problems(result: Verification, status: Status, title: str) -> Iterator[str]:
    """One entry for each error, however many files and GPUs share it."""
    alike = defaultdict(list)
    for check in result.checks:
        if check.status is status and check.error:
            alike[check.error].append(check)
    if alike:
        yield f"{title}:"
    for error, checks in alike.items():
        location = ":".join(str(part) for part in (error.path, error.line) if part)
        yield f"  {location}: {error.text}" if location else f"  {error.text}"
        paths = list(dict.fromkeys(check.path for check in checks))
        more = f" and {len(paths) - _NAMES_SHOWN} more" if len(paths) > _NAMES_SHOWN else ""
        labels = ", ".join(dict.fromkeys(map(_label, checks)))
        yield f"    in {', '.join(paths[:_NAMES_SHOWN])}{more} ({labels})"
        if advised := next((check for check in checks if check.advice), None):
            yield f"    {advised.rule or 'advice'}: {advised.advice}"
        if not error.path or checks[0].kind is Kind.RUN:
            yield from (f"    | {line}" for line in checks[0].output.splitlines())
        yield ""


def _emulation(emulation: Emulation) -> Iterator[str]:
    if disagreement := emulation.disagreement:
        names, lines, total = disagreement
        first = f" The first {len(lines)}:" if total > len(lines) else ""
        yield f"The outputs on {' and '.join(names)} differ in {counted(total, 'line')}.{first}"
        width = max(map(len, names))
        for pair in lines:
            for arch, line in zip(names, pair, strict=True):
                yield f"  {arch:<{width}} | {'(no such line)' if line is None else line}"
        yield ""
    if emulation.suspects:
        yield "These findings may explain the result:"
        for each in emulation.suspects:
            yield f"  {each.path}:{each.line}: {each.rule}: {each.message}"
        yield ""
    architectures = defaultdict(list)
    for arch, warnings in emulation.warnings.items():
        for warning in warnings:
            architectures[warning].append(arch)
    if architectures:
        yield "Warnings of the emulator:"
        yield from (f"  {text} ({', '.join(names)})" for text, names in architectures.items())
        yield ""


def _table(result: Verification) -> Iterator[str]:
    rows: dict[str, Counter[Status]] = defaultdict(Counter)
    for check in sorted(result.checks, key=lambda check: list(Kind).index(check.kind)):
        rows[_label(check)][check.status] += 1
    width = max(map(len, rows), default=0)
    for label, counts in rows.items():
        parts = (f"{counts[status]:,} {status.value}" for status in Status if counts[status])
        yield f"{label:<{width}}  {', '.join(parts)}"
    yield "" if rows else "There is no Python or GPU source to check."


def _closing(result: Verification) -> Iterator[str]:
    yield from result.notes
    if result.reused:
        yield (
            f"Reused {counted(result.reused, 'result')} of earlier compilations with the same "
            "compiler, flags and files. Use --no-cache to compile everything again."
        )
    if result.files_patched:
        yield (
            f"The port changes {counted(result.files_patched, 'file')}, and was applied to a copy "
            "only. Line numbers are those after `rocm-migrate apply`."
        )
    if result.manual_findings:
        yield (
            f"`rocm-migrate scan` lists {counted(result.manual_findings, 'manual finding')}. Code "
            "can compile and still be wrong there."
        )
    if result.emulation:
        yield from _emulation_summary(result.emulation, result.verdict)
    on_gpu = not result.emulation and any(check.kind is Kind.RUN for check in result.checks)
    yield _VERDICTS[result.verdict] + ("" if on_gpu else " Nothing was run on a GPU.")


def _emulation_summary(emulation: Emulation, verdict: str) -> Iterator[str]:
    ran = [
        f"{counted(len(names), 'kernel')} on {arch}" for arch, names in emulation.kernels.items()
    ]
    yield f"The emulator ran {', '.join(ran)}."
    if verdict == "passed" and not emulation.expected:
        yield "Many programs print a failure and exit with 0. Use --expect to check the output."
