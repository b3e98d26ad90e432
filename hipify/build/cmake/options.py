"""nvcc's flags in CMake's arguments: in lists, strings, variables and generator expressions."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rocm_migrate.api import Project
from rocm_migrate.hipify.build.cmake.tree import Tree, assignment
from rocm_migrate.hipify.catalog import flags, link_names
from rocm_migrate.hipify.catalog.flags import Swap
from rocm_migrate.languages.cmake import Command, unquoted
from rocm_migrate.system.caching import cached_property

# The HIP build never reads these variables. It has its own in their place.
CUDA_ONLY_VARIABLE = r"\b(?:CMAKE_CUDA_FLAGS|CUDA_NVCC_FLAGS)(?=_[A-Z]+\b|\b)"
_HIP_VARIABLES = {"CMAKE_CUDA_FLAGS": "CMAKE_HIP_FLAGS", "CUDA_NVCC_FLAGS": "HIP_HIPCC_FLAGS"}
_FOR_CUDA = (
    r"\$<COMPILE_LANGUAGE:[\w,]*\bCUDA\b[\w,]*>|\$<COMPILE_LANG_AND_ID:CUDA,[\w,]*NVIDIA[\w,]*>"
)
_ONLY_FOR_MSVC = r"^\$<AND:(?!.*\$<(?:NOT|OR):).*COMPILER_ID:MSVC>"
_MOST_NESTED = 20


class Translation(NamedTuple):
    arguments: list[str]
    swaps: list[Swap]
    replaced: list[str]


class Options:
    """Get it with `project.fact(Options, tree)`."""

    def __init__(self, project: Project, tree: Tree) -> None:
        self._tree = tree
        self._needs_cpp17 = flags.needs_cpp17(tree.headers)
        self._nvcc_only: dict[str, bool] = {}

    @cached_property
    def _nvcc_variables(self) -> set[str]:
        texts = (command.text for command in self._tree.commands)
        for_nvcc = (text for text in texts if re.search(f"{CUDA_ONLY_VARIABLE}|{_FOR_CUDA}", text))
        return {name for text in for_nvcc for name in re.findall(r"(?:\$\{|^JOIN )(\w+)", text)}

    @cached_property
    def _architecture_results(self) -> set[str]:
        """The variables that may get the result of a project's function that writes `-gencode`."""
        writers = {
            command.first.lower()
            for file in self._tree.files
            for command in file.commands
            if command.name in ("function", "macro")
            and any("arch=compute_" in inner.text for inner in file.block_of(command))
        }
        return {value for c in self._tree.commands if c.name in writers for value in c.values}

    def reaches_nvcc(self, variable: str) -> bool:
        is_named_so = re.search(r"(?i)(?:nvcc|cuda).*(?:flag|opt)", variable)
        return bool(is_named_so) or variable in self._nvcc_variables

    def is_nvcc_only(self, variable: str) -> bool:
        """Whether a variable only ever contains flags that HIP drops."""
        if variable not in self._nvcc_only:
            self._nvcc_only[variable] = False  # for variables that refer to each other
            results = [self._value(c, variable) for c in self._tree.assignments.get(variable, ())]
            is_selected = variable in self._tree.declared_by("cuda_select_nvcc_arch_flags") or (
                not results and variable in self._architecture_results
            )
            has_flags = is_selected or any(result.swaps for result in results)
            own = f"${{{variable}}}"
            rest = "".join(unquoted(text) for result in results for text in result.arguments)
            self._nvcc_only[variable] = has_flags and not rest.replace(own, "").strip(" ;")
        return self._nvcc_only[variable]

    def _value(self, command: Command, variable: str) -> Translation:
        _, positions = assignment(command) or ("", range(0))
        texts = [command.arguments[at].text for at in positions]
        return self.translated(texts, self.reaches_nvcc(variable))

    def translated(self, arguments: Sequence[str], for_nvcc: bool, depth: int = 0) -> Translation:
        """The arguments for HIP. Those for the CUDA language alone are left as they are."""
        arguments = list(_joined(arguments))
        parts = [_words(argument) for argument in arguments]
        owners = [index for index, words in enumerate(parts) for _ in words]
        words = [word for part in parts for word in part]
        swaps = flags.swaps(words, flags.Reading(for_nvcc, self._needs_cpp17, links_with_hip=True))
        taken = flags.covered(swaps)
        for at, word in enumerate(words if depth < _MOST_NESTED else ()):
            if at not in taken and (swap := self._other_swap(word, for_nvcc, depth)):
                swaps.append(swap._replace(start=at, end=at + 1))
        swaps.sort()
        slots: list[Sequence[str]] = [[word] for word in words]
        for swap in swaps:
            slots[swap.start : swap.end] = [swap.words, *[()] * (swap.end - swap.start - 1)]
        kept: list[list[str]] = [[] for _ in arguments]
        for owner, slot in zip(owners, slots, strict=True):
            kept[owner] += slot
        result = []
        for argument, before, after in zip(arguments, parts, kept, strict=True):
            result += [argument] if after == before else _written_like(argument, after)
        return Translation(result, swaps, [words[swap.start] for swap in swaps])

    def _other_swap(self, word: str, for_nvcc: bool, depth: int) -> Swap | None:
        if variable := re.fullmatch(r"\$\{((?:\w|\$\{\w+\})+)\}", word):
            is_renamed = re.fullmatch(rf"{CUDA_ONLY_VARIABLE}\w*", variable[1])
            return Swap(0, 0) if not is_renamed and self.is_nvcc_only(variable[1]) else None
        if file := re.fullmatch(r"[^<>]*/lib(\w+)\.(?:so[\d.]*|a)", word):
            library = link_names.equivalent(file[1])
            return Swap(0, 0, (f"-l{library.name}",)) if library else None
        condition, body = _conditional(word)
        if not condition or _is_for_cuda(condition):
            return None
        inner = self.translated(_split(body, ";"), for_nvcc, depth + 1)
        if not inner.swaps:
            return None
        words = (f"$<{condition}:{';'.join(inner.arguments)}>",) if inner.arguments else ()
        return Swap(0, 0, words, inner.swaps[0].option)

    def for_hip(self, arguments: Sequence[str], depth: int = 0) -> Translation:
        """For each generator expression that tests for the CUDA language, one for HIP."""
        result = Translation([], [], [])
        for argument in _joined(arguments) if depth < _MOST_NESTED else ():
            for word in _split(_quotable(argument), ";"):
                condition, body = _conditional(word)
                if re.search(_ONLY_FOR_MSVC, condition):
                    continue
                if _is_for_cuda(condition):
                    inner = self.translated(_split(body, ";"), for_nvcc=True)
                else:
                    inner = (
                        self.for_hip([body], depth + 1) if condition else Translation([], [], [])
                    )
                result.swaps.extend(inner.swaps)
                if inner.arguments:
                    condition = re.sub(_FOR_CUDA, "$<COMPILE_LANGUAGE:HIP>", condition)
                    body = with_hip_variables(";".join(map(_quotable, inner.arguments)))
                    result.arguments.append(f'"$<{condition}:{body}>"')
        return result


def with_hip_variables(text: str) -> str:
    return re.sub(CUDA_ONLY_VARIABLE, lambda name: _HIP_VARIABLES[name[0]], text)


def _is_for_cuda(condition: str) -> bool:
    return bool(re.search(rf"(?<!\$<NOT:)(?:{_FOR_CUDA})", condition))


def _conditional(word: str) -> tuple[str, str]:
    """The two halves of `$<$<...>:...>`, or two empty strings."""
    is_one = word.startswith("$<$<") and word.endswith(">")
    condition, *rest = _split(word[2:-1], ":") or [""]
    return (condition, word[len(condition) + 3 : -1]) if is_one and rest else ("", "")


def _quotable(argument: str) -> str:
    """An argument's text as it is written between quotes. An unquoted one may contain some."""
    if argument.startswith('"'):
        return unquoted(argument)
    return re.sub(r'(?s)\\.|"', lambda found: found[0].rjust(2, "\\"), argument)


def _joined(arguments: Sequence[str]) -> Iterator[str]:
    """CMake splits an unquoted generator expression at white space, then joins it with `;`."""
    pending: list[str] = []
    for argument in arguments:
        pending.append(argument)
        text = ";".join(map(_quotable, pending))
        if text.count("$<") <= text.count(">"):
            yield argument if len(pending) == 1 else f'"{text}"'
            pending = []
    yield from pending


def _words(argument: str) -> list[str]:
    text = unquoted(argument).replace("\\\r\n", "").replace("\\\n", "").removeprefix("SHELL:")
    is_prose = " " in text.strip() and not text.lstrip().startswith(("-", "$"))
    return [text] if is_prose or argument.startswith("[") else _split(text, "; \t\r\n")


def _written_like(argument: str, words: Sequence[str]) -> list[str]:
    text = unquoted(argument)
    if not words:
        return []
    if len(_split(text, " \t\n")) > 1 or text.startswith(" "):
        prefix = re.match(r"SHELL:| ?", text)
        joined = (prefix[0] if prefix else "") + " ".join(words) + " " * text.endswith(" ")
    elif text == argument:
        return [f'"{word}"' if re.search(r"\$<.*[; ]", word) else word for word in words]
    else:
        joined = ";".join(words)
    return [joined if text == argument else f'"{joined}"']


def _split(text: str, separators: str) -> list[str]:
    """Split the text outside generator expressions and inner quotes."""
    parts, depth, start, quote = [], 0, 0, ""
    for token in re.finditer(r"""(?s)\$<|\\?["']|\\.|.""", text):
        if token[0][-1] in "\"'" and quote in ("", token[0]):
            quote = "" if quote else token[0]
        depth += (token[0] == "$<") - (token[0] == ">" and depth > 0)
        if token[0] in separators and not depth and not quote:
            parts.append(text[start : token.start()])
            start = token.end()
    return [part for part in (*parts, text[start:]) if part]
