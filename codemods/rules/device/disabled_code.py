"""Code that is switched off inside a triple-quoted string names a CUDA device.

```diff
train.py:
  import torch
  '''
! model = model.cuda()
  '''
```

It is reported so that whoever switches it on knows to run `apply` again. It is never edited, and
blocks nothing. Docstrings, comments and strings that are used as values are not reported.
"""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, is_python, python_rule

_HARDCODED = r"""\.cuda\(|torch\.device\(["']cuda[:"']"""


@python_rule(ast.Expr, trigger="cuda", narrow=_HARDCODED, docstrings=False)
def disabled_code(statement: ast.Expr, source: PythonSource) -> Iterator[Finding]:
    text = statement.value.value if isinstance(statement.value, ast.Constant) else None
    if not isinstance(text, str) or "\n" not in text or _is_docstring(statement, source):
        return
    message = "This CUDA device works on ROCm. It is switched off in a string, and is left alone."
    if is_python(text):
        for found in re.compile(_HARDCODED.encode()).finditer(source.code, *source.span(statement)):
            yield source.works(found.span(), message)


def _is_docstring(statement: ast.Expr, source: PythonSource) -> bool:
    owner = source.parent(statement)
    owners = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
    return isinstance(owner, owners) and owner.body[0] is statement
