"""The series as commits, and whether a branch contains anything but such commits.

Names prove nothing, as an amended commit keeps its author. So the last commit ends in a seal: a
hash of its parent, tree and message. Any change to it, or to a commit below it, breaks the seal.
"""

import hashlib
import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from rocm_migrate.errors import MigrateError
from rocm_migrate.review.series import Step
from rocm_migrate.review.worktree import Worktree

_FORMAT_VERSION = 1
_TRAILER = re.compile(r"(.*)\nRocm-Migrate: v(\d+) port=(\w+) seal=(\w+)\s*", re.DOTALL)
_HUNK_HEADER = re.compile(rb"^@@ .*", re.MULTILINE)
_MOST_COMMITS_READ = 500


class Standing(Enum):
    """How a branch on the forge compares with the port that was just made."""

    REPLACEABLE = auto()  # absent, merged, or an earlier port and nothing else
    CURRENT = auto()
    CONTINUED = auto()  # this same port, with a person's commits on top
    DIVERGED = auto()  # a person's commits, without this port


class _Sealed(NamedTuple):
    commit: str
    tree: str
    port: str


class Commits:
    def __init__(self, worktree: Worktree, base: str, start: str, steps: Sequence[Step]) -> None:
        """`start` is the newest commit of the branch named `base`, and is checked out."""
        self._worktree = worktree
        self._base = base
        self._start = start
        self._messages = [f"{step.subject}\n\n{step.body}" for step in steps]
        self._trees = [worktree.stage(step.changes) for step in steps]
        # A change that only moved down its file is the same change.
        self._port = _digest(*(_HUNK_HEADER.sub(b"", step.patch) for step in steps))

    def make(self, sign: bool) -> str:
        """The last of the commits."""
        tip = self._start
        for number, (tree, message) in enumerate(zip(self._trees, self._messages, strict=True), 1):
            if number == len(self._trees):
                seal = self._seal(tip, tree, message)
                message += f"\nRocm-Migrate: v{_FORMAT_VERSION} port={self._port} seal={seal}\n"
            tip = self._worktree.commit(tree, tip, message, sign)
        return tip

    def standing(self, tip: str | None) -> Standing:
        git = self._worktree.repository
        if tip is None or git.answer("merge-base", "--is-ancestor", tip, self._start) is not None:
            return Standing.REPLACEABLE
        sealed = self._newest_sealed(tip)
        if sealed and sealed.commit == tip:
            same = (sealed.tree, sealed.port) == (self._trees[-1], self._port)
            return Standing.CURRENT if same else Standing.REPLACEABLE
        return Standing.CONTINUED if sealed and sealed.port == self._port else Standing.DIVERGED

    def _newest_sealed(self, tip: str) -> _Sealed | None:
        git = self._worktree.repository
        search = ("--first-parent", f"--max-count={_MOST_COMMITS_READ}", "--grep=^Rocm-Migrate: ")
        for commit in git.run("rev-list", *search, tip, f"^{self._start}", "--").split():
            head, _, message = git.run("cat-file", "commit", commit).partition("\n\n")
            tree, *parents = re.findall(r"^(?:tree|parent) (\w+)$", head, re.MULTILINE)
            trailer = _TRAILER.fullmatch(message)
            if trailer and int(trailer[2]) > _FORMAT_VERSION:
                raise MigrateError("a newer rocm-migrate made the branch. Upgrade this one.")
            if trailer and trailer[4] == self._seal(" ".join(parents), tree, trailer[1]):
                return _Sealed(commit, tree, trailer[3])
        return None

    def _seal(self, parent: str, tree: str, message: str) -> str:
        # With the base's name in it, a port that was merged into some other branch does not
        # make that branch replaceable.
        parts = (self._base, parent, tree, message)
        return _digest(*(part.encode("utf-8", "surrogateescape") for part in parts))


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
