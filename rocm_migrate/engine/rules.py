"""A rule: a pure function from a source model to findings, and the files that it runs on."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar, overload

from rocm_migrate.engine.findings import Concern, Finding
from rocm_migrate.engine.project import Project
from rocm_migrate.engine.source import Source
from rocm_migrate.errors import MigrateError, UnreadableSource
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.search import WordSearch

Model = TypeVar("Model", bound=Source)
Words = str | Sequence[str]

EXAMPLE = re.compile(r"^```diff\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EXAMPLE_LEGEND = "In an example, `!` marks a line that is reported, and `-` and `+` show the fix."
_CONCERN_OF_GROUP = {
    "tensorrt": Concern.TENSORRT,
    "kernel": Concern.KERNELS,
    "build": Concern.BUILD,
    "project": Concern.DEPENDENCIES,
}


def _as_tuple(words: Words) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words)


@dataclass(frozen=True)
class Trigger:
    """A quick test of a file's bytes: one of `words`, on a line where `narrow` matches."""

    words: tuple[bytes, ...]
    narrow: str | None = None

    @classmethod
    def of(cls, words: Words, narrow: str | None = None) -> Trigger:
        return cls(tuple(word.encode() for word in _as_tuple(words)), narrow)

    @cached_property
    def _pattern(self) -> re.Pattern[bytes] | None:
        return re.compile(self.narrow.encode()) if self.narrow else None

    def hits(self, code: bytes, words: Iterable[bytes] | None = None) -> Iterator[int]:
        """The offset of each word's first match in a line. `words` limits the words searched."""
        for word in _search_for(self.words).found_in(code) if words is None else words:
            for at, end, line in _lines_with(code, word):
                if b"\r" in line.rstrip():  # a lone CR ends a line too
                    yield from (at + found.start() for found in _each(word, code[at:end]))
                elif not self._pattern or self._pattern.search(line):
                    yield at


@lru_cache(maxsize=16)  # many rules look for the same word in one file
def _lines_with(code: bytes, word: bytes) -> list[tuple[int, int, bytes]]:
    """For each line that contains a word: the word's first offset, the line's end, and the line."""
    ending, lines = b"\n" if b"\n" in code else b"\r", []
    at = code.find(word)
    while at >= 0:
        end = code.find(ending, at)
        end = len(code) if end < 0 else end
        lines.append((at, end, code[code.rfind(ending, 0, at) + 1 : end]))
        at = code.find(word, end)
    return lines


_search_for = lru_cache(maxsize=256)(WordSearch)  # a rule may make an equal trigger for each file


def _each(word: bytes, text: bytes) -> Iterator[re.Match[bytes]]:
    return re.finditer(re.escape(word), text)


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    module: str
    files: tuple[str, ...]
    trigger: Trigger
    model: type[Source]
    check: Callable[[Any], Iterable[Finding]]
    own_concern: Concern | None = None
    sees_generated: bool = False
    prepared: tuple[Callable[[Project], object], ...] = ()
    """Facts that run a program. The engine computes each once, before rules and workers start."""

    @property
    def group(self) -> str:
        """The name of the package that contains the rule's file."""
        return self.module.rsplit(".", 2)[-2] if "." in self.module else self.module

    @property
    def concern(self) -> Concern:
        return self.own_concern or _CONCERN_OF_GROUP.get(self.group, Concern.DEVICES)

    @property
    def doc(self) -> str:
        """The docstring of the rule's file, which is its page in the manual."""
        return (sys.modules[self.module].__doc__ or self.name).strip()

    @property
    def examples(self) -> list[str]:
        return EXAMPLE.findall(self.doc)

    @property
    def summary(self) -> str:
        return " ".join(self.doc.partition("\n\n")[0].split())


class blaming:
    """A `with` block that turns a crash of a rule into the reason why a file was not analysed."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if not isinstance(error, Exception) or isinstance(error, MigrateError | UnreadableSource):
            return
        if isinstance(error, RecursionError | MemoryError):
            raise UnreadableSource("nested too deeply to analyse; port it by hand") from error
        name = self._rule.name
        raise UnreadableSource(
            f"the rule {name} crashed ({type(error).__name__}: {error}); please report "
            f"this, and pass --ignore {name} meanwhile"
        ) from error


def name_of(function: Callable[..., object]) -> str:
    return function.__name__.replace("_", "-")


@overload
def file_rule(
    files: Words,
    *,
    trigger: Words = (),
    narrow: str | None = None,
    concern: Concern | None = None,
    sees_generated: bool = False,
) -> Callable[[Callable[[Source], Iterable[Finding]]], Rule]: ...


@overload
def file_rule(
    files: Words,
    *,
    model: type[Model],
    trigger: Words = (),
    narrow: str | None = None,
    concern: Concern | None = None,
    sees_generated: bool = False,
) -> Callable[[Callable[[Model], Iterable[Finding]]], Rule]: ...


def file_rule(
    files: Words,
    *,
    model: type[Source] = Source,
    trigger: Words = (),
    narrow: str | None = None,
    concern: Concern | None = None,
    sees_generated: bool = False,
) -> Callable[[Callable[[Any], Iterable[Finding]]], Rule]:
    """Make a rule that is called for each file that matches `files` and contains `trigger`."""

    def declare(check: Callable[[Any], Iterable[Finding]]) -> Rule:
        return Rule(
            name=name_of(check),
            module=check.__module__,
            files=_as_tuple(files),
            trigger=Trigger.of(trigger, narrow),
            model=model,
            check=check,
            own_concern=concern,
            sees_generated=sees_generated,
        )

    return declare
