"""A Dockerfile's stages and instructions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from rocm_migrate.engine.edits import Span
from rocm_migrate.languages.shell import commands, expand
from rocm_migrate.languages.words import Word

_DIRECTIVE = re.compile(r"(?i)#\s*(?:syntax|escape|check)\s*=.*\n")
_HEREDOC = re.compile(r"""(?<![<\w])<<-?(["']?)([A-Za-z_]\w*)\1""")


class Instruction(NamedTuple):
    keyword: str
    start: int
    arguments: Span  # here-documents included
    variables: dict[str, str]  # the defaults of the arguments and variables before it


@dataclass(eq=False)
class Stage:
    image: str  # with the defaults of its arguments put in
    word: Word
    opening: Instruction
    parent: Stage | None
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def root(self) -> Stage:
        stage = self
        while stage.parent:
            stage = stage.parent
        return stage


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

    def _instructions(self) -> Iterator[Instruction]:
        continued = rf".*{re.escape(self._escape)}[ \t]*\n(?:[ \t]*(?:#.*)?\n)*"
        pattern = re.compile(rf"^[ \t]*([A-Za-z]+)[ \t]((?:{continued})*.*)", re.MULTILINE)
        at = 0
        while found := pattern.search(self.text, at):
            at = found.end()
            for _, name in _HEREDOC.findall(found[2]):
                closing = re.compile(rf"\n\t*{name}$", re.MULTILINE).search(self.text, at)
                at = closing.end() if closing else at
            yield Instruction(found[1].upper(), found.start(), (found.start(2), at), {})

    def _read_stages(self) -> None:
        named: dict[str, Stage] = {}
        defaults: dict[str, str] = {}
        variables = defaults
        for instruction in self._instructions():
            instruction.variables.update(variables)
            words = self.words(instruction) if instruction.keyword in ("FROM", "ARG", "ENV") else []
            words = [word for word in words if not word.text.startswith("--")]
            if instruction.keyword == "FROM" and words:
                image = expand(words[0].text, defaults)
                self.stages.append(Stage(image, words[0], instruction, named.get(image.lower())))
                named.update({word.text.lower(): self.stages[-1] for word in words[2:3]})
                variables = dict(variables if self.stages[-1].parent else defaults)
                continue
            if self.stages:
                self.stages[-1].instructions.append(instruction)
            texts = [word.text for word in words]
            if instruction.keyword == "ENV" and len(texts) > 1 and "=" not in texts[0]:
                texts = [f"{texts[0]}={' '.join(texts[1:])}"]
            for name, equals, value in (text.partition("=") for text in texts):
                if equals:
                    variables[name] = expand(value, variables)
