"""The tokens of one file: names, calls and directives, apart from comments and literals."""

import re
import string
import sys
from collections.abc import Collection, Iterator
from functools import lru_cache, partial
from typing import NamedTuple
from weakref import WeakValueDictionary

from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.text import text_start, words_in

_NOT_CODE = re.compile(
    r"""
      //(?:[^\\\r\n]+|\\\r?\n|\\)*
    | /\*[^*]*(?:\*+[^*/][^*]*)*(?:\*+/?)?
    | "(?<=R")([^\s()\\"]{0,16})\(.*?(?:\)\1"|\Z)
    | "[^"\\\n]*(?:\\(?:\r\n|.)[^"\\\n]*)*"
    | '(?:(?<![0-9a-fA-F]')|(?<=u8')|(?<=case'))(?:[^'\\\n]|\\.){1,10}'  # not 1'000'000
    | \\[ \t]*\r?\n
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_DIRECTIVE = re.compile(r"#[ \t]*(\w*)[ \t]*([^\r\n]*)\r?\n?", re.ASCII)
_MAY_START_A_DIRECTIVE = re.compile(rb"(?:#|\*/|\\\s*)[ \t]*\Z|[ \t]{80}")
_HEADER_NAME = re.compile(rb'<([^>\r\n]+)>|"([^"\r\n]+)"')
_MACRO = re.compile(r"(\w+)(?:\(([^)]*)\))?", re.ASCII)
_BRACKET_OR_COMMA = re.compile(r"[][(){},<]")
_TEMPLATE_ARGUMENTS = re.compile(
    r"<(?:[^<>;&|]|&(?!&)|<(?:[^<>;]|<[^<>;]*>)*>)*>(?=\s*(?:[(),{]|::|<\s*<\s*<))"
)
_WORD = re.compile(r"\w+", re.ASCII)
_SEARCHES_WORTH_AN_INDEX = 200
LONGEST_CALL = 8000
"""Where a search for a closing bracket gives up, so that unclosed ones cannot make it quadratic."""
_FOLLOWS_NO_JOINT = re.compile(r"(?s).?[^\s.>:]\Z|[^\s.>:] ")
_IN_A_NAME = frozenset(string.ascii_letters + string.digits + "_")
_SPACE = re.compile(r"\s*", re.ASCII)
_NEXT_TOKEN = re.compile(r"\s*(\w+|::|->|##|\S|)", re.ASCII)
_LAST_TOKEN = re.compile(r"(\w+|::|->|##|\S)$", re.ASCII)


class Token(NamedTuple):
    """A piece of code and its byte offsets."""

    text: str
    start: int
    end: int


_token = partial(tuple.__new__, Token)  # twice as quick as the class's own constructor


class Call(NamedTuple):
    name: Token
    arguments: list[Token]
    close: int
    """The offset of the closing parenthesis."""

    @property
    def inside(self) -> Token:
        """The span from the name to the closing parenthesis, without its text."""
        return Token("", self.name.end, self.close)


class Directive(NamedTuple):
    """A preprocessor line, from its indentation to past its line end."""

    keyword: str
    argument: Token
    start: int
    end: int


class Include(NamedTuple):
    header: Token
    """The name between the quotes or angle brackets."""
    quoted: bool
    directive: Directive


class Macro(NamedTuple):
    name: str
    parameters: list[str] | None
    body: Token


class Code:
    """A file read as Latin-1, so that offsets are byte offsets whatever its encoding."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.start = text_start(data)
        self._searches = 0

    @cached_property
    def text(self) -> str:
        return self._data.decode("latin-1")

    @cached_property
    def masked(self) -> str:
        """The text with comments, line splices and the insides of literals turned to spaces."""
        text = self._data[self.start :].decode("latin-1")
        if "\r" in text:
            text = re.sub(r"\r(?!\n)", "\n", text)
        return " " * self.start + _NOT_CODE.sub(_blank, text)

    @cached_property
    def names(self) -> frozenset[str]:
        """Every identifier and number in the code."""
        words = words_in(self.masked.encode("latin-1"))
        return frozenset(map(sys.intern, b" ".join(words).decode().split()))

    def mentions(self, *names: str) -> bool:
        """Whether one of these is in `names`. Most files need no tokenizing to say no."""
        is_known = "names" in vars(self) or any(name.encode() in self._data for name in names)
        return is_known and not self.names.isdisjoint(names)

    @cached_property
    def pastes_tokens(self) -> bool:
        return b"##" in self._data

    def token(self, start: int, end: int) -> Token:
        """The code between two offsets, without the space and comments at its ends."""
        text = self.masked[start:end]
        trimmed = text.strip(" \t\r\n\f\v")
        start += text.find(trimmed)
        return _token((trimmed, start, start + len(trimmed)))

    def find(self, names: Collection[str]) -> list[Token]:
        """Each use of these identifiers, in the order of the file."""
        present = self.names.intersection(names)
        if not present:
            return []
        found = sorted((at, name) for name in present for at in self._starts(name))
        return [_token((name, at, at + len(name))) for at, name in found]

    def _starts(self, name: str) -> Iterator[int]:
        self._searches += 1
        if self._searches > _SEARCHES_WORTH_AN_INDEX:
            yield from self._index[name]
            return
        masked = self.masked
        start = masked.find(name)
        while start >= 0:
            end = start + len(name)
            if (
                masked[start - 1 : start] not in _IN_A_NAME
                and masked[end : end + 1] not in _IN_A_NAME
            ):
                yield start
            start = masked.find(name, end)

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        starts: dict[str, list[int]] = {}
        for word in _WORD.finditer(self.masked):
            starts.setdefault(word[0], []).append(word.start())
        return starts

    def search(self, pattern: str, start: int = 0, end: int | None = None) -> Iterator[Token]:
        """Each match of a regular expression in the code."""
        stop = len(self.masked) if end is None else end
        for match in _compiled(pattern).finditer(self.masked, start, stop):
            yield _token((match[0], *match.span()))

    def after(self, offset: int) -> Token:
        """The token that follows an offset; an empty one at the end of the file."""
        match = _NEXT_TOKEN.match(self.masked, offset)
        assert match
        return _token((match[1], *match.span(1)))

    def before(self, offset: int) -> Token:
        """The token that comes before an offset; an empty one at the start of the file."""
        while offset and self.masked[offset - 1].isspace():
            offset -= 1
        start = offset - 1
        while start > 0 and self.masked[start] in _IN_A_NAME:
            start -= 1
        match = _LAST_TOKEN.search(self.masked, max(start - 1, 0), offset)
        return _token((match[1], *match.span(1))) if match else Token("", 0, 0)

    def starts_statement(self, offset: int) -> bool:
        return self.before(offset).text in (";", "{", "}")

    def discards_value(self, offset: int) -> bool:
        """Whether an expression here stands alone, also after `if (...)`, `else` or a cast."""
        return self.starts_statement(offset) or self.before(offset).text in (")", "else")

    def is_member(self, name: Token) -> bool:
        """Whether a name belongs to an object, class or namespace, as in `a.b` and `a::b`."""
        if _FOLLOWS_NO_JOINT.match(self.masked, max(name.start - 2, 0), name.start):
            return False
        joint = self.before(name.start)
        if joint.text == "::":
            owner = self.masked[joint.start - 1 : joint.start]
            return owner in _IN_A_NAME or owner == ">"
        return joint.text in (".", "->")

    def template_end(self, offset: int) -> int:
        """The end of the template arguments that start at an offset, or else that offset."""
        space = _SPACE.match(self.masked, offset)
        match = space and _TEMPLATE_ARGUMENTS.match(self.masked, space.end(), offset + 2000)
        return match.end() if match else offset

    def call(self, name: Token) -> Call | None:
        """The parenthesised list after a name, split at its own commas."""
        opening = self.after(self.template_end(name.end))
        listed = self.listed(opening) if opening.text == "(" else None
        return Call(name, *listed) if listed else None

    def listed(self, opening: Token) -> tuple[list[Token], int] | None:
        """The items after an opening bracket of any kind, and the offset of the closing one."""
        arguments: list[Token] = []
        depth, start, position = 0, opening.end, opening.end
        while match := _BRACKET_OR_COMMA.search(self.masked, position, opening.end + LONGEST_CALL):
            mark, position = match.group(), match.end()
            if mark == "<":
                if self.masked[match.start() - 1] in _IN_A_NAME:
                    position = max(position, self.template_end(match.start()))
            elif mark in "([{":
                depth += 1
            elif depth:
                depth -= mark != ","
            else:
                argument = self.token(start, match.start())
                if argument.text or arguments:
                    arguments.append(argument)
                if mark != ",":
                    return arguments, match.start()
                start = position
        return None

    def split(self, start: int, end: int) -> list[Token]:
        """The items between two offsets that commas separate, as between `<<<` and `>>>`."""
        bracketed = Code(f"({self.masked[start:end]})".encode("latin-1"))
        items, _ = bracketed.listed(bracketed.after(0)) or ([], 0)
        return [self.token(item.start + start - 1, item.end + start - 1) for item in items]

    def line_start(self, offset: int) -> int:
        """Where the logical line starts: never inside a comment or a continued macro."""
        return max(self.masked.rfind("\n", 0, offset) + 1, self.start)

    def line_end(self, offset: int) -> int:
        """The offset past the end of the logical line."""
        return self.masked.find("\n", offset) + 1 or len(self.masked)

    @cached_property
    def directives(self) -> list[Directive]:
        masked, found = self.masked, []
        for line in _DIRECTIVE.finditer(masked):
            start = at = line.start()
            if at and masked[at - 1] != "\n":
                start = self.line_start(at)
                if masked[start:at].strip(" \t"):
                    continue
            argument = self.token(*line.span(2))
            found.append(Directive(sys.intern(line[1]), argument, start, line.end()))
        return found

    def directive_at(self, offset: int) -> Directive | None:
        start = self.line_start(offset)
        return self._directive_by_start.get(start)

    @cached_property
    def _directive_by_start(self) -> dict[int, Directive]:
        return {directive.start: directive for directive in self.directives}

    @cached_property
    def includes(self) -> list[Include]:
        return [
            Include(self._unmasked(*name.span(name.lastindex)), bool(name[2]), line)
            for line in self.directives
            if line.keyword == "include"
            and (name := _HEADER_NAME.match(self._data, line.argument.start))
            and name.lastindex
        ]

    def _unmasked(self, start: int, end: int) -> Token:
        return Token(self._data[start:end].decode("latin-1"), start, end)

    @cached_property
    def macros(self) -> list[Macro]:
        return [
            Macro(
                head[1],
                None if head[2] is None else [name.strip() for name in head[2].split(",")],
                self.token(line.argument.start + head.end(), line.argument.end),
            )
            for line in self.directives
            if line.keyword == "define" and (head := _MACRO.match(line.argument.text))
        ]


_in_use: WeakValueDictionary[bytes, Code] = WeakValueDictionary()


def tokens_of(data: bytes) -> Code:
    """The tokens of these bytes. They are made only once for as long as anything uses them."""
    return _in_use.setdefault(data, Code(data))


def includes_in(data: bytes) -> list[Include]:
    """A file's includes, without the cost of reading the code after the last one."""
    last = data.rfind(b"include")
    while last >= 0 and not _MAY_START_A_DIRECTIVE.search(data, max(last - 80, 0), last):
        last = data.rfind(b"include", 0, last)
    end = data.find(b"\n", last) if last >= 0 else 0
    while end > 0 and data.endswith((b"\\", b"\\\r"), 0, end):
        end = data.find(b"\n", end + 1)
    return Code(data if end < 0 else data[: end + 1]).includes


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _blank(match: re.Match[str]) -> str:
    text = match.group()
    if text[0] in "\"'":
        return text[0] + " " * (len(text) - 2) + text[0]
    return " " * len(text)
