"""A TensorRT program exports its model with the ONNX exporter that PyTorch used before 2.9.

```diff
build.py:
  import tensorrt as trt
  import torch
  model = torch.load(path)
- torch.onnx.export(model, inputs, "model.onnx", dynamic_axes=axes)
+ rocm_compat.export_onnx(model, inputs, "model.onnx", dynamic_axes=axes)
```

AMD's current wheels have a newer PyTorch, whose default exporter refuses `dynamic_axes` for some
models that the older one takes. `export_onnx` makes the same call, and tries `dynamo=False` only if
that fails. A call that passes `dynamo` itself is left alone.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, Project, PythonSource, python_rule
from rocm_migrate.codemods.pytorch.own_support import as_far_as_supported
from rocm_migrate.codemods.tensorrt.coverage import uses_adapter
from rocm_migrate.languages.python.modules import files_importing

_MESSAGE = (
    "This call was written for PyTorch's older ONNX exporter. AMD's current wheels use a new one "
    "by default, which fails on some models. The fix tries the older exporter if that happens."
)


@python_rule(ast.Call, trigger="onnx.export", only_with="dynamic_axes")
def onnx_exporter(call: ast.Call, source: PythonSource) -> Iterator[Finding]:
    keywords = {keyword.arg for keyword in call.keywords}
    is_old = "dynamic_axes" in keywords and not keywords & {"dynamo", "dynamic_shapes"}
    if not is_old or source.called(call) != "torch.onnx.export":
        return
    if uses_adapter(source) or source.project.fact(_uses_tensorrt):
        edit = source.edit(call.func, f"{source.runtime.name}.export_onnx")
        finding = source.mechanical(call, _MESSAGE, source.runtime.fix(call, [edit], modules=()))
        yield as_far_as_supported(finding, source.project)


def _uses_tensorrt(project: Project) -> bool:
    return bool(files_importing(project, "tensorrt", through="rocm_compat"))
