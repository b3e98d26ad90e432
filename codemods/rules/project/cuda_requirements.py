"""A requirements file installs wheels that are built for CUDA.

```diff
requirements.txt:
! torch==2.1.0+cu118
! nvidia-cudnn-cu11==8.7.0.84
requirements-rocm.txt:
+ --extra-index-url https://download.pytorch.org/whl/rocm5.6
+ torch==2.1.0+rocm5.6
```

On Linux even a plain `torch` is the CUDA build. The original stays as it is, and the fix adds a
second file that keeps the project's PyTorch version, on the newest ROCm index that has it.

CuPy, xformers, flash-attn and bitsandbytes get the build that matches that PyTorch.

The fix is unsafe when a pinned version has no known ROCm build. The generated file then has the
nearest version that does.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, TextFile, file_rule
from rocm_migrate.codemods.environments.files import REQUIREMENTS


@file_rule(REQUIREMENTS, model=TextFile)
def cuda_requirements(source: TextFile) -> Iterator[Finding]:
    from rocm_migrate.codemods.environments.ports import findings_of
    from rocm_migrate.codemods.environments.requirements import port_requirements

    return findings_of(source, port_requirements(source.project, source.path))
