"""A script, a workflow or a Kubernetes manifest names an NVIDIA image.

```diff
run.sh:
! docker run pytorch/pytorch:2.8.0-cuda12.8-cudnn9-runtime
```

The finding has the nearest known ROCm image. Dockerfiles and Compose files get a generated ROCm
version instead.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Source, file_rule
from rocm_migrate.codemods.environments.files import SCRIPTS, ScriptSource

_IMAGE = (
    r"(?:(?<![\w./-])|(?<=docker://))(?:docker\.io/)?"
    r"(?:nvcr\.io/[\w./-]+|nvidia/cuda(?:gl)?(?=:)|pytorch/pytorch(?=:)|vllm/vllm-openai(?!-)"
    r"|tensorflow/tensorflow(?=:))(?::[\w.${}-]+)?"
)


@file_rule(
    SCRIPTS,
    model=ScriptSource,
    trigger=("nvidia", "nvcr.io", "/pytorch:", "/tensorflow:", "/vllm-openai"),
)
def nvidia_image(source: Source) -> Iterator[Finding]:
    from rocm_migrate.codemods.environments.scripts import script_of
    from rocm_migrate.facts import containers

    script = script_of(source)
    if script.is_yaml and re.search(r"(?m)^services:.*\n(?:\s*#.*\n)*\s+[^\s-]", script.text):
        return
    for found in script.matches(_IMAGE):
        nvidia = containers.nvidia_image(found[0])
        if nvidia:
            image = nvidia.counterpart()
            advice = (
                f"is built for CUDA. The nearest ROCm image is `{image.name}`."
                if image
                else nvidia.advice
            )
            yield script.manual(found.span(), f"`{found[0]}` {advice}")
