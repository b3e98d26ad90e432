"""Declarations and the arguments of calls, as tree-sitter reads them.

tree-sitter cannot see into macros, and an `#if` that splits a function's head defeats it. So the
token model finds each function, and only the functions that a rule asks about are parsed.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from rocm_migrate.languages.cpp.functions import Function
from rocm_migrate.languages.cpp.tokens import Code, Token
from rocm_migrate.system.caching import cached_property

Node = Any  # tree_sitter's, which is not imported until a rule asks

_DECLARATIONS = frozenset(
    "declaration field_declaration for_range_loop parameter_declaration "
    "optional_parameter_declaration".split()
)
_SCOPES = frozenset(
    "compound_statement for_statement for_range_loop if_statement while_statement switch_statement "
    "function_definition lambda_expression translation_unit".split()
)
_FLAT = frozenset(
    "expression_statement return_statement binary_expression call_expression "
    "assignment_expression subscript_expression".split()
)
_NOT_IN_THE_GRAMMAR = re.compile(r"(?m)^[ \t]*#[^\n]*|__align__\([^()]*\)")
_HEAD = "void f"


class Declaration(NamedTuple):
    """A variable, parameter or data member."""

    name: Token
    type: str
    """As it is written, without qualifiers, stars or brackets: `unsigned int`."""
    qualifiers: frozenset[str]
    """Such as `const`, `static` and `__shared__`."""
    pointers: int
    lengths: tuple[Token, ...]
    """Of an array, one for each dimension."""
    value: Token | None
    is_parameter: bool
    is_member: bool
    scope_end: int

    def is_a(self, *types: str) -> bool:
        """Whether it has one of these types itself, and is no pointer or array."""
        return self.type in types and not self.pointers and not self.lengths


class Tree:
    def __init__(self, code: Code, functions: Sequence[Function]) -> None:
        self._code = code
        self._functions = functions
        self._locals: dict[int, dict[str, list[Declaration]]] = {}

    def locals(self, function: Function) -> dict[str, list[Declaration]]:
        """A function's parameters and variables, by name and in the order of the file."""
        if function.end not in self._locals:
            self._locals[function.end] = self._read(*_last_parsed(self, function))
        return self._locals[function.end]

    def parsed(self, function: Function) -> tuple[Node, int]:
        """Its tree, and what to add to the offsets in that."""
        masked, call = self._code.masked, self._code.call(function.name)
        brace = self._code.after(function.head.end).start
        brace = max(masked.find("{", brace, function.end), brace)
        opening = masked.find("(", function.name.end) if call else brace
        parameters = masked[opening : call.close + 1].ljust(brace - opening) if call else ""
        # Macros in front of the name would hide the parameters, so a plain head is used instead.
        head = _HEAD if call else f"{_HEAD}()"
        return _parse(head + parameters + masked[brace : function.end]), opening - len(head)

    @cached_property
    def globals(self) -> dict[str, list[Declaration]]:
        """What is declared outside functions, by name."""
        masked, pieces, done = self._code.masked, [], 0
        for function in self._functions:
            pieces += [
                masked[done : function.head.start],
                " " * (function.end - function.head.start),
            ]
            done = function.end
        return self._read(_parse("".join([*pieces, masked[done:]])), 0)

    def conditions_around(self, function: Function, offset: int) -> list[Token]:
        """The tests of the `if` statements in whose first branch a location lies."""
        root, shift = _last_parsed(self, function)
        node, found = root.descendant_for_byte_range(offset - shift, offset - shift), []
        while node.parent:
            if node.parent.type == "if_statement" and node == node.parent.child_by_field_name(
                "consequence"
            ):
                found.append(self._token(node.parent.child_by_field_name("condition"), shift))
            node = node.parent
        return found

    def root_of(self, expression: Token) -> Token | None:
        """The variable or member that an address is taken from: `p` in `(int *)&p[i] + 1`."""
        opening = f"{_HEAD}(){{f("
        node = _parse(f"{opening}{expression.text});}}")
        node = node.named_descendant_for_byte_range(len(opening), len(opening + expression.text))
        while node and node.type not in ("identifier", "field_identifier"):
            node = _operand(node)
        return self._token(node, expression.start - len(opening)) if node else None

    def _read(self, root: Node, shift: int) -> dict[str, list[Declaration]]:
        by_name = defaultdict(list)
        for node in sorted(_declarations_under(root), key=lambda node: node.start_byte):
            for declaration in self._declared_by(node, shift):
                by_name[declaration.name.text].append(declaration)
        return dict(by_name)

    def _declared_by(self, node: Node, shift: int) -> Iterator[Declaration]:
        kind, scope = node.child_by_field_name("type"), node
        while scope.parent and scope.type not in _SCOPES:
            scope = scope.parent
        is_parameter = "parameter" in node.type
        if not kind or (
            is_parameter and scope.type not in ("function_definition", "lambda_expression")
        ):
            return
        declarators = node.children_by_field_name("declarator")
        others = (
            c
            for c in node.children
            if c != kind and declarators and c.end_byte <= declarators[0].start_byte
        )
        qualifiers = frozenset(self._token(child, shift).text for child in others)
        for declarator in declarators:
            value, pointers, lengths = declarator.child_by_field_name("value"), 0, []
            while declarator and declarator.type.endswith("_declarator"):
                # In a body, `uint3 block(blockIdx);` is a variable, though it reads as a function.
                is_local = scope.type != "translation_unit" and node.type == "declaration"
                if declarator.type == "function_declarator" and not is_local:
                    break
                pointers += declarator.type == "pointer_declarator"
                if declarator.type == "array_declarator":
                    size, end = declarator.child_by_field_name("size"), declarator.end_byte + shift
                    lengths.append(self._token(size, shift) if size else Token("", end, end))
                inner = declarator.child_by_field_name("declarator")
                declarator = inner or next(reversed(declarator.named_children), None)
            if declarator and declarator.type in ("identifier", "field_identifier"):
                yield Declaration(
                    name=self._token(declarator, shift),
                    type=" ".join(self._token(kind, shift).text.split()),
                    qualifiers=qualifiers,
                    pointers=pointers,
                    lengths=tuple(reversed(lengths)),
                    value=self._token(value, shift) if value else None,
                    is_parameter=is_parameter,
                    is_member=node.type == "field_declaration",
                    scope_end=scope.end_byte + shift,
                )

    def _token(self, node: Node, shift: int) -> Token:
        return self._code.token(node.start_byte + shift, node.end_byte + shift)


@lru_cache(maxsize=1)  # trees are large, and a rule asks about one function after another
def _last_parsed(tree: Tree, function: Function) -> tuple[Node, int]:
    return tree.parsed(function)


def _operand(node: Node) -> Node | None:
    if node.type == "call_expression":
        is_cast = (
            node.child_by_field_name("function").text.split(b"<")[0].strip().endswith(b"_cast")
        )
        return node.child_by_field_name("arguments") if is_cast else None
    if node.type in ("parenthesized_expression", "argument_list"):
        return next(iter(node.named_children), None)
    fields = (node.child_by_field_name(name) for name in ("field", "argument", "value", "left"))
    return next(filter(None, fields), None)


@cache
def _parser() -> Any:
    import tree_sitter
    import tree_sitter_cuda

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_cuda.language()))


def _parse(text: str) -> Node:
    text = _NOT_IN_THE_GRAMMAR.sub(lambda part: " " * len(part[0]), text)
    # A question mark for each other byte keeps the offsets.
    return _parser().parse(text.encode("ascii", "replace")).root_node


def _declarations_under(root: Node) -> Iterator[Node]:
    """A walk, as compiling a query for this grammar costs more than most files do."""
    cursor = root.walk()
    while True:
        node = cursor.node
        if (kind := node.type) in _DECLARATIONS:
            yield node
        # An expression can declare something only in a lambda, which has a block.
        is_flat = kind in _FLAT and b"{" not in node.text
        if is_flat or not cursor.goto_first_child():
            while not cursor.goto_next_sibling():
                if not cursor.goto_parent():
                    return
