"""Python code loads NVIDIA's CUDA runtime with ctypes, which fails on an AMD machine.

```diff
device.py:
  import ctypes
- runtime = ctypes.CDLL("libcudart.so")
+ runtime = rocm_compat.load_cudart("libcudart.so")
  runtime.cudaSetDevice(0)
```

The fix loads it through rocm_compat. On an NVIDIA machine that is still the same library. Anywhere
else it offers the functions for memory, streams, events and devices, on HIP. There is no fix if the
file calls any other.
"""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, python_rule
from rocm_migrate.codemods.pytorch.blocking import fails_on_amd
from rocm_migrate.codemods.tensorrt import adapter
from rocm_migrate.codemods.tensorrt.coverage import all_nodes

_LOADERS = ("ctypes.CDLL", "ctypes.cdll.LoadLibrary")
_FILE = re.compile(r"(?:.*[/\\])?(?:libcudart\.so[\d.]*|cudart64_\d+\.dll)")


@python_rule(ast.Call, trigger=("libcudart", "cudart64_"))
def cudart_library(call: ast.Call, source: PythonSource) -> Iterator[Finding]:
    name = call.args[0] if call.args and source.called(call) in _LOADERS else None
    if not (isinstance(name, ast.Constant) and _FILE.fullmatch(str(name.value))):
        return
    message = f"`{name.value!s}` is NVIDIA's CUDA runtime, and an AMD machine does not have it."
    used = {
        node.attr
        for node in all_nodes(source)
        if isinstance(node, ast.Attribute) and re.match(r"cuda[A-Z]", node.attr)
    }
    lacking = sorted(function for function in used if not adapter.has_cudart_function(function))
    is_probe = source.guards.is_caught(call, "OSError")
    if lacking or is_probe or not used:
        advice = "On AMD, load `libamdhip64.so` and call its `hip` functions, or ask PyTorch."
        yield fails_on_amd(call, source, f"{message} {advice}", blocking=not is_probe)
        return
    edit = source.edit(call.func, f"{source.runtime.name}.load_cudart")
    message += " Load it through rocm_compat, which runs the same functions on HIP."
    yield source.mechanical(call, message, source.runtime.fix(call, [edit], ["cudart"]))
