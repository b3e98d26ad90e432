"""The exact tokens of a matched fragment, from LibCST, where `ast` does not record them."""

import re

import libcst


def arguments_length(call: str) -> int:
    """How many characters of a call's text follow its opening parenthesis."""
    readable = re.sub(r"\b(asyn)c(?=\s*=)", r"\1_", call)
    # A chain that is cut out of its brackets parses only inside new ones.
    node = libcst.ensure_type(libcst.parse_expression(f"({readable})"), libcst.Call)
    module = libcst.Module([], default_newline=_newline(call))
    pieces = [node.whitespace_before_args, *node.args]
    return sum(len(module.code_for_node(piece)) for piece in pieces) + len(")")


def _newline(text: str) -> str:
    found = re.search(r"\r\n?|\n", text)
    return found[0] if found else "\n"
