"""Runs git without hooks, automatic maintenance or prompts."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocm_migrate.errors import MigrateError
from rocm_migrate.system.process import Outcome, run
from rocm_migrate.system.wording import shortened, visible

Setting = tuple[str, str]

_CREDENTIALS = re.compile(r"(?<=://)[^/\n]*@")
# A hook inherits these, and they are relative to a folder that may not be ours.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_QUESTION_SECONDS = 120
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "LANGUAGE": "en"}
_SETTINGS = (
    ("core.hooksPath", os.devnull),
    ("core.fsmonitor", "false"),  # a repository could use it to run its own program
    ("core.longpaths", "true"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("fetch.writeCommitGraph", "false"),
    ("i18n.commitEncoding", "UTF-8"),
    ("log.showSignature", "false"),
    ("http.lowSpeedLimit", "1"),  # these two give up on a server that stops sending
    ("http.lowSpeedTime", "120"),
)


def without_credentials(text: str) -> str:
    """The text without the user names and passwords in its URLs."""
    return _CREDENTIALS.sub("", text)


class GitFailure(MigrateError):
    def __init__(self, command: str, output: str) -> None:
        lines = (" ".join(line.split()) for line in without_credentials(output).splitlines())
        noise = ("hint:", "To ", "Done", "error: failed to push")
        useful = (
            line for line in lines if line.removeprefix("remote:") and not line.startswith(noise)
        )
        self.output = visible(" ".join(useful))
        super().__init__(f"`git {command}` failed: {shortened(self.output, 600)}")


@dataclass(frozen=True)
class Git:
    folder: Path
    settings: Sequence[Setting] = ()
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)

    def using(self, *settings: Setting, **variables: str) -> "Git":
        return replace(
            self, settings=(*self.settings, *settings), variables={**self.variables, **variables}
        )

    def using_secret(self, settings: Sequence[Setting]) -> "Git":
        """For settings that may contain a password, since other users can read a command line."""
        count = os.environ.get("GIT_CONFIG_COUNT", "")
        first = int(count) if count.isdecimal() else 0
        variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
        for number, (key, value) in enumerate(settings, first):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return self.using(**variables)

    def attempt(self, *arguments: str, feed: bytes = b"", timeout: float | None = None) -> Outcome:
        settings = (
            word for pair in (*_SETTINGS, *self.settings) for word in ("-c", "=".join(pair))
        )
        own = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        return run(
            ["git", "--no-optional-locks", *settings, *arguments],
            timeout,
            stdin=feed,
            cwd=self.folder,
            env={**own, **_QUIET, **self.variables},
            whole=True,
            terminal=True,
        )

    def run(self, *arguments: str, feed: bytes = b"", timeout: float | None = None) -> str:
        """The output without its last line end. Raises GitFailure."""
        outcome = self.attempt(*arguments, feed=feed, timeout=timeout)
        if outcome.timed_out_after:
            raise GitFailure(arguments[0], "there was no answer in time")
        if outcome.status is None:
            raise MigrateError("this needs git. Install it, and put it on PATH.")
        if not outcome.succeeded:
            raise GitFailure(arguments[0], outcome.output)
        return outcome.data.decode("utf-8", "surrogateescape").removesuffix("\n")

    def answer(self, *arguments: str) -> str | None:
        """The output, or None if git fails, which is how some commands answer "no"."""
        try:
            return self.run(*arguments)
        except GitFailure:
            return None


def repository_root(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def ask(folder: Path, *arguments: str, given: bytes = b"") -> list[str] | None:
    """The NUL-separated answer to a read-only question, or None if git is missing or refuses."""
    question = ("--literal-pathspecs", *arguments)
    outcome = Git(folder).attempt(*question, feed=given, timeout=_QUESTION_SECONDS)
    if not outcome.succeeded:
        return None
    return [os.fsdecode(item) for item in outcome.data.split(b"\0") if item]


def ignored(root: Path, paths: Sequence[str]) -> list[str]:
    """Those of these new files that `git add` would ignore."""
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
