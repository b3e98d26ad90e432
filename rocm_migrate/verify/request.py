"""What the user asks `verify` to do."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    architectures: Sequence[str]
    limit: float  # in seconds, for one compilation, build step or command
    compile_flags: Sequence[str] = ()
    build: bool = False
    build_options: Sequence[str] = ()
    command: str | None = None
    expected: Sequence[str] = ()  # a line of the command's output must match each pattern
    emulate: bool = False
    no_cache: bool = False
    withheld: Sequence[str] = ()  # environment variables that the project must not see
