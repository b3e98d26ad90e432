"""The read-only questions that the engine asks git."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path


def repository_root(folder: Path) -> Path | None:
    return next((place for place in (folder, *folder.parents) if (place / ".git").exists()), None)


def environment() -> dict[str, str]:
    """Without what a hook inherits, which is relative to a folder that may not be ours."""
    inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    return {name: value for name, value in os.environ.items() if name not in inherited}


def ask(folder: Path, *arguments: str, given: bytes = b"") -> list[str] | None:
    """The NUL-separated answer, or None if git is missing or refuses."""
    # A repository's own configuration can name a file monitor, and nothing of it may run.
    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"]
    try:
        answer = subprocess.run(
            [*command, *arguments],
            cwd=folder,
            env=environment(),
            input=given,
            capture_output=True,
            check=True,
            timeout=120,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return [os.fsdecode(item) for item in answer.stdout.split(b"\0") if item]


def ignored(root: Path, paths: Sequence[str]) -> list[str]:
    """Those of these new files that `git add` would pass over."""
    if not paths or not (root / ".git").exists():
        return []
    given = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
    question = ("--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
    answer = ask(root, *question, given=given)
    return [path.removeprefix("./") for path in answer or ()]


def uncommitted(root: Path) -> set[str] | None:
    """The tracked files that differ from HEAD, or None if git cannot say."""
    if not (root / ".git").exists():
        return set()
    options = ["--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules"]
    rows = ask(root, "status", *options)
    return None if rows is None else {row[3:] for row in rows}
