"""An environment installs CUDA, and is of a kind for which no ROCm version is generated.

```diff
pixi.toml:
  [dependencies]
! pytorch-cuda = "12.1"
```

This also covers `tox.ini` and the output of `conda list --export`.

Describe a second environment, without the toolkit and with PyTorch from a ROCm index.
`rocm-migrate doctor --gpu NAME` prints the pins.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, TextFile, file_rule, matches_globs
from rocm_migrate.codemods.environments.files import REQUIREMENTS
from rocm_migrate.codemods.environments.names import handles_rocm, is_for_other_hardware

_FROM_CONDA = (
    r"(?m)^(?:cuda|cuda-version|cudatoolkit|pytorch-cuda|pytorch-gpu) ?=(?!=)"
    r"|^(?:pytorch=\S*cuda|torch=[\d.]+(?:\+cu\d+)?=pypi)|^http\S*/(?:cudatoolkit|pytorch-cuda)-"
)
_FROM_PIP = r"^[^#\n]*(?:\+|/whl/)cu\d+"


@file_rule(("pixi.toml", "tox.ini", "spec*.txt", *REQUIREMENTS), model=TextFile)
def cuda_environment(source: TextFile) -> Iterator[Finding]:
    # The lines that pip can read in a requirements file are left to cuda-requirements.
    is_for_pip = matches_globs(source.path, REQUIREMENTS)
    found = re.search(_FROM_CONDA if is_for_pip else f"{_FROM_CONDA}|{_FROM_PIP}", source.string)
    if not found or is_for_other_hardware(source.project, source.path):
        return
    where = source.place(found.span())
    if handles_rocm(source.string):
        yield source.works(where, "This is for NVIDIA, and the file has a part for ROCm too.")
    else:
        advice = (
            "Describe one for ROCm, with the pins that `rocm-migrate doctor --gpu NAME` prints."
        )
        yield source.manual(
            where,
            f"This environment installs CUDA, and no ROCm version of it is generated. {advice}",
            blocking=False,
        )
