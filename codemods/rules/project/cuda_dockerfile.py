"""A Dockerfile starts from an NVIDIA image, or installs CUDA.

```diff
Dockerfile:
! FROM nvidia/cuda:12.4.1-devel-ubuntu22.04
Dockerfile.rocm:
+ FROM rocm/dev-ubuntu-22.04:...-complete
```

The generated file has the nearest known ROCm image, ROCm wheels, and the ROCm versions of the files
that it installs. Manual work gets a `TODO(rocm)` comment. An image with no
ROCm equivalent, such as one for Jetson, gets no such file.

Unsafe when no ROCm build of the pinned PyTorch is known.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, TextFile, file_rule, matches_globs
from rocm_migrate.languages.dockerfile_names import DOCKERFILES, NOT_DOCKERFILES


@file_rule(DOCKERFILES, model=TextFile)
def cuda_dockerfile(source: TextFile) -> Iterator[Finding]:
    if matches_globs(source.path, NOT_DOCKERFILES):
        return
    from rocm_migrate.codemods.environments.compose import built_for_gpu
    from rocm_migrate.codemods.environments.docker.images import port_dockerfile
    from rocm_migrate.codemods.environments.ports import findings_of

    port = port_dockerfile(source.project, source.path)
    if port.findings and (port.names_cuda or source.path in source.project.fact(built_for_gpu)):
        yield from findings_of(source, port)
