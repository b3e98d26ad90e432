"""A Kubernetes manifest asks for an NVIDIA GPU.

```diff
job.yaml:
  apiVersion: v1
  kind: Pod
  spec:
!   runtimeClassName: nvidia  # on ROCm: remove it
    containers:
      - resources:
          limits:
!           nvidia.com/gpu: 2  # on ROCm: amd.com/gpu
```

The cluster needs AMD's device plugin. Node selectors and tolerations differ between clusters, so
you have to adapt them. Templates, such as Helm's, are read too.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Source, file_rule
from rocm_migrate.codemods.environments.files import YAML, ScriptSource

_REQUEST = (
    r"""nvidia\.com/(?:gpu|mig-[\w.]+)["']?[ \t]*:[ \t]*(?P<count>\{\{.*?\}\}|[^\s,}]+)"""
    r"""|(?P<runtime>runtimeClassName:[ \t]*["']?nvidia)"""
    r"|(?<![\w./])nvidia\.com/[\w.-]+(?![\w.=-])|accelerator\W*:[ \t\"']*nvidia-[\w-]+"
)


@file_rule((*YAML, "*.tpl"), model=ScriptSource, trigger="nvidia")
def kubernetes_gpu(source: Source) -> Iterator[Finding]:
    from rocm_migrate.codemods.environments.scripts import script_of

    script = script_of(source)
    for found in script.matches(_REQUEST):
        if found["count"]:
            advice = f"Ask for `amd.com/gpu: {found['count']}`, with AMD's device plugin installed."
        elif found["runtime"]:
            advice = "Remove `runtimeClassName`: AMD's device plugin needs none."
        else:
            advice = "Use the label or taint of your AMD nodes, such as `amd.com/gpu`."
        yield script.manual(found.span(), f"This asks for a node with an NVIDIA GPU. {advice}")
