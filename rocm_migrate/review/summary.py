"""The few lines that `apply` and `pr` say about a port, and the commands that take it further."""

import os
import shlex
import subprocess
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rocm_migrate.engine import git
from rocm_migrate.engine.findings import Category, Concern
from rocm_migrate.engine.patch import statistics
from rocm_migrate.engine.plan import fixable
from rocm_migrate.reports.plain_text import counted
from rocm_migrate.review.port import Port
from rocm_migrate.review.wording import WORDING

_WIDTH = 100


def summary(port: Port, patch: bytes, verb: str) -> Iterator[str]:
    if port.plan.changes:
        files, added, removed = statistics(patch)
        yield f"{verb} {counted(files, 'file')} (+{added:,} -{removed:,}):"
        yield from _by_concern(port)
        for note in port.notes:
            yield from _wrapped(note)
    elif fixable(port.analysis.findings, port.project.settings):
        yield "No fix was made."
    else:
        yield f"Nothing to change in {counted(port.analysis.files_scanned, 'file')}."
    if port.plan.requirements:
        yield "The ported project needs:"
        for need in port.plan.requirements:
            yield from _wrapped(need.package + (f": {need.reason}" if need.reason else ""), "  ")
    yield from _left(port)


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=f"{indent}  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _by_concern(port: Port) -> Iterator[str]:
    generated = Counter(change.generated_for for change in port.plan.changes)
    for concern in Concern:
        paths = [finding.path for finding in port.plan.fixed if finding.concern is concern]
        parts = []
        if paths:
            fixes = counted(len(paths), "fix", "fixes")
            parts.append(f"{fixes} for {counted(len(set(paths)), 'file')}")
        if generated[concern]:
            parts.append(counted(generated[concern], "generated file"))
        if parts and concern is Concern.HELPER:
            parts[-1] += " (rocm_compat, which the ported code imports)"
        if parts:
            yield f"  {WORDING[concern].label:14}{', '.join(parts)}"


def _left(port: Port) -> Iterator[str]:
    manual = sum(finding.category is Category.MANUAL for finding in port.blockers)
    if manual:
        yield f"Left for a person: {counted(manual, 'place')}. `rocm-migrate scan` says what to do."
    if unfixed := len(port.blockers) - manual:
        yield f"Not applied, though ROCm needs them: {counted(unfixed, 'fix', 'fixes')}."
    if port.unsafe_fixes_left:
        fixes = counted(port.unsafe_fixes_left, "fix", "fixes")
        yield f"Left out as unsafe: {fixes} that may change behaviour. --unsafe-fixes makes them."
    if port.not_analysed:
        paths = counted(len(port.not_analysed), "file or folder", "files or folders")
        yield f"Not analysed: {paths}, named in the warnings above."
    elif not port.blockers:
        yield "No manual work was found."


def quoted(word: str | Path) -> str:
    """For the user's shell."""
    return subprocess.list2cmdline([word]) if os.name == "nt" else shlex.quote(str(word))


def apply_command(root: Path, patches: str) -> str:
    """`git apply`, in the one folder where it does not pass over the files in silence."""
    top = git.repository_root(root) or root
    inside = "" if top == root else f" --directory={quoted(root.relative_to(top).as_posix())}"
    return f"git -C {quoted(top)} apply{inside} {patches}"


def series_command(root: Path, folder: Path) -> str:
    patches = f"{quoted(folder.resolve())}/*.patch"
    if not (root / ".git").exists():
        return apply_command(root, patches)
    return f"git -C {quoted(root)} am --keep-cr {patches}"
