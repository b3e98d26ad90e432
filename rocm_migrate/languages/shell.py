"""Just enough of a shell's grammar to find commands and their words, in any kind of file.

It also reads batch files, PowerShell and commands inside YAML, which tree-sitter-bash cannot, and
takes linear time, which that parser does not on a long line of a here-document.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from rocm_migrate.engine.edits import Edit, Span
from rocm_migrate.languages.words import Word

# A quote ends with its line unless that is continued, so that prose cannot swallow a file.
# The regex engine keeps a record for each repeat of a group, so a long word comes in pieces.
_TOKEN = re.compile(
    r"""
      (?P<gap> [ \t]+ | [\\`^][ \t]*\n(?:[ \t]*(?:\#.*)?\n)* | \#.* )
    | (?P<word> (?: "[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*" | '[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'
                  | \$\{\{.{0,500}?\}\} | \$\([^()\n]*\) | [<>]& | \\(?![ \t]*\n).
                  | [^\s;&|()\\"'$<>]+ | ["'$<>] ){1,1000} )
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
    spans: list[Span] = []
    redirected = False
    for token in chain(_TOKEN.finditer(text, *(span or (0, len(text)))), [None]):
        if token and token.lastgroup == "word":
            if spans and spans[-1][1] == token.start():
                spans[-1] = spans[-1][0], token.end()
                continue
            redirected |= bool(spans and _REDIRECTION.match(text, token.start()))
            spans += () if redirected else [token.span()]
        elif not (token and token.lastgroup == "gap"):
            words = [Word(_unquoted(text[start:end]), start, end) for start, end in spans]
            if words and words[0].text.lstrip("@").lower() not in _PRINTERS:
                yield words
            spans, redirected = [], False


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or "", word)


def expand(text: str, variables: Mapping[str, str], *, paths: bool = True) -> str:
    """Put in the variables that are known, and leave the others. `paths=False` keeps paths too."""

    def value(found: re.Match[str]) -> str:
        known = variables.get(found[1] or found[2])
        known = known if paths or "/" not in (known or "") else None
        return next(each for each in (known, found[3], found[0]) if each is not None)

    return _VARIABLE.sub(value, text)[: len(text) + 4096]  # variables may double each other


def program(word: Word) -> str:
    """`pip` for `/usr/bin/pip`, a notebook's `!pip` and Windows' `pip.exe`."""
    return re.split(r"[/\\]", word.text.lstrip("!%@"))[-1].lower().removesuffix(".exe")


def removal(command: Command, first: int, last: int | None = None) -> Edit:
    """Removes some words, with the gap before them."""
    return Edit(command[first - 1].end, command[first if last is None else last].end, b"")


def quoted(word: str) -> str:
    if re.fullmatch(r"[\w@%+=:,./-]+", word):
        return word
    return '"' + word.replace('"', "'") + '"'
