"""`async=True` has been a syntax error since Python 3.7.

```diff
train.py:
- x = x.cuda(async=True)
+ x = x.cuda(non_blocking=True)
```

PyTorch renamed the argument in 0.4. No Python that a ROCm build supports can read such a file.
Where `async` is one of the project's own parameters, you have to choose its new name.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import MASKED_ASYNC, Finding, Fix, PythonSource, python_rule
from rocm_migrate.codemods.pytorch.async_argument import rename_async

_TORCH_METHODS = ("cuda", "copy_", "type", "to")


@python_rule(ast.keyword, ast.arg, trigger="async", narrow=r"(?<![\w.-])async\s*=(?!=)")
def async_keyword(node: ast.keyword | ast.arg, source: PythonSource) -> Iterator[Finding]:
    if node.arg != MASKED_ASYNC or not source.text(node).startswith("async"):
        return
    message = "`async` is a keyword since Python 3.7, so this file does not compile."
    method = getattr(getattr(source.parent(node), "func", None), "attr", None)
    if isinstance(node, ast.keyword) and method in _TORCH_METHODS:
        yield source.mechanical(node, message, Fix([rename_async(node, source)]))
    else:
        yield source.manual(node, f"{message} Rename it, here and wherever it is used.")
