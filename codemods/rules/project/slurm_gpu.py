"""A batch job asks for a kind of NVIDIA GPU, or loads a CUDA module.

```diff
train.sbatch:
! #SBATCH --gres=gpu:a100:4
! module load cuda/12.1
```

Ask for `--gres=gpu:4`, or use your site's name for its AMD GPUs, and load the `rocm` module.

A request by number alone, such as `--gres=gpu:4`, works for both vendors.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Source, file_rule
from rocm_migrate.codemods.environments.files import SHELL_SCRIPTS, YAML, ScriptSource

_REQUEST = r"(--gres[= ]gpu|--gpus(?:-per-\w+)?|--constraint|--partition|-[CGp])([=: ]\S+)?"
_NVIDIA_TYPE = (
    r"(?i)(?<![\w.-])[\w.-]*?(?:(?<![a-z\d])(?:g?[abhpv][12]00|[al][134]0s?|[tl]4|k80|a[456]000)(?!\d)"
    r"|nvidia|tesla|[rg]tx|titan|volta|ampere|hopper)[\w.-]*"
)
_MODULE = r"\b(?:module +(?:load|add)|ml) +[^\n#;&]{0,300}?\b((?i:cuda|cudnn|nccl|nvhpc)\S*)"


@file_rule(
    (*SHELL_SCRIPTS, *YAML),
    model=ScriptSource,
    trigger=("SBATCH", "--gres", "--gpus", "module ", "ml "),
)
def slurm_gpu(source: Source) -> Iterator[Finding]:
    from rocm_migrate.codemods.environments.scripts import script_of

    script = script_of(source)
    jobs = r"(?m)^(?:#SBATCH|[^#\n]*\b(?:srun|sbatch|salloc))\b(?:.*\\\n)*[^#\n]*"
    for job in re.finditer(jobs, script.text):
        options = re.split(r"\s(?:python|torchrun|bash|sh)\b", job[0])[0]
        end = job.start() + len(options)
        for found in re.compile(rf"(?<!\S){_REQUEST}(?!\S)").finditer(
            script.text, job.start(), end
        ):
            kind = re.search(_NVIDIA_TYPE, found[2] or "")
            is_count = found[1].startswith(("--g", "-G"))
            if kind:
                plain = re.sub(rf"{re.escape(kind[0])}:|:{re.escape(kind[0])}$", "", found[0])
                advice = f"Use `{plain}`, or" if is_count and plain != found[0] else "Use"
                message = (
                    f"`{kind[0]}` is an NVIDIA GPU. {advice} your site's name for its AMD GPUs."
                )
                yield script.manual(found.span(), message)
            elif is_count:
                yield script.works(found.span(), f"`{found[0]}` asks for AMD GPUs in the same way.")
    for found in script.matches(_MODULE):
        advice = "Use `module load rocm`; `module avail rocm` shows your site's name for it."
        yield script.manual(found.span(1), f"`{found[1]}` is a module for NVIDIA GPUs. {advice}")
