"""`TORCH_CUDA_ARCH_LIST` means nothing on ROCm, and does no harm.

```diff
setup.py:
  import os
  from torch.utils.cpp_extension import CUDAExtension
! os.environ["TORCH_CUDA_ARCH_LIST"] = "8.0;9.0"
```

PyTorch builds for the AMD GPUs that it sees. `PYTORCH_ROCM_ARCH="gfx942;gfx1100"` names others, and
`pip install --no-build-isolation` keeps pip from building against a CUDA build of PyTorch.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, python_rule


@python_rule(ast.Constant, trigger="TORCH_CUDA_ARCH_LIST", files=("setup.py",))
def extension_architectures(text: ast.Constant, source: PythonSource) -> Iterator[Finding]:
    if text.value == "TORCH_CUDA_ARCH_LIST":
        yield source.works(
            text,
            "ROCm ignores this and builds for the GPUs that it sees, or for PYTORCH_ROCM_ARCH.",
        )
