"""CMake's syntax, with each command's location in the file."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rocm_migrate.engine.edits import Span
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.build_file import Branch, BuildFile
from rocm_migrate.languages.words import Word
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.text import byte_chars, text_start

CMAKE_FILES = ("CMakeLists.txt", "*.cmake")
_TOKEN = r"""(?sx)
    (?P<gap> \s+ | \#\[(?P<c>=*)\[.*?\](?P=c)\] | \#[^\n]* )
  | [()]
  | \[(?P<b>=*)\[.*?\](?P=b)\]
  | "[^"\\]*(?:\\.[^"\\]*)*"
  | (?:\$\(\w*\)|[^\s()\#"\\]|\\.)
    (?:\$\(\w*\)|[^\s()\#"\\$]+|\$|\\.|"[^"\\\n]*(?:\\.[^"\\\n]*)*")*
"""
_OPENERS = ("if", "foreach", "while", "function", "macro", "block")


class Command(NamedTuple):
    name: str  # in lower case
    arguments: Sequence[Word]  # as written, with any quotes
    start: int
    end: int
    branch: Branch | None = None  # the innermost block that contains it
    depth: int = 0  # of blocks; an `if` and its `endif` lie outside their own

    @property
    def span(self) -> Span:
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
    """Its `commands`, in the order written. Nothing is evaluated."""

    @classmethod
    def check_rewrite(cls, before: bytes, after: bytes) -> None:
        parse(byte_chars(after), text_start(after))

    @cached_property
    def commands(self) -> list[Command]:
        return parse(self.chars, self.start)

    def following(self, command: Command) -> Iterator[Command]:
        first = bisect_right(self.commands, command.start, key=lambda other: other.start)
        return (self.commands[at] for at in range(first, len(self.commands)))

    def block_of(self, opening: Command) -> list[Command]:
        """The commands after an `if` or `elseif`, up to and with the `endif`."""
        block = []
        for command in self.following(opening):
            block.append(command)
            if command.depth <= opening.depth and command.name.startswith("end"):
                break
        return block

    def end_of(self, command: Command) -> int:
        """The offset after the command, and after a comment that ends its line."""
        rest = re.compile(r"[ \t]*(?:#(?!\[=*\[)[^\r\n]*)?").match(self.chars, command.end)
        return rest.end() if rest else command.end

    @cached_property
    def step(self) -> str:
        """One level of indentation, as this file has it."""
        inner = (self.indent_at(command.start) for command in self.commands if command.depth == 1)
        return next(filter(None, inner), "  ")


def parse(text: str, start: int) -> list[Command]:
    """Raises UnreadableSource."""
    commands = []
    blocks: list[tuple[str, Branch]] = []
    for command in _commands(text, start):
        name, previous = command.name, None
        is_closing = name.startswith("end") and name[3:] in _OPENERS
        if is_closing or name in ("else", "elseif"):
            if not blocks or blocks[-1][0] != (name[3:] if is_closing else "if"):
                raise _invalid(text, command.start, f"{name}() belongs to no block")
            previous = blocks.pop()[1]
        outer = blocks[-1][1] if blocks else None
        commands.append(command._replace(branch=outer, depth=len(blocks)))
        if name in ("else", "elseif", *_OPENERS):
            test = command.text if name in ("if", "elseif") else ""
            blocks.append(
                ("if" if previous else name, Branch(command.start, test, previous, outer))
            )
    if blocks:
        raise _invalid(text, len(text), f"end{blocks[-1][0]}() is missing")
    return commands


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
    return UnreadableSource(f"is not valid CMake: {why} on line {line}; correct it, and run again")
