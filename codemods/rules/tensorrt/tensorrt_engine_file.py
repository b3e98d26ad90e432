"""A checked-in TensorRT engine is compiled code for one NVIDIA GPU.

```diff
models/detector.engine:
! ftrt, which is how TensorRT starts an engine, and then binary data
```

Nothing can convert it. Build it again from its ONNX model or its build script, after `apply`.
An engine that rocm_compat built is not reported; it does not load on NVIDIA's TensorRT.
"""

from collections.abc import Iterator

from rocm_migrate.api import FileHead, Finding, file_rule
from rocm_migrate.codemods.tensorrt import adapter

_LFS_POINTER = b"version https://git-lfs"


@file_rule(("*.engine", "*.plan", "*.trt", "*.trtengine", "*.tensorrt"), model=FileHead)
def tensorrt_engine_file(source: FileHead) -> Iterator[Finding]:
    engines, head = adapter.engine_files(), source.data
    if head.startswith(engines.MAGIC):
        return
    # Exporters put their own header first. Other tools write `.plan` files too.
    is_binary = b"\0" in head or head.startswith(_LFS_POINTER)
    has_magic = any(magic in head for magic in engines.NVIDIA_MAGICS)
    is_ambiguous = source.name.lower().endswith(".plan") and source.name.lower() != "model.plan"
    if head.startswith(engines.NVIDIA_MAGICS) or (is_binary and (has_magic or not is_ambiguous)):
        message = "This TensorRT engine was built for one NVIDIA GPU, and does not load on AMD."
        rebuild = engines.REBUILD.format(trtexec="python -m rocm_compat.trtexec")
        yield source.manual((0, 0), f"{message} {rebuild}")
