"""YAML as nodes, which know their position in the text and run no constructor."""

from __future__ import annotations

import yaml

from rocm_migrate.engine.edits import Span
from rocm_migrate.errors import UnreadableSource

Node = yaml.Node
_DEEPEST_MERGE = 8


def read_yaml(text: str) -> Node | None:
    """The first document. Raises UnreadableSource for a broken one."""
    try:
        first: Node | None = next(yaml.compose_all(text, yaml.SafeLoader), None)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" on line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "a control character"
        raise UnreadableSource(f"is not valid YAML{where} ({problem}); correct it") from error
    return first


def is_yaml(text: str) -> bool:
    try:
        return read_yaml(text) is not None
    except UnreadableSource:
        return False


def entries(node: Node | None, depth: int = 0) -> dict[str, tuple[Node, Node]]:
    """A mapping's keys and values, with those that `<<` merges in; empty for another node."""
    found: dict[str, tuple[Node, Node]] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if scalar(key) != "<<":
            found[scalar(key)] = key, value
        elif depth < _DEEPEST_MERGE:
            for merged in dict.fromkeys(items(value) or [value]):
                found = {**entries(merged, depth + 1), **found}
    return found


def get(node: Node | None, *keys: str) -> Node | None:
    for key in keys:
        node = entries(node).get(key, (None, None))[1]
    return node


def items(node: Node | None) -> list[Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else []


def scalar(node: Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""


def span(node: Node) -> Span:
    return node.start_mark.index, node.end_mark.index


def spelt(text: str) -> str:
    """A string as a YAML scalar on one line."""
    dumped = yaml.safe_dump([text], width=1 << 20, allow_unicode=True)
    if dumped.count("\n") > 1:
        dumped = yaml.safe_dump([text], width=1 << 20, default_style='"')
    return dumped[2:-1]


def in_block_style(root: Node) -> str:
    """The document with one item a line, and without its comments."""
    stack, seen = [root], set()
    while stack:
        node = stack.pop()
        if isinstance(node, yaml.CollectionNode) and node not in seen:
            seen.add(node)
            node.flow_style = False
            stack += items(node) or [value for _, value in entries(node).values()]
    return str(yaml.serialize(root, width=1 << 20, allow_unicode=True))
