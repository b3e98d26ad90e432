"""A repository given by its URL, cloned for as long as its report takes."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rocm_migrate.errors import MigrateError

_START = r"(?:https?|ssh|git|file)://(?:[^/]*@)?|\w[\w.-]*@\w[\w.-]*:"
_URL = re.compile(rf"(?:git\+)?((?:{_START})[^#]+)(?:#(.*))?")
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.autocrlf=false",
    "core.longpaths=true",
    "http.lowSpeedLimit=1",  # with the next, gives up on a server that has gone silent
    "http.lowSpeedTime=120",
)


class Remote(NamedTuple):
    url: str
    ref: str = ""

    @classmethod
    def parse(cls, argument: str) -> Remote | None:
        """`URL` or `URL#REF`, or None for anything else."""
        match = _URL.fullmatch(argument)
        return cls(match[1], match[2] or "") if match else None

    @property
    def shown(self) -> str:
        """The address without a user name or token."""
        return _CREDENTIALS.sub("", self.url) + (f"#{self.ref}" if self.ref else "")

    @property
    def name(self) -> str:
        address = _CREDENTIALS.sub("", self.url).rstrip("/").removesuffix(".git").rstrip("/")
        return re.split("[/:]", address)[-1]

    @contextmanager
    def checkout(self) -> Iterator[Path]:
        import tempfile

        with tempfile.TemporaryDirectory(prefix="rocm-migrate-") as scratch:
            self._clone(Path(scratch))
            yield Path(scratch)

    def _clone(self, folder: Path) -> None:
        clone = ["clone", "--quiet", "--template="]
        places = ["--", self.url, str(folder)]
        if _COMMIT.fullmatch(
            self.ref
        ):  # a server cannot be asked for a commit by its first letters
            failure = _git(*clone, "--no-checkout", *places)
            failure = failure or _git("-C", str(folder), "checkout", "--quiet", self.ref, "--")
        else:
            clone += [f"--branch={self.ref}"] if self.ref else []
            failure = _git(*clone, "--depth=1", *places)
            if "shallow" in failure:  # a plain web server has only the whole history
                failure = _git(*clone, *places)
        if failure:
            raise MigrateError(
                f"{self.shown}: cannot be cloned ({_CREDENTIALS.sub('', failure)}). Check the "
                "address, and that `git clone` reaches it without asking for a password."
            )
        if all(entry.name == ".git" for entry in folder.iterdir()):
            raise MigrateError(
                f"{self.shown}: there are no files on this branch. Name another, as URL#BRANCH."
            )


def _git(*arguments: str) -> str:
    """What went wrong, or nothing."""
    inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # from a hook, of another repository
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    try:
        result = subprocess.run(
            ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments],
            env={
                **environment,
                "GIT_TERMINAL_PROMPT": "0",
                "GIT_LFS_SKIP_SMUDGE": "1",
                "LC_ALL": "C",
            },
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError as error:
        raise MigrateError("git is needed to scan a URL. Install it, or give a folder.") from error
    if result.returncode == 0:
        return ""
    lines = result.stderr.decode("utf-8", "replace").splitlines()
    causes = [line for line in lines if line.startswith(("fatal: ", "error: ", "ssh: "))] or lines
    return causes[0].removeprefix("fatal: ").rstrip(".") if causes else "git failed"
