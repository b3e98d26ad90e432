"""A macro pastes a CUDA name together, so no translator sees it.

```diff
main.cu:
  #define RT(call) check(cuda##call)
! void allocate(void **p) { RT(Malloc(p, 64)); }
```

Each use of the macro is expanded and the name that results gets an alias, which is right for
irregular names such as `cudaMallocHost` too.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, Project
from rocm_migrate.hipify.api import Alias, CudaSource, Layout, kernel_rule
from rocm_migrate.hipify.catalog.names import API_NAME, table
from rocm_migrate.languages.cpp.tokens import Macro

Pattern = list[str | int]
"""The parts of a pasted name: text, or the position of one of the macro's arguments."""


@kernel_rule()
def pasted_name(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda or not source.includes_any(_pastes):
        return
    patterns = source.project.fact(_patterns, *source.included_where(_has_macros))
    seen: set[str] = set()
    for call in source.calls(*patterns):
        words = [re.split(r"\W", argument.text)[0] for argument in call.arguments]
        for pattern in patterns[call.name.text]:
            if any(isinstance(part, int) and part >= len(words) for part in pattern):
                continue
            name = "".join(part if isinstance(part, str) else words[part] for part in pattern)
            if name in seen or not API_NAME.match(name):
                continue
            seen.add(name)
            made = f"{call.name.text} pastes together {name}"
            if hip := table().equivalents.get(name):
                alias = Alias(
                    _hidden(name) if source.layout is Layout.TORCH_EXTENSION else name, hip
                )
                yield source.mechanical(
                    call.name, f"{made}, which HIP calls {hip}.", Fix(needs=[alias])
                )
            elif name in table().missing:
                yield source.manual(
                    call.name, f"{made}, which HIP lacks. Write this another way for HIP."
                )


def _pastes(source: CudaSource) -> bool:
    return source.cpp.pastes_tokens


def _hidden(name: str) -> str:
    """Split by a line splice, or PyTorch's hipify would rename the alias itself."""
    return f"{name[:2]}\\\n{name[2:]}"


def _patterns(_: Project, *files: CudaSource) -> dict[str, list[Pattern]]:
    macros = [(file, macro) for file in files for macro in file.cpp.macros if macro.parameters]
    patterns: dict[str, list[Pattern]] = {}
    for macro in (macro for _file, macro in macros if "##" in macro.body.text):
        for chain in re.findall(r"\w+(?:\s*##\s*\w+)+", macro.body.text):
            pattern = [_part(macro, word.strip()) for word in chain.split("##")]
            patterns.setdefault(macro.name, []).append(pattern)
    # A macro that passes its arguments to a pasting macro pastes them too.
    for file, macro in macros if patterns else ():
        for use in file.cpp.search(r"\w+(?=\s*\()", macro.body.start, macro.body.end):
            call = file.cpp.call(use) if use.text in patterns and use.text != macro.name else None
            words = (
                [re.split(r"\W", argument.text)[0] for argument in call.arguments] if call else []
            )
            for inner in patterns[use.text] if call else ():
                if all(isinstance(part, str) or part < len(words) for part in inner):
                    outer = [p if isinstance(p, str) else _part(macro, words[p]) for p in inner]
                    patterns.setdefault(macro.name, []).append(outer)
    return patterns


def _has_macros(source: CudaSource) -> bool:
    return any(macro.parameters for macro in source.cpp.macros)


def _part(macro: Macro, word: str) -> str | int:
    parameters = ["__VA_ARGS__" if name == "..." else name for name in macro.parameters or ()]
    return parameters.index(word) if word in parameters else word
