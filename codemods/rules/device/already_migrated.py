"""Code that uses `rocm_compat` is already ported.

```diff
train.py:
  from rocm_migrate import rocm_compat
! model.to(rocm_compat.device())
```

It counts as `works`, so `apply` never lowers a project's score. If the project's copy lacks a
module that the code needs, perhaps because you added the code after the port, the fix adds that
module. If a file was moved to where it cannot import the helper, the fix corrects the import or
adds a loader.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, imported_by, python_rule

_HELPER = "rocm_compat"


@python_rule(ast.Attribute, ast.Import, ast.ImportFrom, trigger=_HELPER)
def already_migrated(
    node: ast.Attribute | ast.Import | ast.ImportFrom, source: PythonSource
) -> Iterator[Finding]:
    if not isinstance(node, ast.Attribute):
        if repair := next(filter(None, map(source.runtime.repair, imported_by(node))), None):
            message = (
                "This import no longer finds rocm_compat, so the file fails on any machine. "
                "If you install the helper as a package, list rocm-compat in the requirements."
            )
            yield source.mechanical(node, message, repair)
            return
        is_from = isinstance(node, ast.ImportFrom)
        names = [item.target if is_from else item.module for item in imported_by(node)]
        targets = [name for name in names if _HELPER in name.split(".")]
    else:
        owner = source.qualified(node.value) if isinstance(node.value, ast.Name) else None
        is_use = owner and owner.rpartition(".")[2] == _HELPER
        targets = [f"{owner}.{node.attr}"] if is_use else []
    fixes = [fix for target in targets if (fix := source.runtime.missing(target))]
    if fixes:
        fix = fixes[0]._replace(needs=[need for fix in fixes for need in fix.needs])
        yield source.mechanical(
            node,
            "The project's copy of rocm_compat lacks a module that this code needs, so the code "
            "fails on any machine. The fix adds the module.",
            fix,
        )
    elif any(not target.endswith(_HELPER) for target in targets):
        yield source.works(node, "This goes through rocm_compat, and so is already ported.")
