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
The finding does not block where the program goes on without its library of plugins.
"""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import PYTHON_FILES, Finding, PythonSource, file_rule
from rocm_migrate.codemods.pytorch.blocking import fails_on_amd
from rocm_migrate.codemods.tensorrt import adapter
from rocm_migrate.codemods.tensorrt.coverage import IMPORT_LINE, all_nodes, gaps, is_survived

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
    calls = [call for call in all_nodes(source) if isinstance(call, ast.Call) and call.args]
    skipped: set[ast.AST] = set()  # what comes after a load that fails, in the same `try`
    for call in calls:
        if source.called(call) in _LOADERS and (message := _about_library(call.args[0], source)):
            is_optional = is_survived(call, source, "OSError")
            if source.guards.is_caught(call, "OSError"):
                statement = source.syntax.statement_of(call)
                block = source.syntax.block_of(statement)
                skipped.update(block[block.index(statement) + 1 :])
            yield fails_on_amd(call, source, message, blocking=not is_optional)

    def is_reached(node: ast.AST) -> bool:
        return skipped.isdisjoint(source.syntax.ancestors(node))

    for gap in source.fact(gaps):
        if gap.advice == advice:
            blocking = gap.is_blocking(source) and is_reached(gap.node)
            yield fails_on_amd(gap.node, source, gap.message, blocking=blocking)
    for call in calls:
        is_creator = getattr(call.func, "attr", getattr(call.func, "id", "")) in _CREATORS
        if is_creator and (name := _literal(call.args[0], source)) and not adapter.has_plugin(name):
            message = f"rocm_compat has no plugin `{name}`, so this gives None on AMD: {advice}."
            yield fails_on_amd(call, source, message, blocking=is_reached(call))


def _about_library(path: ast.expr, source: PythonSource) -> str | None:
    library = _literal(path, source) or source.text(path)
    if "nvinfer" in library:
        return (
            f"`{library}` is part of TensorRT, so loading it fails on AMD. Load it only on NVIDIA "
            "machines, as rocm_compat's plugins need no library."
        )
    if re.search("(?i)plugin|trt|tensorrt|layer", library):
        return f"`{library}` contains TensorRT plugins, and does not load on AMD: {adapter.PLUGIN}."
    return None


def _literal(node: ast.expr, source: PythonSource) -> str | None:
    values = source.names.values(node) if isinstance(node, ast.Name) else [node]
    if len(values) == 1 and isinstance(values[0], ast.Constant):
        return str(values[0].value)
    return None
