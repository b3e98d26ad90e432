"""Masks syntax that is newer than the running Python, with the help of LibCST's parser."""

import ast
import re
from collections.abc import Iterator
from itertools import accumulate

import libcst
from libcst.metadata import ByteSpanPositionProvider, MetadataWrapper

# LibCST's parser overflows the stack, or takes exponential time, on deep nesting.
_DEEPEST_BRACKETS = 24
_LONGEST_LINE = 5000
_STRINGS = ("FormattedString", "TemplatedString", "ConcatenatedString")
_FIELDS = ("FormattedStringExpression", "TemplatedStringExpression")


def mask_newer_syntax(utf8: bytes) -> bytes | None:
    steps = (1 if bracket in b"([{" else -1 for bracket in re.findall(rb"[][(){}]", utf8))
    if max(accumulate(steps), default=0) > _DEEPEST_BRACKETS:
        return None
    if max(map(len, utf8.split(b"\n"))) > _LONGEST_LINE:
        return None
    try:
        module = libcst.parse_module(utf8.decode())
        masker = _Masker(module)
    except (libcst.ParserSyntaxError, libcst.CSTValidationError, RecursionError):
        return None
    for node in _walk(module):
        masker.mask(node)
    return bytes(masker.masked)


def _walk(node: libcst.CSTNode, stop_at: tuple[str, ...] = ()) -> Iterator[libcst.CSTNode]:
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        if type(node).__name__ not in stop_at:
            stack.extend(node.children)


class _Masker:
    def __init__(self, module: libcst.Module) -> None:
        self._original = module.code.encode()
        self.masked = bytearray(self._original)
        wrapper = MetadataWrapper(module, unsafe_skip_copy=True)
        self._spans = wrapper.resolve(ByteSpanPositionProvider)
        self._done: set[libcst.CSTNode] = set()

    def mask(self, node: libcst.CSTNode) -> None:
        if isinstance(node, libcst.TypeAlias):
            start = self._span(node)[0]
            self.masked[start : start + 4] = b"_t_="
        if isinstance(node, libcst.TypeAlias | libcst.FunctionDef | libcst.ClassDef):
            if node.type_parameters:
                self._mask_type_parameters(node.type_parameters)
        elif type(node).__name__ in _STRINGS and node not in self._done:
            self._mask_string(node)

    def _span(self, node: libcst.CSTNode) -> tuple[int, int]:
        span = self._spans[node]
        return span.start, span.start + span.length

    def _blank(self, start: int, end: int) -> None:
        self.masked[start:end] = re.sub(rb"[^\n]", b" ", self.masked[start:end])

    def _mask_type_parameters(self, parameters: libcst.TypeParameters) -> None:
        start, end = self._span(parameters.lbracket)[0], self._span(parameters.rbracket)[1]
        self._blank(start, end)
        after = end + len(self._original[end:]) - len(self._original[end:].lstrip())
        if self._original[after] == ord("("):
            self.masked[start], self.masked[after] = b"( "
        elif self._original[after] == ord(":"):
            self.masked[start], self.masked[end - 1] = b"()"
        else:  # an alias, which becomes a subscript
            self.masked[start], self.masked[end - 1] = b"[]"
            self.masked[self.masked.index(b" ", start)] = ord("0")

    def _mask_string(self, node: libcst.CSTNode) -> None:
        """A string that `ast` refuses becomes a tuple of the expressions in it."""
        parts = list(_walk(node, stop_at=_FIELDS))
        self._done.update(parts)
        start, end = self._span(node)
        try:
            ast.parse(b"(%b)" % self._original[start:end])
        except SyntaxError:
            self._blank(start, end)
        else:
            return
        self.masked[start], self.masked[end - 1] = b"()"
        for field in parts:
            # `{x=}` prints its own source, so it is better left unseen than edited.
            if type(field).__name__ in _FIELDS and not getattr(field, "equal", None):
                inner = self._span(getattr(field, "expression"))  # noqa: B009
                self.masked[slice(*inner)] = self._original[slice(*inner)]
                self.masked[self._span(field)[1] - 1] = ord(",")
