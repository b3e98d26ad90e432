"""A Dockerfile's stages and instructions."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from rocm_migrate.engine.edits import Span
from rocm_migrate.languages.shell import commands, expand
from rocm_migrate.languages.words import Word
from rocm_migrate.system.caching import cached_property

_DIRECTIVE = re.compile(r"(?i)#\s*(?:syntax|escape|check)\s*=.*\n")
_HEREDOC = re.compile(r"""(?<![<\w])<<-?(["']?)([A-Za-z_]\w*)\1""")


@dataclass(frozen=True)
class _Variables(Mapping[str, str]):
    """The variables at one instruction. All instructions share one history, to save memory."""

    history: dict[str, list[tuple[int, str]]]
    at: int
    defaults: Mapping[str, str]

    def __getitem__(self, name: str) -> str:
        settings = self.history.get(name, [])
        earlier = bisect_left(settings, self.at, key=lambda setting: setting[0])
        return settings[earlier - 1][1] if earlier else self.defaults[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name in {**self.defaults, **self.history} if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Instruction(NamedTuple):
    keyword: str
    start: int
    arguments: Span  # here-documents included
    variables: Mapping[str, str]  # the defaults of the arguments and variables before it


@dataclass(eq=False)
class Stage:
    image: str  # with the defaults of its arguments put in
    word: Word
    opening: Instruction
    parent: Stage | None
    instructions: list[Instruction] = field(default_factory=list)
    root: Stage = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.root = self.parent.root if self.parent else self


class Dockerfile:
    def __init__(self, text: str) -> None:
        self.text = text
        self.directives = 0  # lines that have to stay first
        at = 0
        while directive := _DIRECTIVE.match(text, at):
            self.directives, at = self.directives + 1, directive.end()
        self._escape = "`" if re.search(r"(?i)escape\s*=\s*`", text[:at]) else "\\"
        self.stages: list[Stage] = []
        self._read_stages()

    def words(self, instruction: Instruction) -> list[Word]:
        return [word for command in commands(self.text, instruction.arguments) for word in command]

    def texts(self, instruction: Instruction) -> list[str]:
        """Its words, with variables filled in and without the marks of the JSON form."""
        return [expand(w.text, instruction.variables).strip("[],") for w in self.words(instruction)]

    def copied_by(self, instruction: Instruction) -> list[str]:
        """The sources and the destination of a `COPY` or `ADD` from the build's context."""
        texts = self.texts(instruction) if instruction.keyword in ("COPY", "ADD") else []
        if any(text.startswith("--from=") for text in texts):
            return []
        return [text for text in texts if text and not text.startswith("--")]

    @cached_property
    def families(self) -> dict[Stage, list[Stage]]:
        """For each stage that starts from an image: itself, and the stages built on it."""
        families: dict[Stage, list[Stage]] = {}
        for stage in self.stages:
            families.setdefault(stage.root, []).append(stage)
        return families

    @cached_property
    def _lone_words(self) -> dict[str, list[int]]:
        """Where the lines end that could close a here-document."""
        ends: dict[str, list[int]] = {}
        for line in re.finditer(r"(?m)^\t*(\w+)$", self.text):
            ends.setdefault(line[1], []).append(line.end())
        return ends

    def _instructions(self) -> Iterator[Instruction]:
        continued = rf".*{re.escape(self._escape)}[ \t]*\n(?:[ \t]*(?:#.*)?\n)*"
        pattern = re.compile(rf"^[ \t]*([A-Za-z]+)[ \t]((?:{continued})*.*)", re.MULTILINE)
        at = 0
        while found := pattern.search(self.text, at):
            at = found.end()
            for _, name in _HEREDOC.findall(found[2]):
                ends = self._lone_words.get(name, [])
                at = ends[index] if (index := bisect_left(ends, at + 1)) < len(ends) else at
            yield Instruction(found[1].upper(), found.start(), (found.start(2), at), {})

    def _read_stages(self) -> None:
        named: dict[str, Stage] = {}
        defaults: dict[str, str] = {}
        history: dict[str, list[tuple[int, str]]] = {}
        for bare in self._instructions():
            instruction = bare._replace(variables=_Variables(history, bare.start, defaults))
            words = self.words(instruction) if instruction.keyword in ("FROM", "ARG", "ENV") else []
            words = [word for word in words if not word.text.startswith("--")]
            if instruction.keyword == "FROM" and words:
                image = expand(words[0].text, defaults)
                self.stages.append(Stage(image, words[0], instruction, named.get(image.lower())))
                named.update({word.text.lower(): self.stages[-1] for word in words[2:3]})
                history = history if self.stages[-1].parent else {}
                continue
            if self.stages:
                self.stages[-1].instructions.append(instruction)
            texts = [word.text for word in words]
            if instruction.keyword == "ENV" and len(texts) > 1 and "=" not in texts[0]:
                texts = [f"{texts[0]}={' '.join(texts[1:])}"]
            for name, equals, value in (text.partition("=") for text in texts):
                known = expand(value, _Variables(history, bare.start + 1, defaults))
                if equals and self.stages:
                    history.setdefault(name, []).append((bare.start, known))
                elif equals:
                    defaults[name] = known
