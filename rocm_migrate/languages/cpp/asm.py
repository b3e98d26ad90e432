"""GNU `asm` statements: their text and operands. They are read from tokens, so in macros too."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rocm_migrate.languages.cpp.tokens import Code, Token

_QUALIFIERS = ("volatile", "__volatile__", "__volatile", "inline")
_LITERAL = re.compile(r'\s*(R?)" *"')
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": "", "\r\n": ""}


class Operand(NamedTuple):
    constraint: str
    """Such as `r` for an input, `=r` for an output and `+r` for both."""
    expression: Token


class AsmStatement(NamedTuple):
    whole: Token
    """From the keyword to the closing parenthesis, without its text."""
    template: str | None
    """None if a macro makes part of it."""
    operands: list[Operand] | None
    """The outputs and then the inputs, as the template numbers them; None if unreadable."""


def asm_statements(code: Code) -> Iterator[AsmStatement]:
    for keyword in code.find(("asm", "__asm", "__asm__")):
        last = keyword
        while code.after(last.end).text in _QUALIFIERS:
            last = code.after(last.end)
        if call := code.call(last):
            start = code.after(last.end).end
            template, end = _literals(code, start)
            whole = Token(keyword.text, keyword.start, call.close + 1)
            if template and code.after(end).text[:1] in (":", ")"):
                yield AsmStatement(whole, template, _operands(code, end, call.close))
            else:
                yield AsmStatement(whole, None, None)


def _literals(code: Code, start: int) -> tuple[str, int]:
    """The value of the adjacent string literals at an offset, and where they end."""
    text = ""
    while literal := _LITERAL.match(code.masked, start):
        inside, start = code.text[literal.end(1) + 1 : literal.end() - 1], literal.end()
        if literal[1]:
            text += inside[inside.find("(") + 1 : inside.rfind(")")]
        else:
            text += re.sub(
                r"(?s)\\(\r\n|.)", lambda match: _ESCAPES.get(match[1], match[1]), inside
            )
    return text, start


def _operands(code: Code, position: int, close: int) -> list[Operand] | None:
    operands: list[Operand] = []
    colons = 0
    while (token := code.after(position)).start < close and colons < 3:
        if token.text in (":", "::", ","):
            colons += token.text.count(":")
            position = token.end
            continue
        constraint, position = _literals(code, position)
        call = code.call(Token("", position, position))
        if not constraint or not call or len(call.arguments) != 1:
            return None
        operands.append(Operand(constraint, call.arguments[0]))
        position = call.close + 1
    return operands
