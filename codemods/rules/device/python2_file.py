"""A file in Python 2 cannot run with any ROCm build of PyTorch.

```diff
train.py:
! import torch
  print "loss", model.cuda()(x)
```

Its findings are reported, and it is not edited. Port it to Python 3, for example with
`python -m fissix`, and run rocm-migrate again.
"""

from collections.abc import Iterator

from rocm_migrate.api import PYTHON_FILES, Finding, PythonSource, file_rule


@file_rule(
    PYTHON_FILES, model=PythonSource, trigger="cuda", narrow=r"\.cuda\(|torch\.cuda\.\w+Tensor"
)
def python2_file(source: PythonSource) -> Iterator[Finding]:
    if source.is_python2:
        message = "PyTorch for ROCm does not run on Python 2. Port this file to Python 3 first."
        yield source.manual(source.line_span(1), message)
