"""A repository given by its URL, cloned for as long as its report takes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rocm_migrate.errors import MigrateError
from rocm_migrate.system.git import Git, GitFailure, without_credentials

_START = r"(?:https?|ssh|git|file)://(?:[^/]*@)?|\w[\w.-]*@\w[\w.-]*:"
_URL = re.compile(rf"(?:git\+)?((?:{_START})[^#]+)(?:#(.*))?")
_COMMIT = re.compile(r"[0-9a-f]{7,64}")


class GitUrl(NamedTuple):
    url: str
    ref: str = ""

    @classmethod
    def parse(cls, argument: str) -> GitUrl | None:
        """`URL` or `URL#REF`, or None for anything else."""
        match = _URL.fullmatch(argument)
        return cls(match[1], match[2] or "") if match else None

    @property
    def shown(self) -> str:
        """The address without a user name or token."""
        return without_credentials(self.url) + (f"#{self.ref}" if self.ref else "")

    @property
    def name(self) -> str:
        address = without_credentials(self.url).rstrip("/").removesuffix(".git").rstrip("/")
        return re.split("[/:]", address)[-1]

    @contextmanager
    def checkout(self) -> Iterator[Path]:
        import tempfile

        with tempfile.TemporaryDirectory(prefix="rocm-migrate-") as scratch:
            folder = Path(scratch)
            try:
                self._clone(folder)
            except GitFailure as failure:
                cause = "".join(failure.output.split("fatal: ")[:2]).rstrip(". ")
                raise MigrateError(
                    f"{self.shown}: cannot be cloned ({cause}). Check the "
                    "address, and that `git clone` reaches it without asking for a password."
                ) from None
            if all(entry.name == ".git" for entry in folder.iterdir()):
                raise MigrateError(
                    f"{self.shown}: there are no files on this branch. Name another, as URL#BRANCH."
                )
            yield folder

    def _clone(self, folder: Path) -> None:
        git = Git(folder).using(("core.autocrlf", "false"), GIT_LFS_SKIP_SMUDGE="1")
        clone = ["clone", "--quiet", "--template="]
        source_and_folder = ["--", self.url, "."]
        # A server cannot be asked for a commit by an abbreviated hash.
        if _COMMIT.fullmatch(self.ref):
            git.run(*clone, "--no-checkout", *source_and_folder)
            git.run("checkout", "--quiet", self.ref, "--")
            return
        clone += [f"--branch={self.ref}"] if self.ref else []
        try:
            git.run(*clone, "--depth=1", *source_and_folder)
        except GitFailure as failure:
            if "shallow" not in failure.output:  # a plain web server has only the whole history
                raise
            git.run(*clone, *source_and_folder)
