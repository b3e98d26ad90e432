"""DLA is an accelerator on NVIDIA's Jetson and Drive boards.

```diff
build.py:
  import tensorrt as trt
! config.default_device_type = trt.DeviceType.DLA
```

Remove the setting, and the layers run on the GPU. Without `BuilderFlag.GPU_FALLBACK` the build
fails; with it, or behind an option that is off by default, the finding does not block.
Setting `DLA_core`, or comparing with `DeviceType.DLA`, is harmless.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, dotted_name, python_rule
from rocm_migrate.codemods.pytorch.blocking import fails_on_amd
from rocm_migrate.codemods.tensorrt import adapter


@python_rule(ast.Attribute, trigger="DeviceType.DLA")
def tensorrt_dla(node: ast.Attribute, source: PythonSource) -> Iterator[Finding]:
    is_dla = f".{dotted_name(node)}".endswith(".DeviceType.DLA")
    if is_dla and not isinstance(source.parent(node), ast.Compare):
        falls_back = b"GPU_FALLBACK" in source.code
        outcome = "falls back to the GPU" if falls_back else "fails"
        message = f"This build asks for DLA, so it {outcome} on AMD. {adapter.DLA}."
        yield fails_on_amd(node, source, message, blocking=not falls_back)
