"""GNU Make's syntax, with each statement's location in the file. Any text parses."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cache, lru_cache
from typing import NamedTuple

from rocm_migrate.engine.edits import Edit, Span, apply_edits
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.build_file import Branch, BuildFile
from rocm_migrate.languages.words import Word
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.text import byte_chars, text_start

MAKEFILES = ("Makefile", "Makefile.*", "GNUmakefile", "*.mk", "*.make", "*.makefile", "make.inc")
_LINE = re.compile(r"(?:[^\\\r\n]+|\\\r?\n|\\[^\r\n]?|\r(?!\n))+")
_BRACKETS = {"(": re.compile("[()]"), "{": re.compile("[{}]")}
_GAP = re.compile(r"(?:[^\S\n]|\\\r?\n)*")
_OPERATOR = re.compile(r"&&|\|\|?|[;\n]")
_PLAIN = re.compile(r"""[^\s;|&\\$"'`]*""")
_GAPS = (" ", "\t", "\\\n", "\\\r\n")
_MODIFIERS = r"(?:(?:export|override|private)\s+)*"
_CONDITIONAL = re.compile(r"\s*(else|endif|ifn?eq|ifn?def)(?:$|[\s(])(?!\s*[:+?]?=)")
_DEFINE = re.compile(rf"\s*{_MODIFIERS}define\s+([^\s:+?=]+)")
_INCLUDE = re.compile(r"\s*[-s]?include\s+(?![:+?]?=)")
_DIRECTIVE_OR_REFERENCE = r"\s*(?:\$|(?:(?:un)?export|override|undefine|vpath|-?load)\b)"


class Kind(Enum):
    ASSIGNMENT = "assignment"
    DEFINE = "define"
    RULE = "rule"
    RECIPE = "recipe"
    INCLUDE = "include"
    CONDITIONAL = "conditional"
    OTHER = "other"


class Statement(NamedTuple):
    kind: Kind
    start: int
    end: int  # before the line's ending
    body: Word  # a value, command, or list of files, without any comment
    branch: Branch | None  # of the innermost conditional that contains it
    depth: int  # of conditionals
    name: str = ""  # the variable
    operator: str = ""
    prerequisites: str = ""  # of a recipe's rule
    targets: str = ""  # of a rule, or of a recipe's rule

    @property
    def span(self) -> Span:
        return self.start, self.end


class Makefile(BuildFile):
    """Its `statements`, in the order written. Nothing is evaluated."""

    is_shared = True

    @classmethod
    def check_rewrite(cls, before: bytes, after: bytes) -> None:
        """Any text parses, so look for a kind of mistake that was not there before."""
        old, new = (_Parser(byte_chars(data), text_start(data)) for data in (before, after))
        if (mistakes := new.mistakes()) and (mistakes := mistakes - old.mistakes()):
            raise UnreadableSource(min(mistakes))

    @cached_property
    def statements(self) -> list[Statement]:
        return list(_Parser(self.chars, self.start))


class _Shape(NamedTuple):
    """What a line that is no recipe says, whatever its position. The offsets are its body's."""

    kind: Kind
    start: int
    end: int
    name: str = ""  # the variable, the conditional's keyword, or the rule's targets
    operator: str = ""
    semicolon: int = -1


@lru_cache(maxsize=4096)  # a file is read again after its edits, and Makefiles share many lines
def _shape_of(text: str) -> _Shape | None:
    comment = _find_outside_references(text, "#")
    code = text[: comment if comment >= 0 else None].rstrip()
    if not code:
        return None
    if test := _CONDITIONAL.match(code):
        return _Shape(Kind.CONDITIONAL, 0, len(code), test[1])
    if define := _DEFINE.match(code):
        return _Shape(Kind.DEFINE, 0, len(code), define[1])
    if include := _INCLUDE.match(code):
        return _Shape(Kind.INCLUDE, include.end(), len(code))
    if assignment := _assignment(code, 0):
        return assignment
    if (colon := _find_outside_references(code, ":")) < 0:
        return _Shape(Kind.OTHER, 0, len(code))
    semicolon = _find_outside_references(code, ";")
    rule = _Shape(Kind.RULE, colon + 1, len(code), code[:colon].strip(), semicolon=semicolon)
    return _assignment(code, colon + 1) or rule


def _assignment(code: str, start: int) -> _Shape | None:
    equals = _find_outside_references(code[start:], "=")
    left = code[start : start + max(equals, 0)]
    name = left.rstrip(":+?!")
    if equals < 0 or _find_outside_references(name, ":;") >= 0 or not name.strip():
        return None
    operator = left[len(name) :] + "="
    return _Shape(Kind.ASSIGNMENT, start + equals + 1, len(code), name.split()[-1], operator)


class _Parser:
    def __init__(self, text: str, start: int) -> None:
        self._text = text
        self._lines = _logical_lines(text, start)
        self._branches: list[Branch] = []
        self._mistakes: set[str] = set()
        self._prerequisites: str | None = None  # None outside a rule
        self._targets = ""

    def mistakes(self) -> set[str]:
        """What would make GNU Make stop. This reads the rest of the file."""
        for statement in self:
            text = statement.body.text
            if statement.kind is Kind.OTHER and not re.match(_DIRECTIVE_OR_REFERENCE, text):
                self._mistakes.add("a line is neither a rule, a recipe nor an assignment")
        return self._mistakes | ({"an `endif` is missing"} if self._branches else set())

    def __iter__(self) -> Iterator[Statement]:
        for line in self._lines:
            if line.text.startswith("\t") and self._prerequisites is not None:
                if line.text.strip() and not line.text.lstrip().startswith("#"):
                    yield self._recipe(line, line.start + 1)
            elif shape := _shape_of(line.text):
                yield from self._statements(line, shape)

    def _statements(self, line: Word, shape: _Shape) -> Iterator[Statement]:
        kind, start, end = shape.kind, line.start + shape.start, line.start + shape.end
        if kind is Kind.CONDITIONAL:
            self._branch(shape.name, line.start, line.text[: shape.end])
            yield self._make(kind, line, start, end)
            return
        self._prerequisites = None
        if kind is Kind.DEFINE:
            yield self._define(line, shape.name)
        elif kind is Kind.RULE:
            has_recipe = shape.semicolon >= shape.start
            rest = line.text[shape.start : shape.semicolon if has_recipe else shape.end]
            # A static pattern rule has the pattern of its targets before a second colon.
            self._prerequisites = rest[_find_outside_references(rest, ":") + 1 :]
            self._targets = shape.name
            yield self._make(kind, line, start, end, targets=self._targets)
            if has_recipe:
                yield self._recipe(line, line.start + shape.semicolon + 1)
        else:
            yield self._make(kind, line, start, end, name=shape.name, operator=shape.operator)

    def _define(self, opening: Word, name: str) -> Statement:
        depth, last = 1, opening
        for last in self._lines:
            depth += bool(re.match(rf" *{_MODIFIERS}define\s", last.text))
            depth -= bool(re.match(r"\s*endef\b", last.text))
            if not depth:
                break
        if depth:
            self._mistakes.add("an `endef` is missing")
        whole = Word("", opening.start, last.end)
        statement = self._make(Kind.DEFINE, whole, opening.end, last.end if depth else last.start)
        return statement._replace(name=name, operator="=")

    def _recipe(self, line: Word, start: int) -> Statement:
        inputs, targets = self._prerequisites or "", self._targets
        return self._make(Kind.RECIPE, line, start, line.end, prerequisites=inputs, targets=targets)

    def _make(self, kind: Kind, line: Word, start: int, end: int, **details: str) -> Statement:
        body = Word(self._text[start:end], start, end)
        branch = self._branches[-1] if self._branches else None
        return Statement(kind, line.start, line.end, body, branch, len(self._branches), **details)

    def _branch(self, keyword: str, start: int, code: str) -> None:
        previous = None
        if keyword in ("else", "endif"):
            if not self._branches:
                self._mistakes.add(f"an `{keyword}` belongs to no conditional")
                return
            previous = self._branches.pop()
        if keyword != "endif":
            outer = self._branches[-1] if self._branches else None
            test = code.strip().removeprefix("else").lstrip()
            self._branches.append(Branch(start, test, previous, outer))


def _logical_lines(text: str, start: int) -> Iterator[Word]:
    """The lines that are not empty, each with those that continue it."""
    return (Word(line[0], *line.span()) for line in _LINE.finditer(text, start))


def reference_end(text: str, dollar: int) -> int:
    """Where the reference that starts at this `$` ends."""
    opening = text[dollar + 1 : dollar + 2]
    if opening not in ("(", "{"):
        return min(dollar + 2, len(text))
    depth = 0
    for bracket in _BRACKETS[opening].finditer(text, dollar):
        depth += 1 if bracket[0] == opening else -1
        if not depth:
            return bracket.end()
    return len(text)


def _find_outside_references(text: str, characters: str, at: int = 0) -> int:
    if len(characters) == 1 and characters not in text:
        return -1
    pattern = _marks(characters)
    while found := pattern.search(text, at):
        if found[0] in characters:
            return found.start()
        at = reference_end(text, found.start()) if found[0] == "$" else found.end()
    return -1


@cache
def _marks(characters: str) -> re.Pattern[str]:
    return re.compile(rf"[${characters}]|\\#")


def arguments_of(call: str) -> tuple[str, list[Word]] | None:
    """The function and arguments of a word such as `$(if a,b)`."""
    head = re.match(r"\$[({]([a-z-]+)\s+", call)
    if not head or reference_end(call, 0) != len(call) or call[-1] not in ")}":
        return None
    arguments = []
    start = head.end()
    while (comma := _find_outside_references(call, ",", start)) >= 0:
        arguments.append(Word(call[start:comma], start, comma))
        start = comma + 1
    return head[1], [*arguments, Word(call[start:-1], start, len(call) - 1)]


def words_of(text: str) -> list[Word]:
    """As Make and then the shell split them. `;`, `&&`, `||`, `|` and a line break are words."""
    return list(_words_of(text))


@lru_cache(maxsize=1024)  # each rule asks about the same statements
def _words_of(text: str) -> list[Word]:
    words = []
    at = 0
    while (skipped := _GAP.match(text, at)) and (at := skipped.end()) < len(text):
        found = _OPERATOR.match(text, at)
        end = found.end() if found else _word_end(text, at)
        words.append(Word(text[at:end], at, end))
        at = end
    return words


def _word_end(text: str, start: int) -> int:
    at, quote = start, ""
    while (plain := _PLAIN.match(text, at)) and (at := plain.end()) < len(text):
        character = text[at]
        ends = (
            character.isspace()
            or character in ";|"
            or text.startswith(("&&", "\\\n", "\\\r\n"), at)
        )
        if ends and not quote and at > start:
            break
        if character == "$":
            at = reference_end(text, at)
            continue
        if character in "\"'`" and quote in ("", character):
            quote = "" if quote else character
        at += 2 if character == "\\" and quote != "'" else 1
    return min(at, len(text))


def with_words_replaced(text: str, changes: Iterable[tuple[Span, str]]) -> str:
    """A word that is removed takes the gap before it along."""
    edits: list[Edit] = []
    for (start, end), new in sorted(changes):
        done = edits[-1].end if edits else 0
        while not new and (gap := next((g for g in _GAPS if text.endswith(g, done, start)), "")):
            start -= len(gap)
        edits.append(Edit.of((start, end), new))
    return apply_edits(text, edits)
