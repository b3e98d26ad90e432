"""Function definitions, found by their braces."""

import re
from typing import NamedTuple

from rocm_migrate.languages.cpp.tokens import Code, Token

_MARK = re.compile(r"[{};]|^[ \t]*#[ \t]*(\w*)[^\n]*", re.MULTILINE | re.ASCII)
_NAME = re.compile(r"(\boperator\s*(?:\(\s*\)|[^\s\w(]+)|\b\w+)\s*(?:<[^(){};]*>\s*)?\(", re.ASCII)
_ATTRIBUTES = frozenset(
    "__launch_bounds__ __attribute__ __declspec __align__ alignas __cluster_dims__ __maxnreg__ "
    "decltype sizeof".split()
)
_SCOPE = re.compile(r"\b(?:namespace|struct|class|union|enum)\b[^()]*$|=\s*$", re.ASCII)


class Function(NamedTuple):
    name: Token
    head: Token
    """Everything before the opening brace: template, qualifiers, type, name and parameters."""
    body: Token
    """The code between the braces."""
    end: int
    """The offset past the closing brace."""

    @property
    def is_kernel(self) -> bool:
        return "__global__" in self.head.text

    @property
    def is_device_code(self) -> bool:
        return self.is_kernel or "__device__" in self.head.text

    def holds(self, offset: int) -> bool:
        return self.head.start <= offset < self.end


def functions(code: Code) -> list[Function]:
    """The definitions at file, namespace and class scope. Lambdas belong to their function."""
    found: list[Function] = []
    current: tuple[Token, Token, int] | None = None
    depth, head_start = 0, 0
    depth_at_if: list[int] = []
    for mark in _MARK.finditer(code.masked):
        if mark[1] is not None:
            # Each branch of an #if may open the same brace, so count only one of them.
            if mark[1].startswith("if"):
                depth_at_if.append(depth)
            elif depth_at_if and mark[1].startswith("el"):
                depth = depth_at_if[-1]
                current = current if depth else None
            elif depth_at_if and mark[1] == "endif":
                depth_at_if.pop()
            if mark[1] == "endif" and "(" in code.masked[head_start : mark.start()] and not depth:
                continue  # the branch held the head, and the brace follows
        elif current:
            depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
            if depth <= 0:
                name, head, body_start = current
                found.append(Function(name, head, code.token(body_start, mark.start()), mark.end()))
                current, depth = None, 0
        elif mark[0] == "{":
            head = code.token(head_start, mark.start())
            if declared := _function_name(head):
                current, depth = (declared, head, mark.end()), 1
        head_start = mark.end()
    return found


def _function_name(head: Token) -> Token | None:
    if "(" not in head.text or _SCOPE.search(head.text):
        return None
    for match in _NAME.finditer(head.text):
        if match[1] not in _ATTRIBUTES:
            return Token(match[1], head.start + match.start(1), head.start + match.end(1))
    return None
