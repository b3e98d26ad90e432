"""A Compose service asks for an NVIDIA GPU, or runs an NVIDIA image.

```diff
compose.yml:
  services:
    train:
!     runtime: nvidia
compose.rocm.yml:
+ services:
+   train:
+     devices:
+       - /dev/kfd
+       - /dev/dri
+     group_add:
+       - video
+     runtime: runc
```

The fix adds an override, for `docker compose -f compose.yml -f compose.rocm.yml up`. It builds from
the generated `Dockerfile.rocm`, and takes NVIDIA's reservations away with `!reset`.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, TextFile, file_rule
from rocm_migrate.codemods.environments.files import YAML


@file_rule(YAML, model=TextFile, trigger="services", narrow=r"^[^\s\w#]{0,3}services\W?:")
def compose_gpu(source: TextFile) -> Iterator[Finding]:
    from rocm_migrate.codemods.environments.compose import port_compose
    from rocm_migrate.codemods.environments.ports import findings_of

    return findings_of(source, port_compose(source.project, source.path))
