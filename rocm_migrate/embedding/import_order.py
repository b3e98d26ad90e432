"""Where an import goes among others that are sorted as isort and Ruff sort them."""

import ast
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rocm_migrate.embedding.placement import HELPER
from rocm_migrate.engine.edits import Edit
from rocm_migrate.languages.python import ranks
from rocm_migrate.languages.python.modules import is_first_party
from rocm_migrate.languages.python.source import PythonCode

_OUTSIDE, _OWN, _RELATIVE = range(3)


class _Order(NamedTuple):
    section: int
    is_from: bool = False
    nearness: int = 0
    module: str = ""


def insert_in_order(
    source: PythonCode, run: Sequence[ast.Import | ast.ImportFrom], package: str, line: str
) -> Edit | None:
    """`line`, which imports the helper from `package`; None if these imports keep no order."""
    orders = [_order_of(statement, source, package) for statement in run]
    has_sections = any(b.lineno > (a.end_lineno or 0) + 1 for a, b in pairwise(run))
    if not has_sections or orders != sorted(orders) or any(s.col_offset for s in run):
        return None
    if package.startswith("."):
        own = _Order(_RELATIVE, True, -len(package))
    else:
        own = _Order(_OWN, bool(package), 0, (package or HELPER).lower())
    at = sum(order <= own for order in orders)
    joins_above = at > 0 and orders[at - 1].section == own.section
    joins_below = at < len(run) and orders[at].section == own.section
    if at == 0 or (joins_below and not joins_above):
        start = source.line_span(run[at].lineno)[0]
        return source.insert(start, line + ("\n" if joins_below else "\n\n"), ranks.LINE_ABOVE)
    end = source.line_span(run[at - 1].end_lineno or 0)[1]
    return source.insert(end, ("\n" if joins_above else "\n\n") + line, ranks.LINE_BELOW)


def _order_of(statement: ast.Import | ast.ImportFrom, source: PythonCode, package: str) -> _Order:
    if isinstance(statement, ast.Import):
        module, level = statement.names[0].name, 0
    else:
        module, level = statement.module or "", statement.level
    if level:
        return _Order(_RELATIVE, True, -level, module.lower())
    top = module.partition(".")[0]
    if top == package or is_first_party(source.project, top):
        return _Order(_OWN, isinstance(statement, ast.ImportFrom), 0, module.lower())
    return _Order(_OUTSIDE)
