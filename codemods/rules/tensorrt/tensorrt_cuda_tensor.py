"""A TensorRT wrapper insists on PyTorch's CUDA tensors. That works on ROCm, and fails with no GPU.

```diff
serve.py:
  import tensorrt as trt
  import torch
- assert images.is_cuda
+ assert images.device.type == rocm_compat.device().type
- assert "cuda" in mask.device.type
+ assert rocm_compat.device().type in mask.device.type
- free = torch._C._cuda_cudaCachingAllocator_raw_delete
+ free = torch.cuda.caching_allocator_delete
```

With no GPU, the ported program's tensors are on the CPU, where the adapter reads them. The fix
makes the assertion ask for the device that is in use, so on a GPU it tests the same thing.
The private function, which an `IGpuAllocator` often calls, is missing from a CPU build of PyTorch.
Its public name is in every build.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Edit, Finding, Fix, PythonSource, dotted_name, python_rule
from rocm_migrate.codemods.pytorch.input_checks import cuda_checks_in
from rocm_migrate.codemods.pytorch.portable import portable
from rocm_migrate.codemods.tensorrt.coverage import uses_adapter

_PRIVATE_FREE = "torch._C._cuda_cudaCachingAllocator_raw_delete"


@python_rule(
    ast.Assert,
    ast.Attribute,
    trigger="cuda",
    narrow=r"assert\b|_raw_delete",
    only_with="tensorrt",
)
def tensorrt_cuda_tensor(
    node: ast.Assert | ast.Attribute, source: PythonSource
) -> Iterator[Finding]:
    if isinstance(node, ast.Assert):
        edits = [_for_any_device(check, source) for check in cuda_checks_in(node.test, source)]
        if edits:
            yield portable(node.test, source, "This assertion", edits)
    elif dotted_name(node) == _PRIVATE_FREE and uses_adapter(source):
        fix = Fix([source.edit(node, "torch.cuda.caching_allocator_delete")])
        yield source.works(node, "This function exists on ROCm, but not in a CPU build.", fix)


def _for_any_device(check: ast.expr, source: PythonSource) -> Edit:
    chosen = f"{source.runtime.name}.device().type"
    if isinstance(check, ast.Attribute):
        return source.edit(source.attribute_span(check), f"device.type == {chosen}")
    return source.edit(check, chosen)
