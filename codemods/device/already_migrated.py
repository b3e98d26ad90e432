"""A place that uses `rocm_compat` is already ported.

It counts as `works`, so `apply` never lowers a project's score.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, imported_by, python_rule

_HELPER = "rocm_compat"


@python_rule(ast.Attribute, ast.ImportFrom, trigger=_HELPER)
def already_migrated(
    node: ast.Attribute | ast.ImportFrom, source: PythonSource
) -> Iterator[Finding]:
    if isinstance(node, ast.ImportFrom):
        is_use = any(_HELPER in item.module.split(".") for item in imported_by(node))
    else:
        is_use = isinstance(node.value, ast.Name) and (
            (source.qualified(node.value) or "").rpartition(".")[2] == _HELPER
        )
    if is_use:
        yield source.works(node, "This goes through rocm_compat, and so is already ported.")
