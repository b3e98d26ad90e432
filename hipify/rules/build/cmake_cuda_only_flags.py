"""Flags are set for the CUDA language alone, so the HIP build silently does not get them.

```diff
CMakeLists.txt:
  project(app LANGUAGES CXX CUDA)
! set(CMAKE_CUDA_FLAGS "-DTILE=32 --extended-lambda")
+ set(CMAKE_HIP_FLAGS "-DTILE=32")
```

The same goes for `CUDA_NVCC_FLAGS`, `$<COMPILE_LANGUAGE:CUDA>` and FindCUDA's `OPTIONS`. The fix
adds a line for HIP. It needs no condition, as the NVIDIA build never reads it. A line with nothing
that HIP can use is not copied.
"""

import re
from collections.abc import Iterator
from itertools import islice

from rocm_migrate.api import Finding, Fix, file_rule
from rocm_migrate.hipify.build.cmake.options import (
    CUDA_ONLY_VARIABLE,
    Options,
    Translation,
    with_hip_variables,
)
from rocm_migrate.hipify.build.cmake.port import SCOPES, flags_branch, written
from rocm_migrate.hipify.build.cmake.switch import appended, ported_tree, switch_needs
from rocm_migrate.hipify.build.cmake.tree import assignment
from rocm_migrate.hipify.build.sides import shared_commands
from rocm_migrate.hipify.catalog import flags
from rocm_migrate.languages.cmake import CMAKE_FILES, CMakeFile, Command, unquoted

_TAKES_EXPRESSIONS = (
    r"(?:target|add)_compile_(?:options|definitions)|(?:target_)?include_directories"
)
_BY_HAND = (
    "Only the CUDA language gets these flags, so the HIP build lacks them. Add those that it "
    "needs under $<COMPILE_LANGUAGE:HIP>."
)


@file_rule(CMAKE_FILES, model=CMakeFile, trigger=("CUDA", "cuda"))
def cmake_cuda_only_flags(file: CMakeFile) -> Iterator[Finding]:
    tree = ported_tree(file)
    if not tree:
        return
    options = file.project.fact(Options, tree)
    for command in shared_commands(file):
        for_hip = _for_hip(options, command)
        if _loses_flags(options, command, has_hip_line=for_hip is not None):
            yield file.manual(command.span, _BY_HAND)
        if for_hip is None:
            continue
        name, result = for_hip
        if not result.arguments:
            yield file.works(command.span, "HIP ignores these flags, and needs none of them.")
            continue
        # A command that gets a HIP branch is followed by that branch's endif().
        later = islice(
            file.following(command), 2 if flags_branch(file, tree, options, command) else 1
        )
        if any(map(_sets_hip_flags, later)):
            yield file.works(command.span, "Ported already: the next line sets HIP's flags.")
            continue
        edit = appended(file, command, written(file, command, result.arguments, name))
        needs = [*switch_needs(file, tree), *flags.notes(result.swaps)]
        message = "Only the CUDA language gets these flags, and HIP needs some of them too."
        yield file.mechanical(command.span, message, Fix([edit], needs))


def _loses_flags(options: Options, command: Command, has_hip_line: bool) -> bool:
    """Whether flags are in `$<IF:...>`, or in a command that cannot be repeated for HIP."""
    if "LANGUAGE:CUDA>" not in command.text or "LANGUAGE:HIP>" in command.text:
        return False
    chosen = re.findall(r"\$<IF:(\$<COMPILE_LANGUAGE:CUDA>),([^,]*),", command.text)
    texts = [] if has_hip_line else [argument.text for argument in command.arguments]
    return bool(
        options.for_hip([*texts, *(f"$<{test}:{then}>" for test, then in chosen)]).arguments
    )


def _joined_into(command: Command) -> str:
    return command.values[-1] if (command.name, command.first) == ("list", "JOIN") else ""


def _sets_hip_flags(command: Command) -> bool:
    variable, _ = assignment(command) or (_joined_into(command), None)
    return bool(re.search(r"HIP(?:CC)?_FLAGS", variable)) or "LANGUAGE:HIP>" in command.text


def _for_hip(options: Options, command: Command) -> tuple[str, Translation] | None:
    """The name of the HIP command, if it differs, and its arguments, if it adds anything."""
    texts = [argument.text for argument in command.arguments]
    variable, positions = assignment(command) or ("", range(0))
    if re.match(CUDA_ONLY_VARIABLE, variable):
        result = options.translated(texts[positions.start : positions.stop], for_nvcc=True)
        values = result.arguments
        if variable.startswith("CMAKE"):  # a string, where `;` would end the command
            values = [value.replace(";", " ") for value in values]
        adds = "".join(map(unquoted, values)).replace(f"${{{variable}}}", "").strip(" ;")
        whole = [*texts[: positions.start], *values, *texts[positions.stop :]] if adds else []
        return "", result._replace(arguments=list(map(with_hip_variables, whole)))
    if re.match(CUDA_ONLY_VARIABLE, _joined_into(command)):
        whole = [] if options.is_nvcc_only(texts[1]) else list(map(with_hip_variables, texts))
        return "", Translation(whole, [], [])
    if command.name.startswith("cuda_add_") and "OPTIONS" in texts:
        given = texts[texts.index("OPTIONS") + 1 :]
        result = options.for_hip([f"$<$<COMPILE_LANGUAGE:CUDA>:{';'.join(map(unquoted, given))}>"])
        whole = [texts[0], "PRIVATE", *result.arguments] if result.arguments else []
        return "target_compile_options", result._replace(arguments=whole)
    if not re.search(r"\$<COMPILE_LANG\w+:[\w,]*CUDA", command.text):
        return None
    if variable:
        result = options.for_hip(texts[positions.start : positions.stop])
        whole = ["APPEND", variable, *result.arguments] if result.arguments else []
        return "list", result._replace(arguments=whole)
    if command.name == "set_property" and "PROPERTY" in texts[:-1]:
        at = texts.index("PROPERTY")
        result = options.for_hip(texts[at + 2 :])
        owners = [text for text in texts[:at] if text != "APPEND"]
        whole = [*owners, "APPEND", *texts[at : at + 2], *result.arguments]
        if texts[at + 1].endswith(("_OPTIONS", "_DEFINITIONS", "_DIRECTORIES")):
            return "", result._replace(arguments=whole if result.arguments else [])
    if re.fullmatch(_TAKES_EXPRESSIONS, command.name):
        return "", _by_scope(options, command)
    return None


def _by_scope(options: Options, command: Command) -> Translation:
    texts = [argument.text for argument in command.arguments]
    target = texts[: command.name.startswith("target")]
    starts = [at for at, text in enumerate(texts) if text in SCOPES] or [0]
    whole = Translation([], [], [])
    for start, end in zip(starts, [*starts[1:], len(texts)], strict=True):
        result = options.for_hip(texts[start:end])
        whole.swaps.extend(result.swaps)
        if result.arguments:
            whole.arguments.extend([*texts[start : start + len(target)], *result.arguments])
    return whole._replace(arguments=[*target, *whole.arguments] if whole.arguments else [])
