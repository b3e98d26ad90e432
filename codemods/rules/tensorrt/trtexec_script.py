"""A script runs trtexec, which comes with TensorRT.

```diff
build.sh:
- trtexec --onnx=m.onnx
+ python3 "$(dirname "$0")/rocm_compat/trtexec.py" --onnx=m.onnx
```

On an NVIDIA machine that runs the real trtexec. The fix is for shell scripts, and is unsafe in
one that changes folder, since `$0` may be a relative path. In a Makefile, a Dockerfile, a
notebook or a CI file, and for a flag that rocm_compat lacks, the finding is manual.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, HelperCopy, Source, file_rule, helper_need, paths
from rocm_migrate.codemods.tensorrt.redirects import requirements_for
from rocm_migrate.codemods.tensorrt.trtexec import BY_HAND, MESSAGE, unsupported_flag

_SHELL = ("*.sh", "*.bash")
_OTHERS = (
    "makefile",
    "*.mk",
    "dockerfile*",
    "*.dockerfile",
    "*.bat",
    "*.ps1",
    "*.yml",
    "*.yaml",
    "*.ipynb",
)
_COMMAND = re.compile(
    rb"""(?mx) ^(?P<before>[^\#\n]*?) (?<![\w.\-/])
    (?P<program>(?:[\w.${}~\-/]*/)?trtexec(?:\.exe)?) (?![\w.\-/])
    (?P<arguments>(?:\\\r?\n|[^\n;&|])*)"""
)
_COMMAND_START = re.compile(rb"(?:^|[;&|(]|\b(?:then|do|else|if|exec|time))\s*(?:\w+=\S+\s+)*")
_USUAL_PLACES = (b"trtexec", b"/usr/src/tensorrt/bin/trtexec")
_CHANGES_FOLDER = re.compile(rb"(?m)^[^#\n]*\b(?:cd|pushd)\s")


@file_rule((*_SHELL, *_OTHERS), trigger="trtexec")
def trtexec_script(source: Source) -> Iterator[Finding]:
    is_shell = source.name.endswith((".sh", ".bash")) or source.code.startswith(b"#!")
    for found in _COMMAND.finditer(source.code, source.start):
        before, place = found["before"], found.span("program")
        is_assigned = b"/" in found["program"] and before.rstrip(b"\"' ").endswith(b"=")
        has_arguments = re.match(rb"""["']?[\s\\]+(?:--|["$])""", found["arguments"])
        if re.search(rb"\b(?:echo|printf)\s[^;&|]*$", before) or not (has_arguments or is_assigned):
            continue
        starts = any(m.end() == len(before) for m in _COMMAND_START.finditer(before))
        is_continued = source.code[: found.start()].rstrip(b"\r\n").endswith(b"\\")
        is_nested = before.count(b'"') % 2 or before.count(b"'") % 2
        is_plain = starts and not (is_nested or (is_continued and not before.strip()))
        if problem := unsupported_flag(source.text(found.span("arguments"))):
            yield source.manual(place, problem)
        elif is_shell and is_plain and found["program"] in _USUAL_PLACES:
            yield source.mechanical(place, MESSAGE, _fix(place, source))
        else:
            yield source.manual(place, BY_HAND)


def _fix(place: tuple[int, int], source: Source) -> Fix:
    need = helper_need(source.project, source.path, ["trtexec"])
    command, unsafe = "python3 -m rocm_migrate.rocm_compat.trtexec", None
    if isinstance(need, HelperCopy):
        path = paths.relative(f"{need.home}/trtexec.py", source.folder)
        command = 'python3 "$(dirname "$0")/{}"'.format(re.sub(r'[$`"\\]', r"\\\g<0>", path))
        if _CHANGES_FOLDER.search(source.code, 0, place[0]):
            unsafe = "the script changes folder, after which `$0` may not lead to rocm_compat"
    if re.search(rb"<<-?\s*['\"]?\w", source.code[: place[0]]):
        unsafe = "the command may be inside a here-document, and run somewhere else"
    return Fix([source.edit(place, command)], [need, *requirements_for("tensorrt")], unsafe)
