"""A parser for the PTX in an `asm` statement. It knows the syntax, and no instruction."""

from __future__ import annotations

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"\s+|//[^\n]*|/\*.*?\*/|(0[fd][0-9a-f]+\b|\d+\.\d*(?:e[+-]?\d+)?|%\d+|%{0,2}[\w$.](?:[\w$.]|::)*|\S)",
    re.ASCII | re.DOTALL | re.IGNORECASE,
)
_NAME = re.compile(r"%{0,2}[A-Za-z_$][\w$.]*", re.ASCII)
_MOST_REGISTERS = 256


class PtxError(ValueError):
    """The message names what cannot be read or translated."""


class Placeholder(NamedTuple):
    """`%2`: an operand of the `asm` statement."""

    number: int


class Name(NamedTuple):
    """A local register, a special register such as `%laneid`, a label, or the sink `_`."""

    text: str


class Number(NamedTuple):
    text: str


class Negated(NamedTuple):
    predicate: Operand


class Address(NamedTuple):
    """`[%1 + 16]`: the terms to add."""

    terms: tuple[Operand, ...]


class Vector(NamedTuple):
    """`{%0, %1}`."""

    parts: tuple[Operand, ...]


class Pair(NamedTuple):
    """`%0|p`: two results."""

    first: Operand
    second: Operand


Operand = Placeholder | Name | Number | Negated | Address | Vector | Pair


class Instruction(NamedTuple):
    name: str
    """With its modifiers and types, such as `mad.lo.u32`."""
    operands: tuple[Operand, ...]
    guard: Operand | None


class Registers(NamedTuple):
    type: str
    names: tuple[str, ...]


class Label(NamedTuple):
    name: str


class Scope(NamedTuple):
    statements: tuple[Statement, ...]


Statement = Instruction | Registers | Label | Scope


def parse(text: str) -> tuple[Statement, ...]:
    try:
        return _Parser(text).statements(until="")
    except RecursionError:
        raise PtxError("brackets that are nested this deeply") from None


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = [token for token in reversed(_TOKEN.findall(text)) if token]

    def statements(self, until: str) -> tuple[Statement, ...]:
        found: list[Statement] = []
        while not self._accept(until):
            if not self._tokens:
                raise PtxError("a scope that another asm statement closes")
            if self._accept("{"):
                found.append(Scope(self.statements(until="}")))
            elif self._next.startswith(".reg"):
                found.append(self._registers())
            elif self._tokens[-2:-1] == [":"]:
                found.append(Label(self._name()))
                self._expect(":")
            elif not self._accept(";"):
                found.append(self._instruction())
        return tuple(found)

    def _registers(self) -> Registers:
        kind = self._take().removeprefix(".reg") or self._take()
        names: list[str] = []
        while not names or self._accept(","):
            name = self._name()
            if self._accept("<"):
                count = self._take()
                if not count.isdigit() or not 0 < int(count) <= _MOST_REGISTERS:
                    raise PtxError(f"{name}<{count}>")
                names += (f"{name}{number}" for number in range(int(count)))
                self._expect(">")
            else:
                names.append(name)
        self._expect(";")
        return Registers(kind.removeprefix("."), tuple(names))

    def _instruction(self) -> Instruction:
        guard = self._operand() if self._accept("@") else None
        name = self._take()
        if not name[:1].isalpha():
            raise PtxError(f"`{name}`")
        while self._next.startswith("."):
            name += self._take()
        operands = () if self._next == ";" else self._operands()
        self._expect(";")
        return Instruction(name, operands, guard)

    def _operands(self, separator: str = ",") -> tuple[Operand, ...]:
        found = [self._operand()]
        while self._accept(separator):
            found.append(self._operand())
        return tuple(found)

    def _operand(self) -> Operand:
        if self._accept("!"):
            return Negated(self._operand())
        if self._accept("["):
            address = Address(self._operands("+"))
            self._expect("]")
            return address
        if self._accept("{"):
            vector = Vector(self._operands())
            self._expect("}")
            return vector
        sign = "-" * self._accept("-")
        if self._next[:1].isdigit():
            return Number(sign + self._take())
        if sign:
            raise PtxError(f"`-{self._next}`")
        is_placeholder = re.fullmatch(r"%\d{1,3}", self._next)
        first = Placeholder(int(self._take()[1:])) if is_placeholder else Name(self._name())
        return Pair(first, self._operand()) if self._accept("|") else first

    def _name(self) -> str:
        if not _NAME.fullmatch(self._next):
            raise PtxError(f"`{self._next}`")
        return self._take().replace("%%", "%")

    @property
    def _next(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _take(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def _accept(self, token: str) -> bool:
        is_next = self._next == token
        if is_next:
            self._take()
        return is_next

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise PtxError(f"`{self._next}` where `{token}` is expected")
