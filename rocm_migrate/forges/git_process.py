"""Runs git with no hooks, no housekeeping and no questions."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocm_migrate.engine.git import environment
from rocm_migrate.errors import MigrateError
from rocm_migrate.forges.address import without_credentials
from rocm_migrate.reports.plain_text import shortened, visible

Setting = tuple[str, str]

_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "LANGUAGE": "en"}
_SETTINGS = (
    ("core.hooksPath", os.devnull),
    ("core.fsmonitor", "false"),
    ("core.longpaths", "true"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("fetch.writeCommitGraph", "false"),
    ("i18n.commitEncoding", "UTF-8"),
    ("log.showSignature", "false"),
    ("http.lowSpeedLimit", "1"),  # with the next, gives up on a server that has gone silent
    ("http.lowSpeedTime", "120"),
)


class GitFailure(MigrateError):
    def __init__(self, command: str, output: str) -> None:
        lines = (" ".join(line.split()) for line in without_credentials(output).splitlines())
        noise = ("hint:", "To ", "Done", "error: failed to push")
        told = (
            line for line in lines if line.removeprefix("remote:") and not line.startswith(noise)
        )
        self.output = visible(" ".join(told))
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
        """For settings that may hold a password, since other users can read a command line."""
        count = os.environ.get("GIT_CONFIG_COUNT", "")
        first = int(count) if count.isdecimal() else 0
        variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
        for number, (key, value) in enumerate(settings, first):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return self.using(**variables)

    def run(self, *arguments: str, feed: bytes = b"", timeout: float | None = None) -> str:
        """The output without its last line end. Raises GitFailure."""
        settings = (
            word for pair in (*_SETTINGS, *self.settings) for word in ("-c", "=".join(pair))
        )
        try:
            result = subprocess.run(
                ["git", "--no-optional-locks", *settings, *arguments],
                cwd=self.folder,
                env={**environment(), **_QUIET, **self.variables},
                input=feed,
                capture_output=True,
                timeout=timeout,
            )
        except FileNotFoundError as error:
            raise MigrateError("this needs git. Install it, and put it on PATH.") from error
        except subprocess.TimeoutExpired:
            raise GitFailure(arguments[0], "there was no answer in time") from None
        if result.returncode:
            output = result.stdout + result.stderr
            raise GitFailure(arguments[0], output.decode("utf-8", "replace"))
        return result.stdout.decode("utf-8", "surrogateescape").removesuffix("\n")

    def answer(self, *arguments: str) -> str | None:
        """For a question that git answers with "no" by failing."""
        try:
            return self.run(*arguments)
        except GitFailure:
            return None
