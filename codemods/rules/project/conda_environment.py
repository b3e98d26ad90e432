"""A conda environment installs CUDA, or a PyTorch that is built for it.

```diff
environment.yml:
  dependencies:
!   - pytorch=2.1.0
!   - pytorch-cuda=11.8
environment-rocm.yml:
+ dependencies:
+   - pip:
+       - --extra-index-url https://download.pytorch.org/whl/rocm5.6
+       - torch==2.1.0+rocm5.6
```

Conda has no ROCm builds of PyTorch, so the generated file installs PyTorch, and the packages that
depend on it, with pip. The fix is unsafe when no ROCm build of the pinned version is known.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, TextFile, file_rule
from rocm_migrate.codemods.environments.files import YAML


@file_rule(YAML, model=TextFile, trigger="dependencies", narrow=r"^[^\s\w#]{0,3}dependencies\W?:")
def conda_environment(source: TextFile) -> Iterator[Finding]:
    from rocm_migrate.codemods.environments.conda import port_environment
    from rocm_migrate.codemods.environments.ports import findings_of

    return findings_of(source, port_environment(source.project, source.path))
