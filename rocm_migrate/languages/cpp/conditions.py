"""`#if` groups, and the value of a condition when only some macros are known."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from rocm_migrate.languages.cpp.tokens import Code, Directive

Macros = Mapping[str, int | None]
"""The macros whose state is known: a value, or None for one that is not defined.

A key may also be a whole call without spaces, such as `__has_include(<a.h>)`.
"""


@dataclass
class Branch:
    directive: Directive
    end: int
    """The start of the `#elif`, `#else` or `#endif` that closes it."""

    @property
    def start(self) -> int:
        return self.directive.end

    @property
    def condition(self) -> str:
        """The test, spelled as `#if` would take it."""
        keyword, text = self.directive.keyword, self.directive.argument.text
        if keyword.endswith("def"):
            return f"{'!' if keyword.endswith('ndef') else ''}defined({text})"
        return "1" if keyword == "else" else text


@dataclass
class Group:
    """One `#if` with its `#elif` and `#else` branches."""

    branches: list[Branch] = field(default_factory=list)
    end: int = 0
    """The offset past its `#endif`."""

    @property
    def start(self) -> int:
        return self.branches[0].directive.start

    def taken(self, macros: Macros) -> list[bool | None]:
        """For each branch, whether it is the one that is compiled; None if that is not known."""
        states: list[bool | None] = []
        is_open = False  # whether an earlier branch may have been taken
        for branch in self.branches:
            is_true = evaluate(branch.condition, macros)
            states.append(None if is_true and is_open else is_true)
            is_open = is_open or is_true is None
            if is_true:
                break
        return states + [False] * (len(self.branches) - len(states))


def groups(code: Code) -> list[Group]:
    """A file's conditional groups, each before the ones inside it."""
    found: list[Group] = []
    unclosed: list[Group] = []
    for directive in code.directives:
        if directive.keyword in ("if", "ifdef", "ifndef"):
            found.append(Group([Branch(directive, len(code.masked))], len(code.masked)))
            unclosed.append(found[-1])
        elif unclosed and directive.keyword in ("elif", "elifdef", "elifndef", "else", "endif"):
            unclosed[-1].branches[-1].end = directive.start
            if directive.keyword == "endif":
                unclosed.pop().end = directive.end
            else:
                unclosed[-1].branches.append(Branch(directive, len(code.masked)))
    return found


def evaluate(condition: str, macros: Macros) -> bool | None:
    """Whether a condition is true; None where that depends on a macro that is not known."""
    try:
        value = _Expression(condition, macros).whole()
    except (ValueError, IndexError, ZeroDivisionError, RecursionError):
        return None
    return None if value is None else bool(value)


def words_of(condition: str) -> list[str]:
    return re.findall(r"\w+", condition)


def negated(alternatives: str) -> str:
    """The opposite of `defined(A) || defined(B)`."""
    return " && ".join(f"!{term}" for term in alternatives.split(" || "))


_TOKEN = re.compile(r"\w+|&&|\|\||[<>=!]=|<<|>>|\S", re.ASCII)
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs.split()}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "<<": lambda value, places: value << min(places, 64),
    ">>": operator.rshift,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
}


class _Expression:
    def __init__(self, text: str, macros: Macros) -> None:
        self.tokens: list[str] = ["", *reversed(_TOKEN.findall(text))]
        self.macros = macros

    def whole(self) -> int | None:
        value = self.binary(0)
        self.expect("")
        return value

    def expect(self, token: str) -> None:
        if self.tokens.pop() != token:
            raise ValueError(token)

    def binary(self, level: int) -> int | None:
        left = self.operand()
        while _PRECEDENCE.get(self.tokens[-1], -1) >= level:
            sign = self.tokens.pop()
            right = self.binary(_PRECEDENCE[sign] + 1)
            if sign == "&&" and 0 in (left, right):
                left = 0
            elif sign == "||" and (left or right):
                left = 1
            elif left is None or right is None:
                left = None
            else:
                left = _ARITHMETIC[sign](left, right) if sign in _ARITHMETIC else sign == "&&"
        return left

    def operand(self) -> int | None:
        token = self.tokens.pop()
        if token in ("!", "-"):
            value = self.operand()
            return None if value is None else (not value) if token == "!" else -value
        if token == "(":
            value = self.binary(0)
            self.expect(")")
            return value
        if token == "defined":
            name = self.tokens.pop()
            if name == "(":
                name = self.tokens.pop()
                self.expect(")")
            return self.macros[name] is not None if name in self.macros else None
        if token[0].isdigit():
            digits = token.rstrip("uUlL")
            return int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
        if not token.isidentifier():
            raise ValueError(token)
        if self.tokens[-1] == "(":
            call = [token]
            while call[-1] != ")":
                call.append(self.tokens.pop())
            return self.macros.get("".join(call))
        return (self.macros[token] or 0) if token in self.macros else None
