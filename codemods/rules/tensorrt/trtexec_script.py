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

from rocm_migrate.api import Finding, Fix, HelperCopy, Source, Span, file_rule, helper_need, paths
from rocm_migrate.codemods.environments.files import ScriptSource
from rocm_migrate.codemods.tensorrt.redirects import requirements_for
from rocm_migrate.codemods.tensorrt.trtexec import BY_HAND, MESSAGE, unsupported_flag
from rocm_migrate.languages.shell import commands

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
_PROGRAM = re.compile(r"(?<![\w./-])(?:[\w.${}~/-]*/)?trtexec(?:\.exe)?$")
_LEADS = re.compile(r"then|do|else|if|exec|time|\w+=\S+")
_USUAL_PATHS = ("trtexec", "/usr/src/tensorrt/bin/trtexec")
_HERE_DOCUMENT = re.compile(rb"<<-?\s*['\"]?\w")
_CHANGES_FOLDER = re.compile(rb"(?m)^[^#\n]*?\b(?:cd|pushd)\s")


@file_rule((*_SHELL, *_OTHERS), model=ScriptSource, trigger="trtexec")
def trtexec_script(source: Source) -> Iterator[Finding]:
    from rocm_migrate.codemods.environments.scripts import script_of

    is_shell = source.name.endswith((".sh", ".bash")) or source.code.startswith(b"#!")
    script = script_of(source)
    for span, arguments, is_plain in _uses(script.text, (0, len(script.text))):
        where = script.place(span)
        if problem := unsupported_flag(arguments):
            yield source.manual(where, problem)
        elif is_shell and is_plain:
            yield source.mechanical(where, MESSAGE, _fix(where, source))
        else:
            yield source.manual(where, BY_HAND)


def _uses(text: str, within: Span, depth: int = 0) -> Iterator[tuple[Span, str, bool]]:
    """Where trtexec is named, with its arguments, and whether it is simply a command there."""
    for command in commands(text, within):
        first = next((word for word in command if not _LEADS.fullmatch(word.text)), None)
        for word in (word for word in command if "trtexec" in word.text):
            written = text[word.start : word.end]
            if " " in word.text and (opening := re.search(r"[\"'(`]", written)) and depth < 3:
                yield from _uses(text, (word.start + opening.end(), word.end - 1), depth + 1)
            elif found := _PROGRAM.search(written.rstrip("\"'")):
                arguments = text[word.end : command[-1].end]
                is_assigned = "/" in found[0] and "=" in written[: found.start()]
                if is_assigned or re.match(r"""[\s\\]+(?:--|["$])""", arguments):
                    is_plain = not depth and word is first and written in _USUAL_PATHS
                    yield (
                        (word.start + found.start(), word.start + found.end()),
                        arguments,
                        is_plain,
                    )


def _fix(where: tuple[int, int], source: Source) -> Fix:
    need = helper_need(source.project, source.path, ["trtexec"])
    is_in_tool = source.project.settings.runtime == "package"
    command, unsafe = f"python3 -m {'rocm_migrate.' * is_in_tool}rocm_compat.trtexec", None
    if isinstance(need, HelperCopy):
        path = paths.relative(f"{need.home}/trtexec.py", source.folder)
        command = 'python3 "$(dirname "$0")/{}"'.format(re.sub(r'[$`"\\]', r"\\\g<0>", path))
        if source.fact(_first, _CHANGES_FOLDER) <= where[0]:
            unsafe = "the script changes folder, after which `$0` may not lead to rocm_compat"
    if source.fact(_first, _HERE_DOCUMENT) <= where[0]:
        unsafe = "the command may be inside a here-document, and run somewhere else"
    return Fix([source.edit(where, command)], [need, *requirements_for("tensorrt", source)], unsafe)


def _first(source: Source, pattern: re.Pattern[bytes]) -> int:
    """Where the first match ends, or else the file."""
    found = pattern.search(source.code)
    return found.end() if found else len(source.code)
