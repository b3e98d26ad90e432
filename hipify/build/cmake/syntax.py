"""CMake's syntax, with each command's place in the file."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from rocm_migrate.api import UnreadableSource
from rocm_migrate.hipify.build.text import BuildFile, Side, Word, side_of

CMAKE_FILES = ("CMakeLists.txt", "*.cmake")
_TOKEN = r"""(?sx)
    (?P<gap> \s+ | \#\[(?P<c>=*)\[.*?\](?P=c)\] | \#[^\n]* )
  | [()]
  | \[(?P<b>=*)\[.*?\](?P=b)\]
  | "(?:[^"\\]|\\.)*"
  | (?:\$\(\w*\)|[^\s()\#"\\]|\\.) (?:\$\(\w*\)|[^\s()\#"\\]|\\.|"(?:[^"\\\n]|\\.)*")*
"""
_OPENERS = ("if", "foreach", "while", "function", "macro", "block")


class Command(NamedTuple):
    name: str  # in lower case
    arguments: Sequence[Word]  # as written, with any quotes
    start: int
    end: int
    side: Side = Side.BOTH
    depth: int = 0  # of blocks; an `if` and its `endif` lie outside their own

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    @property
    def values(self) -> list[str]:
        return [unquoted(argument.text) for argument in self.arguments]

    @property
    def first(self) -> str:
        return unquoted(self.arguments[0].text) if self.arguments else ""

    @property
    def text(self) -> str:
        return " ".join(argument.text for argument in self.arguments)


def unquoted(argument: str) -> str:
    return argument[1:-1] if argument.startswith('"') else argument


class CMakeFile(BuildFile):
    @classmethod
    def check_rewrite(cls, before: bytes, after: bytes) -> None:
        parse(after.decode("utf-8-sig", "replace"), 0)

    @cached_property
    def commands(self) -> list[Command]:
        return parse(self.chars, self.start)

    @cached_property
    def shared(self) -> list[Command]:
        return [command for command in self.commands if command.side.is_shared]

    def following(self, command: Command) -> list[Command]:
        return [other for other in self.commands if other.start > command.start]

    def block_of(self, opening: Command) -> list[Command]:
        """The commands after an `if` or `elseif`, up to and with the `endif`."""
        block = []
        for command in self.following(opening):
            block.append(command)
            if command.depth <= opening.depth and command.name.startswith("end"):
                break
        return block

    def indent_of(self, command: Command) -> str:
        line = self.chars[self.line_span(self.line_at(command.start))[0] : command.start]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def end_of(self, command: Command) -> int:
        """After the command, and after a comment that ends its line."""
        rest = re.compile(r"[ \t]*(?:#(?!\[=*\[)[^\r\n]*)?").match(self.chars, command.end)
        return rest.end() if rest else command.end

    @cached_property
    def step(self) -> str:
        """One level of indentation, as this file has it."""
        inner = (self.indent_of(command) for command in self.commands if command.depth == 1)
        return next(filter(None, inner), "  ")


def parse(text: str, start: int) -> list[Command]:
    """Raises UnreadableSource."""
    commands = []
    blocks: list[tuple[str, list[Side]]] = []
    for command in _commands(text, start):
        name = command.name
        is_closing = name.startswith("end") and name[3:] in _OPENERS
        if is_closing or name in ("else", "elseif"):
            if not blocks or blocks[-1][0] != (name[3:] if is_closing else "if"):
                raise _invalid(text, command.start, f"{name}() belongs to no block")
            kind, tests = blocks.pop()
        side = side_of(tests for _, tests in blocks)
        commands.append(command._replace(side=side, depth=len(blocks)))
        if name in ("else", "elseif"):
            test = _where_true(command.text) if name == "elseif" else Side.BOTH
            blocks.append((kind, [*tests, test]))
        elif name in _OPENERS:
            blocks.append((name, [_where_true(command.text) if name == "if" else Side.BOTH]))
    if blocks:
        raise _invalid(text, len(text), f"end{blocks[-1][0]}() is missing")
    return commands


def _where_true(test: str) -> Side:
    if re.fullmatch(r"(?:NOT )?USE_HIP", test):
        return Side.NVIDIA if test.startswith("NOT") else Side.HIP
    if re.fullmatch(r"(?:NOT )?(?:WIN32|MSVC|APPLE)", test):
        return Side.LINUX if test.startswith("NOT") else Side.OTHER_SYSTEM
    return Side.LINUX if test == "UNIX" else Side.BOTH


def _commands(text: str, start: int) -> Iterator[Command]:
    tokens = _tokens(text, start)
    for name in tokens:
        opening = next(tokens, None)
        if not re.fullmatch(r"[A-Za-z_]\w*", name.text) or not opening or opening.text != "(":
            raise _invalid(text, name.start, "a command is expected")
        arguments: list[Word] = []
        depth = 1
        for token in tokens:
            depth += (token.text == "(") - (token.text == ")")
            if not depth:
                yield Command(name.text.lower(), tuple(arguments), name.start, token.end)
                break
            arguments.append(token)
        else:
            raise _invalid(text, name.start, "a parenthesis is never closed")


def _tokens(text: str, at: int) -> Iterator[Word]:
    pattern = re.compile(_TOKEN, re.ASCII)
    while at < len(text):
        token = pattern.match(text, at)
        if not token:
            raise _invalid(text, at, "a quote is never closed")
        if token["gap"] is None:
            yield Word(token[0], at, token.end())
        at = token.end()


def _invalid(text: str, at: int, why: str) -> UnreadableSource:
    line = text.count("\n", 0, at) + 1
    return UnreadableSource(f"is not valid CMake: {why} on line {line}; mend it, and run again")
