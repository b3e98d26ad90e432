"""A package that is built on NVIDIA's TensorRT, such as `torch_tensorrt`.

```diff
serve.py:
  import torch
! import torch_tensorrt
! model = torch.compile(model, backend="tensorrt")
```

Such a package loads the real TensorRT itself, so rocm_compat cannot replace it. The finding
names what does the same job on ROCm. It does not block if the import is inside
`try ... except ImportError`.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, imported_by, python_rule
from rocm_migrate.codemods.pytorch.blocking import fails_on_amd
from rocm_migrate.codemods.tensorrt.coverage import full_name
from rocm_migrate.languages.python.modules import is_own_module

_TORCH = 'use torch_migraphx and `torch.compile(backend="migraphx")`, or plain `torch.compile`'
_ONNX = "run the ONNX model with rocm_compat.tensorrt, or with ONNX Runtime's MIGraphX provider"
_TENSORFLOW = "use tensorflow-rocm without the conversion, or export the model to ONNX"
_INSTEAD = {
    "torch_tensorrt": _TORCH,
    "tensorrt_llm": "serve the model with the ROCm build of vLLM or SGLang",
    "tensorrt_rtx": _ONNX,
    "tensorrt_lean": _ONNX,
    "tensorrt_dispatch": _ONNX,
    "onnx_tensorrt": _ONNX,
    "tensorflow.python.compiler.tensorrt": _TENSORFLOW,
    "tensorflow.contrib.tensorrt": _TENSORFLOW,
}


@python_rule(
    ast.Import,
    ast.ImportFrom,
    ast.keyword,
    trigger="tensorrt",
    narrow=r"import|from|backend",
)
def tensorrt_frontend(
    node: ast.Import | ast.ImportFrom | ast.keyword, source: PythonSource
) -> Iterator[Finding]:
    if isinstance(node, ast.keyword):
        backend = node.value.value if isinstance(node.value, ast.Constant) else None
        is_compile = source.called(source.parent(node)) == "torch.compile"
        if is_compile and backend in ("tensorrt", "torch_tensorrt"):
            message = f"This back end needs NVIDIA's TensorRT, so it fails on AMD: {_TORCH}."
            yield fails_on_amd(node, source, message)
        return
    names = [full_name(item) + "." for item in imported_by(node)]
    for package, instead in _INSTEAD.items():
        is_imported = any(name.startswith(package + ".") for name in names)
        if is_imported and not is_own_module(source, package.partition(".")[0]):
            message = f"`{package}` needs NVIDIA's TensorRT, so it fails on AMD: {instead}."
            yield fails_on_amd(node, source, message, blocking=not source.is_import_guarded(node))
