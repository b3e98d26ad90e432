"""Writes a plan into the project. Either every file is written completely, or none changes."""

import os
import shutil
import signal
import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rocm_migrate.engine.lock import locked
from rocm_migrate.engine.paths import folders_above
from rocm_migrate.engine.plan import FileChange
from rocm_migrate.errors import MigrateError
from rocm_migrate.system import git

_STAGING = ".rocm-migrate-staging-"


def refuse_dirty(root: Path, changes: Sequence[FileChange]) -> None:
    uncommitted = git.uncommitted(root)
    if uncommitted is None and changes:
        raise MigrateError(
            f"git cannot say which files in {root} have uncommitted changes. "
            "See what `git status` says, or pass --allow-dirty."
        )
    dirty = [change.path for change in changes if change.path in (uncommitted or ())]
    if dirty:
        names = ", ".join(dirty[:5]) + (f" and {len(dirty) - 5} more" if len(dirty) > 5 else "")
        raise MigrateError(
            f"uncommitted changes would be mixed with the port in {names}. "
            "Commit or stash them, or pass --allow-dirty."
        )


def write_changes(root: Path, changes: Sequence[FileChange]) -> None:
    """Stage every file, then rename each into place, and undo the renames if one fails.

    Generated files go first, so even a process that is killed leaves a project that runs.
    """
    ordered = sorted(changes, key=lambda change: change.generated_for is None)
    current = None
    try:
        with (
            locked(root),
            _signals_deferred() as interrupted,
            ExitStack() as cleanup,
            ExitStack() as undo,
        ):
            staged = []
            for current in ordered:
                _check_unchanged(root, current)
                staged.append(_stage(root, current, cleanup))
                interrupted()
            for current, (new, backup) in zip(ordered, staged, strict=True):
                _check_unchanged(root, current)
                target = root / current.path
                _make_folders(root, current.path, undo)
                os.replace(new, target)
                if backup:
                    undo.callback(os.replace, backup, target)
                else:
                    undo.callback(target.unlink)
                interrupted()
            undo.pop_all()
    except OSError as error:
        raise MigrateError(
            f"cannot write {current.path if current else root}: {error.strerror or error}. "
            "Nothing was changed. Check free space and permissions, and run again."
        ) from error


@contextmanager
def _signals_deferred() -> Iterator["_Interruption"]:
    """Ctrl-C and SIGTERM take effect between steps, where everything can still be undone."""
    interruption = _Interruption()
    on_main_thread = threading.current_thread() is threading.main_thread()
    names = ("SIGINT", "SIGTERM", "SIGHUP") if on_main_thread else ()
    with ExitStack() as restore:
        for number in (getattr(signal, name) for name in names if hasattr(signal, name)):
            restore.callback(signal.signal, number, signal.signal(number, interruption.note))
        yield interruption


class _Interruption:
    asked = False

    def note(self, *_: object) -> None:
        self.asked = True

    def __call__(self) -> None:
        if self.asked:
            raise KeyboardInterrupt


def _check_unchanged(root: Path, change: FileChange) -> None:
    target = root / change.path
    if any((root / part).is_symlink() for part in (change.path, *folders_above(change.path))[:-1]):
        raise MigrateError(f"{change.path} is behind a symbolic link. Nothing was changed.")
    if (target.read_bytes() if target.exists() else None) != change.before:
        raise MigrateError(
            f"{change.path} changed while rocm-migrate ran. Nothing was changed; run again."
        )
    if change.before is not None and not (
        target.stat().st_mode & 0o222 and os.access(target, os.W_OK)
    ):
        raise MigrateError(
            f"{change.path} is read-only. Nothing was changed. Make it writable, or --exclude it."
        )


def _stage(root: Path, change: FileChange, cleanup: ExitStack) -> tuple[Path, Path | None]:
    """Write the new file and a backup of the old one to a folder on the target's file system."""
    target = root / change.path
    staging = next(p for p in target.parents if p.is_dir()) / f"{_STAGING}{os.getpid()}"
    if not staging.is_dir():
        for left_by_a_kill in staging.parent.glob(f"{_STAGING}*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
        staging.mkdir()
        cleanup.callback(shutil.rmtree, staging, ignore_errors=True)
        (staging / ".gitignore").write_bytes(b"*\n")
    new = staging / str(id(change))
    with new.open("xb") as file:
        file.write(change.after)
        file.flush()
        os.fsync(file.fileno())
    if change.before is None:
        return new, None
    status = target.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):  # only root may change a file's owner
            os.chown(new, status.st_uid, status.st_gid)
    new.chmod(stat.S_IMODE(status.st_mode))
    backup = new.with_suffix(".old")
    try:
        os.link(target, backup)
    except OSError:
        shutil.copy2(target, backup)
    return new, backup


def _make_folders(root: Path, path: str, undo: ExitStack) -> None:
    for folder in reversed(list(folders_above(path))):
        if not (root / folder).is_dir():
            (root / folder).mkdir()
            undo.callback((root / folder).rmdir)
