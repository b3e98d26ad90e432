"""Keeps two runs from changing the same files at once."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rocm_migrate.errors import MigrateError

_held: list[int] = []  # the descriptors that carry this process's lock


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lock this folder for writing. The operating system unlocks it however the process ends.

    A second run fails at once instead of waiting, since the first may be waiting for a person.
    """
    if _held:
        yield
        return
    with ExitStack() as release:
        release.callback(_release)
        try:
            _acquire(folder.resolve())
        except (BlockingIOError, FileExistsError) as error:
            raise MigrateError(
                f"another run of rocm-migrate is changing {folder}, so this one changed nothing. "
                "Wait until it has ended, and run again."
            ) from error
        yield


def _release() -> None:
    while _held:
        os.close(_held.pop())


if sys.platform == "win32":

    def _acquire(folder: Path) -> None:
        flags = os.O_CREAT | os.O_EXCL | os.O_TEMPORARY
        _held.append(os.open(folder / ".rocm-migrate-lock", flags))

else:
    import fcntl

    def _acquire(folder: Path) -> None:
        """Shared locks on the folders above allow parallel runs on sibling folders."""
        for each in (*reversed(folder.parents), folder):
            try:
                _held.append(os.open(each, os.O_RDONLY))
                kind = fcntl.LOCK_EX if each == folder else fcntl.LOCK_SH
                fcntl.flock(_held[-1], kind | fcntl.LOCK_NB)
            except BlockingIOError:
                raise
            except OSError:
                continue  # a folder that cannot be listed, or a file system without locks

    # A worker that outlives a killed run must not keep the lock.
    os.register_at_fork(after_in_child=_release)
