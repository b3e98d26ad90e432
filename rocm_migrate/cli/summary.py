"""The summary that `apply` and `pr` print about a port."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from rocm_migrate.cli.session import say, warn_skipped
from rocm_migrate.engine.attributes import is_marking
from rocm_migrate.engine.findings import Category, Concern
from rocm_migrate.engine.patch import statistics
from rocm_migrate.engine.plan import fixable
from rocm_migrate.engine.port import Port
from rocm_migrate.reports.report import (
    does_not_block,
    has_own_port,
    may_contain_blockers,
    need_manual_work,
)
from rocm_migrate.review.wording import wording_for
from rocm_migrate.system import git
from rocm_migrate.system.wording import counted, first_of

_WIDTH = 100
_MOST_NOTES = 8


def say_summary(port: Port, verb: str, *, as_commits: bool = False) -> None:
    warn_skipped(port.analysis.skipped)
    for entry in port.plan.skipped:  # never cut short, since `scan` does not list these
        say(f"warning: {entry.path}: {entry.reason}")
    new = [change.path for change in port.plan.changes if change.before is None]
    if hidden := git.ignored(port.project.root, new):
        advice = (
            "The commits add it all the same, but a build may leave it out: fix .gitignore."
            if as_commits
            else "Fix .gitignore, or use `git add -f`."
        )
        say(f"warning: git ignores the new {first_of(hidden)}. {advice}")
    for line in _lines(port, verb):
        say(line)


def _lines(port: Port, verb: str) -> Iterator[str]:
    if port.analysis.own_port:
        yield from _wrapped(has_own_port(port.analysis))
    if port.plan.changes:
        files, added, removed = statistics(port.patch)
        yield f"{verb} {counted(files, 'file')} (+{added:,} -{removed:,}):"
        yield from _by_concern(port)
        for note in port.notes[:_MOST_NOTES]:
            yield from _wrapped(note)
        if rest := len(port.notes[_MOST_NOTES:]):
            yield f"With --patch-dir, the commit messages have {counted(rest, 'more note')}."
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
            yield f"  {wording_for(concern, port.plan.fixed).label:14}{', '.join(parts)}"
    if any(map(is_marking, port.plan.changes)):
        yield f"  {'review':14}.gitattributes collapses generated code in pull requests"


def _left(port: Port) -> Iterator[str]:
    manual = sum(finding.category is Category.MANUAL for finding in port.blockers)
    if manual:
        yield f"{need_manual_work(manual)} `rocm-migrate scan` says what to do."
    if unfixed := len(port.blockers) - manual:
        yield f"Not applied, though ROCm needs them: {counted(unfixed, 'fix', 'fixes')}."
    if port.advice:
        yield does_not_block(len(port.advice))
    if port.unsafe_fixes_left:
        fixes = counted(port.unsafe_fixes_left, "fix", "fixes")
        yield f"Left out as unsafe: {fixes} that may change behaviour. --unsafe-fixes applies them."
    if port.analysis.gaps:
        yield may_contain_blockers(len(port.analysis.gaps))
    elif not port.left:
        yield "No manual work was found."
