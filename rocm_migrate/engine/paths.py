"""Project paths: relative, with forward slashes, and "" for the root."""

import fnmatch
import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache

_ENDING = re.compile(r"\*[^*?[/]+")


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


def within(ordered: Sequence[str], folder: str) -> Sequence[str]:
    """The files of a sorted list that are below a folder, without a pass over the others."""
    if not folder:
        return ordered
    # "0" is the character that follows "/".
    return ordered[bisect_left(ordered, f"{folder}/") : bisect_left(ordered, f"{folder}0")]


def folders_above(path: str, top: str = "") -> Iterator[str]:
    """The folders that contain `path`, nearest first, as far as `top`."""
    while path and path != top:
        path = parent(path)
        yield path


@cache
def glob_test(globs: tuple[str, ...]) -> Callable[[str], bool]:
    """`matches_globs` for many paths."""
    lowered = [glob.lower() for glob in globs]
    endings = tuple(glob[1:] for glob in lowered if _ENDING.fullmatch(glob))
    others = [glob for glob in lowered if not _ENDING.fullmatch(glob)]
    names = _either([glob for glob in others if "/" not in glob])
    paths = _either([f"*/{glob}" for glob in others if "/" in glob])

    def matches(path: str) -> bool:
        path = path.lower()
        return bool(
            path.endswith(endings)
            or (names and names.match(path, path.rfind("/") + 1))
            or (paths and paths.match(f"/{path}"))
        )

    return matches


def _either(globs: Sequence[str]) -> re.Pattern[str] | None:
    return re.compile("|".join(map(fnmatch.translate, globs))) if globs else None


def matches_globs(path: str, globs: Sequence[str]) -> bool:
    """Tests the file's name, or the path's end for a glob with a slash. Letter case is ignored."""
    return glob_test(tuple(globs))(path)
