"""`pyproject.toml`, `setup.py`, `setup.cfg` or a `Pipfile` depends on wheels built for CUDA.

```diff
pyproject.toml:
  [project]
  name = "app"
! dependencies = ["torch==2.8.0"]
requirements-rocm.txt:
+ --extra-index-url https://download.pytorch.org/whl/rocm6.4
+ torch==2.8.0+rocm6.4
```

Package metadata cannot name an index, so the fix adds a requirements file to install first. It has
the dependencies, and those of an extra such as `gpu` or `cu128`, with the PyTorch version of the
lock file. Other extras are optional, and do not block a port. `setup.py` is read, and never run.

Unsafe when no ROCm build of the pinned version is known.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, TextFile, file_rule
from rocm_migrate.codemods.environments.files import MANIFESTS


@file_rule(MANIFESTS, model=TextFile, trigger=("dependencies", "require", "[packages]"))
def package_dependencies(source: TextFile) -> Iterator[Finding]:
    from rocm_migrate.codemods.environments.package_requirements import port_package
    from rocm_migrate.codemods.environments.ports import findings_of

    port = port_package(source.project, source.path)
    yield from findings_of(source, port)
    yield from port.harmless
