"""A series for the line ends that git has stored, which may not be those on disk."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rocm_migrate.engine.plan import FileChange
from rocm_migrate.review.series import Step
from rocm_migrate.system import git

_PATHS_IN_A_COMMAND = 100


def as_committed(root: Path, steps: Sequence[Step]) -> list[Step]:
    """`git am` patches what is committed, which has LF where git checks a file out with CRLF."""
    rows = git.ask(root, "ls-files", "-z", "--eol") if (root / ".git").exists() else None
    converted = {
        path
        for kinds, _, path in (row.partition("\t") for row in rows or ())
        if kinds.split()[:2] in (["i/lf", "w/crlf"], ["i/lf", "w/mixed"])
    }
    new = [c.path for s in steps for c in s.changes if c.before is None and b"\r\n" in c.after]
    converted.update(_stored_with_lf(root, new) if rows is not None else ())
    return [
        replace(step, changes=[_with_lf(c) if c.path in converted else c for c in step.changes])
        for step in steps
    ]


def _stored_with_lf(root: Path, paths: Sequence[str]) -> Iterator[str]:
    """The new files whose line ends `git add` would convert."""
    setting = git.ask(root, "config", "-z", "--type=bool-or-str", "core.autocrlf")
    by_default = setting in (["true"], ["input"])
    for start in range(0, len(paths), _PATHS_IN_A_COMMAND):
        some = paths[start : start + _PATHS_IN_A_COMMAND]
        rows = git.ask(root, "check-attr", "-z", "text", "eol", "--", *some) or []
        for path, text, eol in zip(rows[::6], rows[2::6], rows[5::6], strict=True):
            if text != "unset" and (by_default or text != "unspecified" or eol in ("lf", "crlf")):
                yield path


def _with_lf(change: FileChange) -> FileChange:
    before = change.before and change.before.replace(b"\r\n", b"\n")
    return replace(change, before=before, after=change.after.replace(b"\r\n", b"\n"), edits=())
