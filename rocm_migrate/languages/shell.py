"""Just enough of a shell's grammar to find commands and their words, in any kind of file."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from rocm_migrate.engine.edits import Edit, Span
from rocm_migrate.languages.words import Word

# A quote ends with its line unless that is continued, so that prose cannot swallow a file.
_TOKEN = re.compile(
    r"""
      (?P<gap> [ \t]+ | [\\`^][ \t]*\n(?:[ \t]*(?:\#.*)?\n)* | \#.* )
    | (?P<word> (?: "(?:[^"\\\n]|\\[\s\S])*" | '(?:[^'\\\n]|\\[\s\S])*' | \$\{\{.*?\}\}
                  | \$\([^()\n]*\) | [<>]& | \\(?![ \t]*\n). | [^\s;&|()\\] )+ )
    | [\s\S]
    """,
    re.VERBOSE,
)
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^{}]*))?\})")
_REDIRECTION = re.compile(r"\d?[<>]")
_PRINTERS = {"echo", "printf", "rem", "::", "write-host"}


Command = Sequence[Word]


def commands(text: str, span: Span | None = None) -> Iterator[Command]:
    """Each simple command, up to its first redirection. Those that only print are left out."""
    words: list[Word] = []
    redirected = False
    for token in (*_TOKEN.finditer(text, *(span or (0, len(text)))), None):
        if token and token["word"]:
            redirected |= bool(words and _REDIRECTION.match(token[0]))
            if not redirected:
                unquoted = _QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or "", token[0])
                words.append(Word(unquoted, *token.span()))
        elif not (token and token["gap"]):
            if words and words[0].text.lstrip("@").lower() not in _PRINTERS:
                yield words
            words, redirected = [], False


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Put in the variables that are known, and leave the others."""

    def value(found: re.Match[str]) -> str:
        known = variables.get(found[1] or found[2])
        return next(each for each in (known, found[3], found[0]) if each is not None)

    return _VARIABLE.sub(value, text)[: len(text) + 4096]  # variables may double each other


def program(word: Word) -> str:
    """`pip` for `/usr/bin/pip`, a notebook's `!pip` and Windows' `pip.exe`."""
    return re.split(r"[/\\]", word.text.lstrip("!%@"))[-1].lower().removesuffix(".exe")


def removal(command: Command, first: int, last: int | None = None) -> Edit:
    """Takes out some words, with the gap before them."""
    return Edit(command[first - 1].end, command[first if last is None else last].end, b"")


def quoted(word: str) -> str:
    if re.fullmatch(r"[\w@%+=:,./-]+", word):
        return word
    return '"' + word.replace('"', "'") + '"'
