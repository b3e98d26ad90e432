"""Project paths: relative, with forward slashes, and "" for the root."""

import posixpath
from collections.abc import Iterator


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
    """The folders that hold `path`, nearest first, as far as `top`."""
    while path and path != top:
        path = parent(path)
        yield path
