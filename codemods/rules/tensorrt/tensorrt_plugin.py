"""A custom TensorRT plugin is CUDA code that is linked with TensorRT.

```diff
serve.py:
  import ctypes
  import tensorrt as trt
! ctypes.CDLL("libmyplugins.so")
! creator = trt.get_plugin_registry().get_plugin_creator("MyLayer", "1")
```

Express the operator in standard ONNX operators, or port its kernel to HIP as a MIGraphX custom
operator. EfficientNMS_TRT, BatchedNMS_TRT and BatchedNMSDynamic_TRT work as they are.
"""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import PYTHON_FILES, Finding, PythonSource, file_rule
from rocm_migrate.codemods.tensorrt import adapter
from rocm_migrate.codemods.tensorrt.coverage import IMPORT_LINE, all_nodes, gaps

_LOADERS = ("ctypes.CDLL", "ctypes.cdll.LoadLibrary", "ctypes.WinDLL")
_CREATORS = ("get_plugin_creator", "get_creator")
_USES_TENSORRT = re.compile(rb"tensorrt|\btrt\.")


@file_rule(
    PYTHON_FILES,
    model=PythonSource,
    trigger=("tensorrt", "get_plugin_"),
    narrow=IMPORT_LINE + "|get_plugin_",
)
def tensorrt_plugin(source: PythonSource) -> Iterator[Finding]:
    if not _USES_TENSORRT.search(source.code):
        return
    advice = adapter.PLUGIN
    for gap in source.fact(gaps):
        if gap.advice == advice:
            yield source.manual(gap.node, gap.message, blocking=gap.is_blocking(source))
    for call in all_nodes(source):
        if not isinstance(call, ast.Call) or not call.args:
            continue
        name = _literal(call.args[0], source)
        if getattr(call.func, "attr", getattr(call.func, "id", "")) in _CREATORS:
            if name and not adapter.has_plugin(name):
                yield source.manual(call, f"rocm_compat has no plugin `{name}`: {advice}.")
        elif source.called(call) in _LOADERS:
            library = name or source.text(call.args[0])
            if "nvinfer" in library:
                cure = "load it only on NVIDIA machines: rocm_compat's plugins need no library"
                yield source.manual(call, f"`{library}` is part of TensorRT; {cure}.")
            elif re.search("(?i)plugin|trt|tensorrt|layer", library):
                yield source.manual(call, f"`{library}` holds TensorRT plugins: {advice}.")


def _literal(node: ast.expr, source: PythonSource) -> str | None:
    values = source.names.values(node) if isinstance(node, ast.Name) else [node]
    if len(values) == 1 and isinstance(values[0], ast.Constant):
        return str(values[0].value)
    return None
