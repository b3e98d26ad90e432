"""A series as the files that `git format-patch` writes and `git am` reads."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rocm_migrate.engine import git
from rocm_migrate.engine.patch import render_patch, statistics
from rocm_migrate.engine.plan import FileChange
from rocm_migrate.errors import MigrateError
from rocm_migrate.reports.plain_text import counted, visible
from rocm_migrate.review.series import AUTHOR_EMAIL, AUTHOR_NAME, Step

COVER_LETTER = "0000-cover-letter.md"
_COVER_MARK = b"<!-- rocm-migrate: cover letter v1 -->\n"
# The date is git's own constant. With no Date header, a commit is dated when it is applied.
_MAIL_START = f"From {'0' * 40} Mon Sep 17 00:00:00 2001\nFrom: {AUTHOR_NAME} <{AUTHOR_EMAIL}>\n"
_WIDEST_BAR = 14
_WIDEST_NAME = 54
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


def render_mail(step: Step, number: int, total: int) -> bytes:
    head = (
        f"{_MAIL_START}Subject: [PATCH {number}/{total}] {step.subject}\n"
        "MIME-Version: 1.0\n"
        "Content-Type: text/plain; charset=UTF-8\n"
        "Content-Transfer-Encoding: 8bit\n"
        f"\n{step.body}---\n{''.join(_diffstat(step.changes))}\n"
    )
    return head.encode() + step.patch


def _diffstat(changes: Sequence[FileChange]) -> Iterator[str]:
    counts = {visible(c.path): statistics(render_patch([c])) for c in changes}
    width = min(max(map(len, counts)), _WIDEST_NAME)
    most = max(count.added + count.removed for count in counts.values())
    scale = _WIDEST_BAR / max(most, _WIDEST_BAR)
    for path, (_, added, removed) in counts.items():
        bars = (mark * max(round(n * scale), n > 0) for mark, n in (("+", added), ("-", removed)))
        name = path if len(path) <= width else f"...{path[3 - width :]}"
        yield f" {name:{width}} | {added + removed:{len(str(most))}} {''.join(bars)}\n"
    added = sum(count.added for count in counts.values())
    removed = sum(count.removed for count in counts.values())
    yield (
        f" {counted(len(changes), 'file')} changed, "
        f"{counted(added, 'insertion')}(+), {counted(removed, 'deletion')}(-)\n"
    )


def series_files(steps: Sequence[Step], cover_letter: str) -> dict[str, bytes]:
    files = {COVER_LETTER: _COVER_MARK + cover_letter.encode()} if steps else {}
    for number, step in enumerate(steps, 1):
        name = "-".join(re.findall(r"\w+", step.subject.replace("'", "")))
        files[f"{number:04}-{name}.patch"] = render_mail(step, number, len(steps))
    return files


def write_series(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replace an earlier series, since `git am *.patch` would take a patch that it left."""
    for place in (folder, *folder.parents):
        if place.exists() and not place.is_dir():
            raise MigrateError(f"{place} is a file. Give --patch-dir a folder.")
    earlier = [*sorted(folder.glob("*.patch")), *folder.glob(COVER_LETTER)]
    for file in earlier:
        if not _is_ours(file):
            raise MigrateError(
                f"{file} was not written by rocm-migrate, and would be mixed up with the series. "
                "Move it, or give --patch-dir another folder."
            )
    drafts = {name: folder / f".{name}.part" for name in files}
    try:
        for name, draft in drafts.items():
            folder.mkdir(parents=True, exist_ok=True)
            draft.unlink(missing_ok=True)
            draft.write_bytes(files[name])
        for file in earlier:
            file.unlink()
        for name, draft in drafts.items():
            draft.replace(folder / name)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _is_ours(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    head = file.read_bytes()[:200].replace(b"\r\n", b"\n")
    return head.startswith((_MAIL_START.encode(), _COVER_MARK))
