"""A part of TensorRT, PyCUDA or cuda-python that rocm_compat does not provide.

```diff
build.py:
  import tensorrt as trt
! from pycuda.driver import module_from_file
! branch = network.add_if_conditional()
```

These still work on NVIDIA, and elsewhere raise an error that names them. The finding says what
to do instead. What is covered is read from rocm_compat itself. A method is checked where the file
shows which class its object has, or where only TensorRT uses that name. The finding does
not block where the program catches the error and goes on.
"""

from collections.abc import Iterator

from rocm_migrate.api import PYTHON_FILES, Finding, PythonSource, file_rule
from rocm_migrate.codemods.pytorch.blocking import fails_on_amd
from rocm_migrate.codemods.pytorch.own_support import as_far_as_supported
from rocm_migrate.codemods.tensorrt import adapter
from rocm_migrate.codemods.tensorrt.coverage import IMPORT_LINE, gaps


@file_rule(
    PYTHON_FILES,
    model=PythonSource,
    trigger=("tensorrt", "cuda", "network.add_"),
    narrow=IMPORT_LINE + r"|network\.add_",
)
def tensorrt_unsupported(source: PythonSource) -> Iterator[Finding]:
    for gap in source.fact(gaps):
        if gap.advice != adapter.PLUGIN:
            finding = fails_on_amd(gap.node, source, gap.message, blocking=gap.is_blocking(source))
            yield as_far_as_supported(finding, source.project)
