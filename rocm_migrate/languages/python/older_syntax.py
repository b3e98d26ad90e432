"""Masks `async` as a name, and Python 2, with the help of Bowler's parser."""

import re
from collections.abc import Iterator
from typing import Any

from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.python.names import MASKED_ASYNC

_NAMES = {"async": MASKED_ASYNC, "await": "awai_"}
# A Python 2 statement becomes a tuple, so that what it contains is still seen.
_PYTHON2_TOKENS = {
    ("print_stmt", "print"): "prin,",
    ("print_stmt", ">>"): "  ",
    ("exec_stmt", "exec"): "exe,",
    ("except_clause", ","): "|",
    ("tfpdef", "("): " ",
    ("tfpdef", ")"): " ",
    ("vfpdef", "("): " ",
    ("vfpdef", ")"): " ",
}
_INDENT = re.compile(rb"^[ \t]+", re.MULTILINE)


def mask_older_syntax(utf8: bytes) -> Iterator[tuple[bytes, bool]]:
    """Each reading that Bowler can give, and whether that reading is Python 2."""
    try:
        from bowler.tool import BowlerTool
    except OSError as error:
        raise UnreadableSource(f"needs the parser for older Python, which says: {error}") from error

    text = (
        utf8.decode("latin-1") + "\n"
    )  # one character for each byte, so the offsets stay the same
    for print_function in (True, False):
        driver = BowlerTool([], options={"print_function": print_function}).driver
        try:
            tree = driver.parse_string(text)
        except Exception:  # its tokenizer and its parser have no common error
            continue
        leaves = list(tree.leaves())
        for masks, is_python2 in ((_mask_name, False), (_mask_python2, True)):
            masked = "".join(leaf.prefix + masks(leaf) for leaf in leaves).encode("latin-1")
            yield masked, is_python2
        # Tabs mixed with spaces, which no mask of equal length can repair.
        yield _INDENT.sub(lambda indent: indent[0].expandtabs(), masked), True


def _mask_name(leaf: Any) -> str:
    from fissix.pgen2 import token

    value: str = leaf.value
    return _NAMES.get(value, value) if leaf.type == token.NAME else value


def _mask_python2(leaf: Any) -> str:
    from fissix.pgen2 import token
    from fissix.pytree import type_repr

    value = _mask_name(leaf)
    within = type_repr(leaf.parent.type)
    if leaf.type == token.NUMBER:
        return re.sub(r"^0(?=\d+[lL]?$)", "1", value).replace("L", " ").replace("l", " ")
    if leaf.type == token.STRING:
        return re.sub(r"^[uU](?=[rR])", " ", value)
    if value == "`":
        return ")" if leaf.prev_sibling else "("
    if value == "raise" and within == "raise_stmt" and len(leaf.parent.children) > 2:
        return "rais," if leaf.parent.children[2].type == token.COMMA else value
    return "!=" if value == "<>" else _PYTHON2_TOKENS.get((within, value), value)
