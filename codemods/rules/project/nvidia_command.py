"""A script, a workflow or a notebook runs one of NVIDIA's programs, or sets up its toolkit.

```diff
build.sh:
! GPUS=$(nvidia-smi -L | wc -l)          # on ROCm: amd-smi, whose options and output differ
! nvcc -o app app.cu                     # on ROCm: hipcc
! ffmpeg -i a.mp4 -c:v h264_nvenc b.mp4  # on ROCm: h264_vaapi
! export TORCH_CUDA_ARCH_LIST="8.0 9.0"  # on ROCm: PYTORCH_ROCM_ARCH="gfx90a;gfx942"
```

A command that only shows something, or whose failure the script handles, does not block a port.
Nor does a profiler, or a command in CI or in a script that sets up a machine. The build rules judge
nvcc, in Makefiles and in scripts.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rocm_migrate.api import Finding, Source, file_rule, matches_globs
from rocm_migrate.codemods.environments.files import SCRIPTS, ScriptSource
from rocm_migrate.codemods.environments.names import is_for_development
from rocm_migrate.facts import load_table
from rocm_migrate.languages.shell import Command, program

if TYPE_CHECKING:
    from rocm_migrate.codemods.environments.scripts import Script

_LEADS = r"then|do|else|if|!|\{|-|[\w-]+:|\w+=.*|sudo|time|exec|watch|srun|-\w+|[\d.]+"
_SETS_UP_A_MACHINE = r"(?i)install|setup|env|info|monitor|collect|clock|jenkinsfile|\.(?:def|json)$"
_SETUP = r"(?<=\w)/(?:setup-cuda|cuda-toolkit)@\S+|developer\.download\.nvidia\.com/compute/\S+"
_SETUP += r"|(?<=/features/)nvidia-cuda\b"


@file_rule(
    SCRIPTS,
    model=ScriptSource,
    trigger=("nv", "nsys ", "ncu ", "cuda", "CUDA_ARCH", "_cuvid"),
    narrow=r"nvidia|nvcc|nvprof|nsys |ncu |cuda-|-cuda|CUDA_ARCH|_nvenc|_cuvid|-hwaccel|scale_cuda",
)
def nvidia_command(source: Source) -> Iterator[Finding]:
    from rocm_migrate.codemods.environments.scripts import script_of
    from rocm_migrate.facts.containers import common_targets

    script = script_of(source)
    is_makefile = matches_globs(source.path, ["makefile"])
    is_run_by_users = not (
        script.is_yaml
        or is_for_development(source.project, source.path)
        or re.search(_SETS_UP_A_MACHINE, source.name)
    )
    for command in () if is_makefile else script.commands:
        yield from _check_command(command, script, is_run_by_users)
    if setup := next(script.matches(_SETUP), None):
        advice = "For ROCm, use a `rocm/dev-ubuntu-24.04` container, or AMD's installer."
        yield script.manual(setup.span(), f"This installs CUDA. {advice}")
    for found in script.matches(r"\bTORCH_CUDA_ARCH_LIST(?=[=:])"):
        advice = f'On a machine with no GPU, set `PYTORCH_ROCM_ARCH="{common_targets()}"`.'
        yield script.works(found.span(), f"ROCm ignores this, and builds for its GPUs. {advice}")


def _check_ffmpeg(command: Command, script: Script, is_run_by_users: bool) -> Iterator[Finding]:
    facts = load_table("tools")["ffmpeg"]
    if found := re.search(facts["pattern"], " ".join(word.text for word in command)):
        before, after = script.before(command[0].start), script.after(command[-1].end)
        is_tested = command[0].text in ("if", "elif") or "||" in before + after
        span, message = (command[0].start, command[-1].end), f"`{found[0]}` {facts['advice']}"
        yield script.manual(span, message, blocking=is_run_by_users and not is_tested)


def _check_command(command: Command, script: Script, is_run_by_users: bool) -> Iterator[Finding]:
    if script.is_notebook and len(command) > 2 and command[1].text == "=":  # `out = !nvidia-smi`
        command = command[2:] if command[2].text.startswith("!") else command
    word = next((word for word in command if not re.fullmatch(_LEADS, word.text)), command[0])
    name = program(word)
    if name == "ffmpeg":
        yield from _check_ffmpeg(command, script, is_run_by_users)
    instead = load_table("tools")["programs"].get(name)
    is_data = word.text.startswith("-") or (len(command) == 1 and name != "nvidia-smi")
    if not instead or is_data:
        return
    before, after = script.before(word.start), script.after(command[-1].end)
    is_python = script.is_notebook and name != "nvidia-smi" and "!" not in before + word.text
    is_label = script.is_yaml and len(command) <= 2 and name != "nvidia-smi"
    if is_python or is_label or re.search(r"\bname:", before):
        return
    message = f"A ROCm machine has no `{name}`. Use `{instead}` there, whose options differ."
    is_tested = re.search(r"\b(?:if|elif|while) ", before) or "||" in after
    is_looked_for = script.looks_for(name, before=word.start)
    is_query = name == "nvidia-smi" or command[-1].text in ("-V", "--version")
    stops = script.stops_on_error
    is_shown = is_query and not (stops or re.search(r"[(`=]", before) or re.search(r"[>&]", after))
    if is_tested or is_looked_for or is_shown:
        yield script.works(word.span, f"{message} The script continues without it.")
    else:
        # Profilers are optional, and the build rules judge whether a script's nvcc is needed.
        is_needed = name == "nvidia-smi" or (script.is_notebook and name == "nvcc" and not is_query)
        yield script.manual(word.span, message, blocking=is_needed and is_run_by_users)
