"""Whether the code itself offers the CPU beside a CUDA device."""

import ast
import re

from rocm_migrate.api import PythonSource, Variable
from rocm_migrate.codemods.pytorch.device_flow import name_of, option_name

_CPU = re.compile(r"""["']cpu["']""")


def has_fallback(node: ast.expr, source: PythonSource) -> bool:
    above = source.parent(node)
    if isinstance(above, ast.IfExp | ast.List | ast.Tuple) and source.fact(_names_cpu, above):
        return not isinstance(source.flow.holder(above), ast.Tuple)
    holder = source.flow.holder(node)
    word = name_of(holder) if holder else option_name(node, source)
    if not word:
        return False
    if word == "cuda" and source.names.bindings("cpu", node):
        return True  # one of a pair of devices, which the code chooses between
    falling_back = source.fact(_falling_back, word)
    if isinstance(holder, ast.Name | ast.arg):
        return source.names.variable(holder) in falling_back
    return bool(falling_back)  # an attribute or option may have this name anywhere


def _names_cpu(source: PythonSource, node: ast.expr | ast.stmt) -> bool:
    return bool(_CPU.search(source.text(node)))


def _falling_back(source: PythonSource, word: str) -> set[Variable | None]:
    """The variables of this name that are set to "cpu" when no GPU is available."""
    found = set()
    for mention in source.names.mentions(word):
        statement = source.syntax.statement_of(mention)
        if isinstance(statement, ast.Assign) and source.fact(_names_cpu, statement):
            choice = source.parent(statement)
            tests = source.text(choice.test) if isinstance(choice, ast.If) else ""
            is_read = not isinstance(getattr(mention, "ctx", None), ast.Store)
            if "is_available" in tests or (is_read and "is_available" in source.text(statement)):
                found.add(source.names.variable(mention))
    return found
