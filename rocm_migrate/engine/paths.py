"""Project paths: relative, with forward slashes, and "" for the root."""

import fnmatch
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache


def join(*parts: str) -> str:
    return "/".join(part for part in parts if part)


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def last_part(path: str) -> str:
    return path.rpartition("/")[2]


def relative(path: str, folder: str) -> str:
    """`path` as it is reached from `folder`."""
    return posixpath.relpath(f"/{path}", f"/{folder}")


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def folders_above(path: str, top: str = "") -> Iterator[str]:
    """The folders that contain `path`, nearest first, as far as `top`."""
    while path and path != top:
        path = parent(path)
        yield path


@cache
def _glob_pattern(globs: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    def either(patterns: Iterable[str]) -> re.Pattern[str]:
        return re.compile("|".join(fnmatch.translate(glob.lower()) for glob in patterns) or "(?!)")

    return (
        either(glob for glob in globs if "/" not in glob),
        either(f"*/{glob}" for glob in globs if "/" in glob),
    )


def matches_globs(path: str, globs: Sequence[str]) -> bool:
    """Matches the file's name, or the path's end if the glob has a slash. Case is ignored."""
    names, paths = _glob_pattern(tuple(globs))
    path = path.lower()
    return bool(names.match(path.rpartition("/")[2]) or paths.match(f"/{path}"))
