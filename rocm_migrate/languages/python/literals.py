"""A string literal whose text is code in another language, and the way back to its source."""

import ast
import re
from bisect import bisect_right
from enum import Enum
from typing import NamedTuple

from rocm_migrate.engine.edits import Edit, Span
from rocm_migrate.languages.python.source import PythonCode

PLACEHOLDER = "py_value"  # stands for a part that Python fills in
_TOKEN = re.compile(
    rb"""(?sx) \#[^\r\n]* | (?P<prefix>[a-zA-Z]{0,2}) (?P<quote>'''|\"\"\"|'|")
    (?P<body>(?:\\.|(?!(?P=quote))[^\\])*) (?P=quote)"""
)
_ESCAPE = rb"""\\(?:\r\n|[\r\n\\'"abfnrtv]|x[0-9a-fA-F]{2}|[0-7]{1,3})"""


class Template(Enum):
    """How the text is filled in, with the pattern of the marks for that."""

    NONE = rb"\{\{ ?[a-zA-Z_]\w* ?\}\}|\$\{\w+\}|\$[a-zA-Z_]\w*"  # Jinja's, or string.Template's
    BRACES = rb"\{\{|\}\}|\{(?:[^{}]|\{[^{}]*\})*\}"
    PERCENT = rb"%%|%(?:\(\w+\))?[-+#0]*[\d.]*[a-zA-Z]"


class Quoting(NamedTuple):
    """How text is written inside one quoted part."""

    quote: str
    is_raw: bool
    template: Template

    def escaped(self, text: str) -> str | None:
        """None if the text cannot stand here."""
        if self.template is Template.BRACES:
            text = text.replace("{", "{{").replace("}", "}}")
        elif self.template is Template.PERCENT:
            text = text.replace("%", "%%")
        ends_early = self.quote in text or text.endswith(self.quote[0])
        is_one_line = len(self.quote) == 1
        if self.is_raw:
            return None if ends_early or (is_one_line and "\n" in text) else text
        text = text.replace("\\", "\\\\")
        text = text.replace(self.quote[0], "\\" + self.quote[0]) if ends_early else text
        return text.replace("\n", "\\n") if is_one_line else text


class _Run(NamedTuple):
    start: int  # in the text
    end: int
    source: Span
    quoting: Quoting
    is_verbatim: bool


class Literal:
    """`text` is the string's value, with PLACEHOLDER for each part that is filled in later."""

    def __init__(self, source: PythonCode, node: ast.Constant | ast.JoinedStr) -> None:
        self.source, self.node = source, node
        self.is_template = False
        self._runs: list[_Run] = []
        self._pieces: list[bytes] = []
        template = _template_of(node, source)
        for token in _TOKEN.finditer(source.code, *source.span(node)):
            if token["quote"]:
                prefix = token["prefix"].lower()
                own = Template.BRACES if b"f" in prefix else template
                self._read(
                    token.span("body"), Quoting(token["quote"].decode(), b"r" in prefix, own)
                )
        self.text = b"".join(self._pieces)
        self._starts = [run.start for run in self._runs]

    def span(self, where: Span) -> Span:
        """The location in the Python file that gives this part of the text."""
        start = self._offset(where[0], is_end=False)
        return start, self._offset(where[1], is_end=True) if where[1] > where[0] else start

    def edit(self, where: Span, text: str, rank: int = 0) -> Edit | None:
        """None if the edit would copy or cut a part that is filled in, or cross a quote."""
        first, last = self._run_at(where[0]), self._run_at(max(where[0], where[1] - 1))
        span = self.span(where)
        escaped = first.quoting.escaped(text)
        is_one_part = first is last or first.quoting.quote not in self.source.text(span)
        touches_value = PLACEHOLDER.encode() in self.text[slice(*where)] or PLACEHOLDER in text
        if escaped is None or touches_value or not is_one_part:
            return None
        return self.source.edit(span, escaped, rank)

    def _read(self, body: Span, quoting: Quoting) -> None:
        code, (done, end) = self.source.code, body
        line_ends = rb"\r\n?" if quoting.is_raw else rb"\r\n?|" + _ESCAPE
        for mark in re.compile(line_ends + b"|" + quoting.template.value).finditer(code, done, end):
            self._add(code[done : mark.start()], (done, mark.start()), quoting, True)
            self._add(self._value_of(mark[0]), mark.span(), quoting, False)
            done = mark.end()
        self._add(code[done:end], (done, end), quoting, True)

    def _value_of(self, mark: bytes) -> bytes:
        if mark.startswith(b"\\"):
            return re.sub(rb"\r\n?", b"\n", mark).decode("unicode_escape").encode("latin-1")
        if mark in (b"{{", b"}}", b"%%"):
            return mark[:1]
        if mark.startswith(b"\r"):
            return b"\n"
        self.is_template = True
        return PLACEHOLDER.encode()

    def _add(self, text: bytes, source: Span, quoting: Quoting, is_verbatim: bool) -> None:
        if text or is_verbatim:
            start = self._runs[-1].end if self._runs else 0
            self._runs.append(_Run(start, start + len(text), source, quoting, is_verbatim))
            self._pieces.append(text)

    def _run_at(self, offset: int) -> _Run:
        return self._runs[max(bisect_right(self._starts, offset) - 1, 0)]

    def _offset(self, offset: int, *, is_end: bool) -> int:
        run = self._run_at(offset - is_end)
        if run.is_verbatim:
            return run.source[0] + offset - run.start
        return run.source[is_end]


def _template_of(node: ast.expr, source: PythonCode) -> Template:
    for use in source.flow.uses(node, derived=True):
        above = source.parent(use)
        if isinstance(above, ast.BinOp) and isinstance(above.op, ast.Mod) and above.left is use:
            return Template.PERCENT
        if isinstance(above, ast.Attribute) and above.attr in ("format", "format_map"):
            return Template.BRACES
    return Template.NONE
