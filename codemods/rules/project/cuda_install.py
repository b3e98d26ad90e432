"""A script, a workflow or a notebook installs packages that are built for CUDA.

```diff
install.sh:
! pip install torch==2.4.1 --index-url https://download.pytorch.org/whl/cu121
  pip install numpy
```

The finding has the command for ROCm. A plain `pip install torch` is not reported, because it keeps
an installed ROCm build. Nor is a pinned one in a workflow, whose runner may have no GPU at all.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Source, file_rule, matches_globs
from rocm_migrate.codemods.environments.files import SCRIPTS, ScriptSource


@file_rule(
    SCRIPTS,
    model=ScriptSource,
    trigger=("install", "create"),
    narrow=r"(?i)pip|conda|mamba|apt|yum|dnf",
)
def cuda_install(source: Source) -> Iterator[Finding]:
    from rocm_migrate.codemods.environments.installs import (
        Environment,
        advice_for,
        read_install,
        start_of,
    )
    from rocm_migrate.codemods.environments.scripts import script_of

    script = script_of(source)
    for command in script.commands:
        install = read_install(command, script.variables)
        if install is None:
            continue
        install.port(
            Environment(on_windows=matches_globs(source.path, ("*.bat", "*.cmd", "*.ps1")))
        )
        is_pinned = install.replaces_torch and not script.is_yaml
        if not install.outcomes or not (install.names_cuda or is_pinned):
            continue
        start, end = start_of(command), command[-1].end
        start += script.text[start] in "!%@"
        yield script.manual((start, end), advice_for(install, script.text, start))
