"""A build system that gets no switch for HIP compiles CUDA sources.

```diff
meson.build:
! project('app', 'cpp', 'cuda')
  executable('app', 'main.cu')
main.cu:
  __global__ void fill(int *values) { *values = 1; }
```

That is Meson, Bazel, autotools, Visual Studio, SCons, Waf, xmake, Premake, qmake, Cargo, or a
script that runs nvcc. It blocks, unless CMake, Make or PyTorch builds the same sources.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, TextFile, file_rule, matches_globs, paths
from rocm_migrate.hipify.analysis.own_port import own_port
from rocm_migrate.hipify.build.unported import unbuilt_sources
from rocm_migrate.system.wording import first_of

_WITH_HIPCC = "compiles the .hip files with hipcc"
_SYSTEMS = {
    ("meson.build",): ("Meson", f"a custom_target() that {_WITH_HIPCC}"),
    ("BUILD", "BUILD.bazel", "BUCK"): ("Bazel", f"a rule that {_WITH_HIPCC}"),
    ("configure.ac", "configure.in"): ("autotools", f"a rule that {_WITH_HIPCC}"),
    ("*.vcxproj",): ("Visual Studio", "a configuration that uses the HIP SDK's extension"),
    ("SConstruct", "SConscript"): ("SCons", f"a builder that {_WITH_HIPCC}"),
    ("wscript",): ("Waf", f"a task that {_WITH_HIPCC}"),
    ("xmake.lua",): ("xmake", f"a rule that {_WITH_HIPCC}"),
    ("premake?.lua",): ("Premake", f"a rule that {_WITH_HIPCC}"),
    ("*.pro", "*.pri"): ("qmake", f"an extra compiler that {_WITH_HIPCC}"),
    ("build.rs",): ("Cargo", f"a feature that {_WITH_HIPCC}"),
    ("*.sh", "*.bash", "*.bat", "*.cmd", "*.ps1"): ("script", f"a branch that {_WITH_HIPCC}"),
}
_COMPILES_CUDA = re.compile(
    r"""(?i)\.cu\b|\bnvcc\b|["']cuda["']|cuda_(?:library|binary)|<CudaCompile\b|\.cuda\(true"""
)
_SOURCE = re.compile(r"[\w.+-]*\.cu\b")


@file_rule(
    [glob for globs in _SYSTEMS for glob in globs],
    model=TextFile,
    trigger=(".cu", "nvcc", "NVCC", "cuda", "CudaCompile"),
)
def unported_build(file: TextFile) -> Iterator[Finding]:
    from rocm_migrate.languages.shell import commands, program

    names = (names for globs, names in _SYSTEMS.items() if matches_globs(file.path, globs))
    system, addition = next(names, _SYSTEMS[next(reversed(_SYSTEMS))])
    text = re.sub(r"(?m)^[ \t]*(?:#|//|--|dnl |rem ).*", lambda c: " " * len(c[0]), file.string)
    if system == "script":
        runs = (c for c in commands(text) if any(_names_nvcc(program(word)) for word in c[:3]))
        compiles = [c for c in runs if any(_SOURCE.search(word.text) for word in c)]
        text = " ".join(word.text for command in compiles for word in command)
        span = compiles[0][0].span if compiles else None
    else:
        found = _COMPILES_CUDA.search(text)
        span = found.span() if found else None
    if span is None or own_port(file.project, file.path):
        return
    named = set(_SOURCE.findall(text))
    takes_all = ".cu" in named or not named  # a glob, or a list in another file
    unbuilt = [
        path
        for path in file.project.fact(unbuilt_sources)
        if paths.last_part(path) in named or (takes_all and paths.is_within(path, file.folder))
    ]
    what = "This script" if system == "script" else f"This {system} build"
    if unbuilt:
        message = f"{what} compiles {first_of(unbuilt)} with nvcc, and no build can use hipcc."
        yield file.manual(file.place(span), f"{message} Add {addition}.")
    elif system != "script":
        message = f"{what} stays on nvcc. For AMD GPUs, use the project's other build."
        yield file.manual(file.place(span), message, blocking=False)


def _names_nvcc(program: str) -> bool:
    return program.strip("$({})%") == "nvcc"
