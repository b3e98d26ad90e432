"""Finds the token for one forge."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rocm_migrate.errors import MigrateError
from rocm_migrate.system.process import run


@dataclass(frozen=True)
class Token:
    source: str
    secret: str = field(repr=False)

    def hidden_in(self, text: str) -> str:
        return text.replace(self.secret, "***")


def find_token(variables: Sequence[str], gh_host: str | None = None) -> Token | None:
    """From the first of `variables` that is set, else from GitHub's command line."""
    for source, text in _candidates(variables, gh_host):
        secret = text.strip()
        if not secret:
            continue
        if not all("!" <= letter <= "~" for letter in secret):
            raise MigrateError(
                f"the token from {source} contains a space, a line break or another invalid "
                "character. Copy it again."
            )
        return Token(source, secret)
    return None


def _candidates(variables: Sequence[str], gh_host: str | None) -> Iterator[tuple[str, str]]:
    for name in variables:
        yield name, os.environ.get(name, "")
    if gh_host is None:
        return
    answer = run(["gh", "auth", "token", f"--hostname={gh_host}"], 60)
    if answer.succeeded:
        yield "`gh auth token`", answer.stdout
