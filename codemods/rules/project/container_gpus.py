"""A command gives a container an NVIDIA GPU.

```diff
run.sh:
! docker run --gpus all app    # on ROCm: --device /dev/kfd --device /dev/dri --group-add video
! apptainer exec --nv app.sif  # on ROCm: --rocm
```

Nothing is rewritten, since the script has to keep working on NVIDIA. The finding has the options to
use, in scripts, Makefiles, workflows and `devcontainer.json`.
"""

import json
import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Source, file_rule
from rocm_migrate.codemods.environments.files import SCRIPTS, ScriptSource
from rocm_migrate.languages.text import one_line

_OPTION = (
    r"""(?<![\w-])(?:--gpus(?![\w-])(?:(?:[= ]+|", *")(?:'[^'\n]*'|\\?"[^"\n]*"|[^\s"']+))?"""
    r"""|--runtime(?:[= ]+|", *")["']?nvidia|--device[= ]+["']?nvidia\.com/gpu[\w=]*"""
    r"|nvidia-docker(?= +(?:run|create))|--nv(?![\w-]))"
)
# Training scripts have a `--gpus` of their own.
_STARTS_CONTAINER = (
    r"(?i)(?:docker|podman|nerdctl)\S* +(?:container +)?(?:run|create)|options:|runArgs"
    r"|\.inside\(|^\s*args +['\"]"
    r"|(?:docker|gpu)\w*(?:args|opt|flag)\w*\W?="
)


@file_rule(SCRIPTS, model=ScriptSource, trigger=("--gpus", "nvidia", "--nv"))
def container_gpus(source: Source) -> Iterator[Finding]:
    from rocm_migrate.codemods.environments.scripts import script_of
    from rocm_migrate.facts.containers import gpu_options

    script = script_of(source)
    options = gpu_options()
    for found in script.matches(_OPTION):
        before = _command_before(script.text, found.start())
        is_listed = '",' in found[0] or "runArgs" in before
        option = re.sub(r'", *"', " ", one_line(found[0]))
        message = f"`{option}` asks for an NVIDIA GPU. For an AMD GPU, use "
        if found[0] == "--nv":
            if re.search(r"(?i)apptainer|singularity", before):
                yield script.manual(found.span(), f"{message}`--rocm`.")
        elif found[0] == "nvidia-docker":
            yield script.manual(found.span(), f"{message}`docker run {options}`.")
        elif "nvidia" in found[0] or _is_for_the_engine(before):
            chosen = re.search(r"(?:device|gpu)=(\d+(?:,\d+)*)", found[0])
            only = f" -e ROCR_VISIBLE_DEVICES={chosen[1]}" if chosen else ""
            advice = json.dumps((options + only).split())[1:-1] if is_listed else options + only
            yield script.manual(found.span(), f"{message}`{advice}`.")


def _command_before(text: str, at: int) -> str:
    """Back to the start of the command, or of the list of arguments."""
    before = re.sub(
        r"[\\`^][ \t]*\n|(?<=[,\[(]|>|-)[ \t]*\n|\n(?=[ \t]+--)", " ", text[max(at - 4000, 0) : at]
    )
    return re.split(r"\n|&&|;", before)[-1]


def _is_for_the_engine(before: str) -> bool:
    return bool(re.search(_STARTS_CONTAINER, before)) and not re.search(r"\.(?:py|sh)\s", before)
