"""A cache of built files. Each is built once, even if several processes need it at once."""

import hashlib
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from rocm_migrate.system.files import cache_home

_KEPT_SECONDS = 30 * 24 * 3600


def key_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def cache_folder() -> Path:
    return cache_home() / "emulator"


def is_cached(key: str) -> bool:
    return (cache_folder() / key).is_dir()


def cached(key: str, fill: Callable[[Path], None]) -> Path:
    """The folder of this key. If there is none, `fill` writes its files into an empty one."""
    import fcntl  # Windows has none, and the commands that import this module run there

    folder = cache_folder() / key
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.is_dir():
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    draft = Path(scratch, key)
                    draft.mkdir()
                    fill(draft)
                    draft.rename(folder)
    with suppress(OSError):  # the cache may be read-only, as in a container image
        folder.touch()
    return folder


def remove_unused() -> None:
    for entry in cache_folder().iterdir():
        with suppress(OSError):
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
