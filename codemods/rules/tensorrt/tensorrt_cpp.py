"""C++ code includes TensorRT's headers.

```diff
serve.cpp:
! #include <NvInfer.h>
```

rocm_compat covers the Python API only. Port inference code to MIGraphX's C++ API
(`migraphx/migraphx.hpp`) or ONNX Runtime's, and a plugin to a MIGraphX custom operator.
Each file is reported once.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Source, file_rule

_FILES = tuple(
    f"*.{suffix}"
    for suffix in ["c", "cc", "cpp", "cxx", "cu", "cuh", "h", "hh", "hpp", "hxx", "inl"]
)
_COMMENT_OR_INCLUDE = re.compile(
    rb"""(?msx) //[^\n]* | /\*.*?\*/ | "(?:\\.|[^"\\\n])*"
    | (?P<include>\#[ \t]*include[ \t]*[<"](?:[\w./]*/)?(?P<header>Nv(?:Infer|Onnx)\w*\.h)[>"])"""
)
_PLUGIN = re.compile(rb"\bIPlugin(?:V\d|Creator)")


@file_rule(_FILES, trigger=("NvInfer", "NvOnnx"))
def tensorrt_cpp(source: Source) -> Iterator[Finding]:
    found = next((m for m in _COMMENT_OR_INCLUDE.finditer(source.code) if m["include"]), None)
    if found is None:
        return
    advice = "port this file to MIGraphX's C++ API (migraphx/migraphx.hpp) or to ONNX Runtime's"
    if _PLUGIN.search(source.code):
        advice = "express this plugin in standard ONNX operators, or as a MIGraphX custom operator"
    header = found["header"].decode()
    yield source.manual(
        found.span(),
        f"`{header}` is TensorRT's C++ API, so this file does not build on AMD: {advice}.",
    )
