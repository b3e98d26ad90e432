"""Function definitions, found by their braces."""

import re
from typing import NamedTuple

from rocm_migrate.languages.cpp.tokens import Code, Token

_MARK = re.compile(r"[{};#]")
_MARK_IN_A_BODY = re.compile(r"[{}#]")
_NAME = re.compile(r"(\boperator\s*(?:\(\s*\)|[^\s\w(]+)|\b\w+)\s*(?:<[^(){};]*>\s*)?\(", re.ASCII)
_ATTRIBUTES = frozenset(
    "__launch_bounds__ __attribute__ __declspec __align__ alignas __cluster_dims__ __maxnreg__ "
    "__block_size__ __local_maxnreg__ decltype sizeof".split()
)
_TEMPLATE = re.compile(r"\btemplate\s*(<[^;{}]{1,600}?>)(?!\s*[,>])", re.ASCII)
_TEMPLATE_PARAMETER = re.compile(r"\w\W+(\w+)\s*(?:=[^,]*)?[,>]", re.ASCII)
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

    @property
    def template_parameters(self) -> set[str]:
        lists = _TEMPLATE.findall(self.head.text)
        return {name for each in lists for name in _TEMPLATE_PARAMETER.findall(each)}

    def contains(self, offset: int) -> bool:
        return self.head.start <= offset < self.end


def functions(code: Code) -> list[Function]:
    """The definitions at file, namespace and class scope. Lambdas belong to their function."""
    found: list[Function] = []
    current: tuple[Token, Token, int] | None = None
    depth, head_start, position = 0, 0, 0
    depth_at_if: list[int] = []
    directives = {code.masked.find("#", line.start): line for line in code.directives}
    while mark := (_MARK_IN_A_BODY if current else _MARK).search(code.masked, position):
        position = mark.end()
        if mark[0] == "#":
            line = directives.get(mark.start())
            if not line:
                continue
            position = line.end
            # Each branch of an #if may open the same brace, so count only one of them.
            if line.keyword.startswith("if"):
                depth_at_if.append(depth)
            elif depth_at_if and line.keyword.startswith("el"):
                depth = depth_at_if[-1]
                current = current if depth else None
            elif depth_at_if and line.keyword == "endif":
                depth_at_if.pop()
            if (
                line.keyword == "endif"
                and not depth
                and "(" in code.masked[head_start : line.start]
            ):
                continue  # the function's head was in the branch, and its brace follows
        elif current:
            depth += 1 if mark[0] == "{" else -1
            if depth <= 0:
                name, head, body_start = current
                found.append(Function(name, head, code.token(body_start, mark.start()), position))
                current, depth = None, 0
        elif mark[0] == "{":
            head = code.token(head_start, mark.start())
            if declared := _function_name(head):
                current, depth = (declared, head, position), 1
        head_start = position
    return found


def _function_name(head: Token) -> Token | None:
    if "(" not in head.text or _SCOPE.search(head.text):
        return None
    for match in _NAME.finditer(head.text):
        if match[1] not in _ATTRIBUTES:
            return Token(match[1], head.start + match.start(1), head.start + match.end(1))
    return None
