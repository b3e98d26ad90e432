"""A build system that gets no switch for HIP compiles CUDA sources.

```diff
meson.build:
! project('app', 'cpp', 'cuda')
  executable('app', 'main.cu')
main.cu:
  __global__ void fill(int *values) { *values = 1; }
```

That is a system such as Meson, Bazel, autotools, Visual Studio, Cargo or Ninja; a script, task file
or Dockerfile that runs nvcc; or a Makefile that compiles CUDA with another compiler. It blocks,
unless CMake, Make with nvcc, or PyTorch builds the same sources.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import (
    Finding,
    Span,
    TextFile,
    UnreadableSource,
    file_rule,
    matches_globs,
    paths,
)
from rocm_migrate.hipify.analysis.own_port import own_port
from rocm_migrate.hipify.build.unported import is_unbuilt
from rocm_migrate.languages.shell import commands, program
from rocm_migrate.system.wording import first_of

_WITH_HIPCC = "compiles them with hipcc"
_SCRIPT, _MAKE, _TASK, _GO = "script", "Makefile", "file", "Go file"
_TASK_FILES = (
    *("justfile", ".justfile", "Taskfile.y*ml", "Rakefile", "Earthfile", "pixi.toml", "mise.toml"),
    *("package.json", "Dockerfile", "Dockerfile.*", "*.dockerfile", "Containerfile", "*.nix"),
)
_SYSTEMS = {
    ("meson.build",): ("Meson build", f"a custom_target() that {_WITH_HIPCC}"),
    ("BUILD", "BUILD.bazel"): ("Bazel build", f"a rule that {_WITH_HIPCC}"),
    ("configure.ac", "configure.in"): ("autotools build", f"an option that {_WITH_HIPCC}"),
    ("*.vcxproj",): ("Visual Studio project", "a configuration that uses the HIP SDK"),
    ("SConstruct", "SConscript"): ("SCons build", f"a builder that {_WITH_HIPCC}"),
    ("wscript",): ("Waf build", f"a task that {_WITH_HIPCC}"),
    ("xmake.lua",): ("xmake build", f"a rule that {_WITH_HIPCC}"),
    ("premake?.lua",): ("Premake build", f"a rule that {_WITH_HIPCC}"),
    ("*.pro", "*.pri"): ("qmake build", f"an extra compiler that {_WITH_HIPCC}"),
    ("build.rs",): ("Cargo build", f"a feature that {_WITH_HIPCC}"),
    ("*.ninja",): ("Ninja build", f"a rule that {_WITH_HIPCC}"),
    ("Tupfile", "Tupfile.lua"): ("Tup build", f"a rule that {_WITH_HIPCC}"),
    ("BUCK",): ("Buck build", f"a rule that {_WITH_HIPCC}"),
    ("*.gyp", "*.gypi"): ("GYP build", f"a rule that {_WITH_HIPCC}"),
    ("build.zig",): ("Zig build", f"a step that {_WITH_HIPCC}"),
    ("Makevars", "Makevars.in"): ("R package", f"a rule that {_WITH_HIPCC}"),
    ("*.go",): (_GO, f"a build tag that {_WITH_HIPCC}"),
    _TASK_FILES: (_TASK, f"a command that {_WITH_HIPCC}"),
    ("Makefile", "GNUmakefile"): (_MAKE, f"a branch that {_WITH_HIPCC}"),
    ("*.sh", "*.bash", "*.bat", "*.cmd", "*.ps1"): (_SCRIPT, f"a branch that {_WITH_HIPCC}"),
}
_COMMENT = re.compile(r"(?m)^[ \t]*(?:#|//|-- |dnl |rem ).*")
_COMPILES_CUDA = re.compile(
    r"""(?i)\.cu\b|\bnvcc\b|["']cuda["']|cuda_(?:library|binary)|<CudaCompile\b|\.cuda\(true"""
)
_LIBRARIES = ("cuda", "cudnn", "cublas", "tensorrt")
_NAMES_CUDA = re.compile(rf"(?i)(?<![a-z])(?:{'|'.join(_LIBRARIES)})")
_SOURCE = re.compile(r"(?<![\w.+-])[\w.+-]*\.cu\b")
_NAMES_THE_COMPILER = re.compile(r"(?m)^[ \t]*(?:\w+ +)?(\w+)=.{0,300}?\bnvc(?:c\b|\+\+)")
_IN_CI = re.compile(r"(?i)(?:^|/)\.?(?:ci|github|gitlab|circleci|buildkite|jenkins)/")


@file_rule(
    [glob for globs in _SYSTEMS for glob in globs],
    model=TextFile,
    trigger=(".cu", "nvcc", "NVCC", "CUDA", "Cuda", *_LIBRARIES),
)
def unported_build(file: TextFile) -> Iterator[Finding]:
    system, addition = _system_of(file)
    text = file.string  # cgo and go:generate give their commands in comments
    text = text if system == _GO else _COMMENT.sub(lambda comment: " " * len(comment[0]), text)
    span, named = _in_script(text) if system == _SCRIPT else _in_build(text, system)
    is_plain = system in (_SCRIPT, _MAKE, _TASK)  # other rules read these too
    is_about_cuda = span is not None or (not is_plain and _NAMES_CUDA.search(text))
    if not is_about_cuda or _IN_CI.search(file.path) or own_port(file.project, file.path):
        return
    takes_all = ".cu" in named or not named  # a glob, or a list in another file
    sources = [
        path
        for path in file.project.glob("*.cu")
        if paths.last_part(path) in named or (takes_all and paths.is_within(path, file.folder))
    ]
    if span is None or not (sources or is_plain):
        raise UnreadableSource(f"this {system} uses CUDA in a way that no rule reads")
    unbuilt = [path for path in sources if is_unbuilt(file.project, path)]
    if unbuilt:
        message = f"This {system} compiles CUDA sources ({first_of(unbuilt)}), and no build has a"
        yield file.manual(file.place(span), f"{message} switch for HIP. Add {addition}.")
    elif system == _GO:
        raise UnreadableSource(f"this {system} uses CUDA in a way that no rule reads")
    elif not is_plain:
        message = f"This {system} stays on nvcc. For AMD GPUs, use the project's other build."
        yield file.manual(file.place(span), message, blocking=False)


def _system_of(file: TextFile) -> tuple[str, str]:
    path = "any.sh" if re.match(r"#!.*sh\b", file.string) else file.path
    return next(names for globs, names in _SYSTEMS.items() if matches_globs(path, globs))


def _in_script(text: str) -> tuple[Span | None, set[str]]:
    """The first command that gives a source to NVIDIA's compiler, and the sources of them all."""
    span = None
    named: set[str] = set()
    compilers = {"nvcc", "nvc++", *(name.lower() for name in _NAMES_THE_COMPILER.findall(text))}
    for command in commands(text):
        if any(program(word).strip("$({})%") in compilers for word in command[:3]):
            named.update(name for word in command for name in _SOURCE.findall(word.text))
            span = span or (command[0].span if named else None)
    return span, named


def _in_build(text: str, system: str) -> tuple[Span | None, set[str]]:
    """The Make rules report a Makefile that runs nvcc, and a recipe may only format the sources."""
    if system == _MAKE:
        if "nvcc" in text.lower():
            return None, set()
        found = re.search(r"(?m)^[^\t\n]*?(\.cu)\b", text)
    elif system in (_TASK, _GO):
        found = re.search(r"(?i)\bnvcc\b", text) if _SOURCE.search(text) else None
    else:
        found = _COMPILES_CUDA.search(text)
    return found.span(found.lastindex or 0) if found else None, set(_SOURCE.findall(text))
