"""The port of a remote's branch, made in a temporary worktree and ready to be pushed."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from rocm_migrate.engine.analysis import Analysis
from rocm_migrate.engine.port import Port
from rocm_migrate.errors import MigrateError
from rocm_migrate.review.branch import Commits
from rocm_migrate.review.remote import Remote
from rocm_migrate.review.series import Step, build_series
from rocm_migrate.review.worktree import Worktree
from rocm_migrate.settings import Settings, load_settings
from rocm_migrate.system.git import Git


@dataclass(frozen=True)
class Base:
    name: str
    commit: str

    @classmethod
    def fetched(
        cls, git: Git, remote: Remote, name: str | None, timeout: float | None = None
    ) -> "Base":
        name = name or remote.default_branch(timeout) or _checked_out(git)
        commit = remote.fetch(name, timeout)
        if commit is None:
            raise MigrateError(f"{remote.name} has no branch {name}. Push it, or correct --base.")
        return cls(name, commit)

    @classmethod
    def last_seen(cls, git: Git, remote: Remote | None, name: str | None) -> "Base":
        """From what the checkout knows, for a dry run with no network or no remote."""
        folders = [f"refs/remotes/{remote.name}/"] if remote else []
        if folders and not name:
            name = (git.answer("symbolic-ref", f"{folders[0]}HEAD") or "").removeprefix(folders[0])
        name = name or _checked_out(git)
        for folder in (*folders, "refs/heads/"):
            if commit := git.answer("rev-parse", "--verify", "--quiet", folder + name):
                return cls(name, commit)
        raise MigrateError(f"there is no commit on a branch {name}. Make one, or correct --base.")


def _checked_out(git: Git) -> str:
    ref = git.answer("symbolic-ref", "HEAD")
    if ref is None:
        raise MigrateError("cannot tell which branch to port, as none is checked out. Give --base.")
    return ref.removeprefix("refs/heads/")


@dataclass(frozen=True)
class Proposal:
    base: Base
    path: str  # the part of the repository that is ported
    port: Port
    steps: list[Step]
    commits: Commits
    verified: Sequence[str] = ()  # what was compiled and run, as items of a Markdown list

    @classmethod
    def make(
        cls, worktree: Worktree, base: Base, path: str, analyse: Callable[[Path], Analysis]
    ) -> "Proposal":
        worktree.check_out(base.commit)
        target = worktree.folder / path
        if not target.exists() or target.resolve() != target:
            raise MigrateError(
                f"{path} is not in the branch {base.name} on the remote, which is what `pr` ports. "
                "Push it first, or give --base."
            )
        port = Port.of(analyse(target))
        steps = build_series(port)
        return cls(base, path, port, steps, Commits(worktree, base.name, base.commit, steps))

    @property
    def usual_branch(self) -> str:
        """One for each base and folder, so that their pull requests do not replace each other."""
        return "-".join([f"rocm-migrate/{self.base.name}", *re.findall(r"\w+", self.path)])


def check_branch_name(git: Git, flag: str, name: str | None) -> None:
    if name and (name[0] == "-" or git.answer("check-ref-format", f"refs/heads/{name}") is None):
        raise MigrateError(f"{flag} {name!r} is not a name that git allows for a branch.")


def with_own_settings(flags: Mapping[str, Any], folder: Path, root: Path) -> dict[str, Any]:
    """The checkout's settings count as flags, so that one not yet pushed still counts."""
    own, usual = load_settings(folder, root, flags), Settings()
    names = (field.name for field in fields(Settings) if field.name != "file")
    chosen = {name: getattr(own, name) for name in names}
    return {**flags, **{k: value for k, value in chosen.items() if value != getattr(usual, k)}}
