"""A C, C++ or CUDA file as the kernel rules see it: as the HIP build would."""

from __future__ import annotations

import re
import textwrap
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from rocm_migrate.api import Project, Source, UnreadableSource
from rocm_migrate.hipify.analysis.includes import IncludeGraph, is_translation_unit
from rocm_migrate.hipify.analysis.layouts import Layout, Layouts
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.languages.cpp.conditions import groups, negated
from rocm_migrate.languages.cpp.functions import Function, functions
from rocm_migrate.languages.cpp.tokens import LONGEST_CALL, Call, Code, Include, Token

if TYPE_CHECKING:
    from rocm_migrate.hipify.analysis.branches import Sides
    from rocm_migrate.hipify.analysis.obstacles import Obstacle
    from rocm_migrate.hipify.output.repairs import Report

_CUDA_WORD = re.compile(
    rb"cu(?:da[A-Z_#:]|(?<!\wcu)[A-Z]|blas|fft|rand|sparse|solver|dnn|b::|tlass::)|CU(?<!\wCU)[a-z_]"
    rb"|CUDA|CU(?:BLAS|FFT|RAND|SPARSE|SOLVER)|nv(?:tx|rtc|ml|jpeg)[A-Z]|nv_[bhf]|npp[is][A-Z]"
    rb"|__(?:device__|global__|shfl|NVCC__|syncwarp|ballot)|thrust::"
)
_NOT_A_TYPE = frozenset(
    "return else case do sizeof new throw const volatile struct enum class typename".split()
)


class CudaSource(Source):
    """`find`, `search` and `calls` pass over code that the preprocessor hides from HIP."""

    @classmethod
    def check_rewrite(cls, before: bytes, after: bytes) -> None:
        if _imbalance(Code(cls.code_of(before))) != _imbalance(Code(cls.code_of(after))):
            raise UnreadableSource("its brackets or #if lines would no longer pair up")

    @cached_property
    def cpp(self) -> Code:
        return Code(self.code)

    @cached_property
    def reports(self) -> dict[str, list[Report]]:
        """What each rule has said of this file so far."""
        return {}

    @cached_property
    def layout(self) -> Layout:
        return self.project.fact(Layouts).of(self.path)

    @cached_property
    def sides(self) -> Sides:
        from rocm_migrate.hipify.analysis.branches import Sides

        return Sides(self)

    @cached_property
    def obstacles(self) -> list[Obstacle]:
        """What HIP cannot compile, also where the preprocessor hides it."""
        from rocm_migrate.hipify.analysis.obstacles import obstacles

        return obstacles(self)

    @cached_property
    def is_cu(self) -> bool:
        """Whether nvcc compiles it as CUDA. Under `-x cu`, a .cpp file may hold kernels too."""
        if self.path.lower().endswith(".cu"):
            return True
        if not is_translation_unit(self.path) or self.has_macro("__global__"):
            return False
        return bool(self.find("__global__") or self.launches)

    @property
    def is_read_as_c(self) -> bool:
        return any(user.endswith(".c") for user in self.graph.users(self.path))

    @cached_property
    def has_device_code(self) -> bool:
        """Whether nvcc, rather than the host compiler, is what reads this file."""
        if self.path.lower().endswith((".cu", ".cuh")):
            return True
        marks = ("__device__", "__global__", "__CUDA_ARCH__", "__CUDACC__", "threadIdx")
        if not self.cpp.names.isdisjoint(marks):
            return True
        users = self.graph.users(self.path)
        return all(user.lower().endswith((".cu", ".cuh")) for user in users[1:] or [""])

    @cached_property
    def may_use_cuda(self) -> bool:
        """A quick test that spares most C++ files all further work."""
        return any(file._mentions_cuda for file in self.closure)

    @cached_property
    def _mentions_cuda(self) -> bool:
        if self.path.lower().endswith((".cu", ".cuh")) or _CUDA_WORD.search(self.code):
            return True
        return any(headers.is_nvidias(name) for name, _ in self.graph.written(self.path))

    @property
    def is_read_by_torch(self) -> bool:
        """Whether PyTorch's hipify translates it. That goes by the suffix."""
        suffixes = (".cu", ".cuh", ".c", ".cc", ".cpp", ".h", ".hpp")
        return self.layout is Layout.TORCH_EXTENSION and self.path.endswith(suffixes)

    @property
    def graph(self) -> IncludeGraph:
        return self.project.fact(IncludeGraph)

    def other(self, path: str) -> CudaSource | None:
        return self.project.source(path, CudaSource)

    def included_file(self, include: Include) -> CudaSource | None:
        """The project's own file that an include names, if it is one."""
        path = self.graph.resolve(self.path, include.header.text, include.quoted)
        return self.other(path) if path else None

    @cached_property
    def closure(self) -> list[CudaSource]:
        """This file and the project's files that it includes, directly or not."""
        return [self, *filter(None, map(self.other, self.graph.closure(self.path)[1:]))]

    @cached_property
    def users(self) -> list[CudaSource]:
        """This file and the project's files that include it, directly or not."""
        return [self, *filter(None, map(self.other, self.graph.users(self.path)[1:]))]

    def sees(self, *names: str) -> bool:
        """Whether one of these identifiers is in this file or in a file that it includes."""
        return any(not file.cpp.names.isdisjoint(names) for file in self.closure)

    def defines(self, name: str, *, for_hip: bool = False) -> bool:
        """Whether the project itself declares this name, where this file can see it."""
        files = (file for file in self.closure if name in file.cpp.names)
        return any(self.project.fact(_declares, file, name, for_hip) for file in files)

    def may_hold(self, *types: str) -> bool:
        """Whether one of CUDA's types is named here, in an included file or by an includer."""
        files = (*self.closure, *self.users)
        return any(not file.defines(name.text) for file in files for name in file.find(*types))

    def has_macro(self, name: str) -> bool:
        """Whether the project makes a macro of this name in the HIP build."""
        return any(name in file._live_macros for file in self.closure if name in file.cpp.names)

    @cached_property
    def _live_macros(self) -> frozenset[str]:
        return frozenset(m.name for m in self.cpp.macros if self.sides.is_live(m.body.start))

    def is_declaration(self, name: Token) -> bool:
        cpp = self.cpp
        before, after = cpp.before(name.start), cpp.after(name.end).text
        if cpp.directive_at(name.start):
            return before.text == "define"
        if before.text in ("struct", "class", "enum"):
            return after == "{"
        if before.text in ("*", "&", ">"):
            function = self.function_at(name.start)
            return bool(function and function.name == name)
        follows_a_type = before.text.isidentifier() and before.text not in _NOT_A_TYPE
        return follows_a_type and not cpp.directive_at(before.start) and after in "(;=,)["

    def live(self, tokens: Iterable[Token]) -> list[Token]:
        return [token for token in tokens if self.sides.is_live(token.start)]

    def find(self, *names: str) -> list[Token]:
        """The uses of these identifiers, other than as members."""
        return self.find_all(names)

    def find_all(self, names: Collection[str]) -> list[Token]:
        return self.live(token for token in self.cpp.find(names) if not self.cpp.is_member(token))

    def search(self, pattern: str, within: Token | None = None) -> list[Token]:
        start, end = (within.start, within.end) if within else (0, None)
        return self.live(self.cpp.search(pattern, start, end))

    def calls(self, *names: str) -> Iterator[Call]:
        return filter(None, map(self.cpp.call, self.find_all(names)))

    @cached_property
    def launches(self) -> list[tuple[Token, Token]]:
        """The opening and closing brackets of each kernel launch."""
        found = []
        for opening in self.search(r"<\s*<\s*<"):
            if self.cpp.before(opening.start).text != "operator":
                limit = opening.end + LONGEST_CALL
                closing = next(self.cpp.search(r">\s*>\s*>(?=\s*\()|;", opening.end, limit), None)
                found += [(opening, closing)] if closing and closing.text != ";" else []
        return found

    def under_hip(self, start: int, end: int, lines: str) -> list[tuple[int, int, str]]:
        """The changes by which the HIP build reads `lines` in place of some whole lines."""
        if self.layout is Layout.HIP:
            return [(start, end, lines)]
        condition = self.layout.condition
        opening = f"#if {condition}\n{lines}#else\n" if lines else f"#if {negated(condition)}\n"
        is_ended = self.cpp.text[end - 1] in "\r\n"
        closing = "#endif\n" if is_ended else "\n#endif"
        if indent := re.match(r"[ \t]+(?=#)", self.cpp.text[start:end]):
            opening, closing = (textwrap.indent(text, indent[0]) for text in (opening, closing))
        return [(start, start, opening), (end, end, closing)]

    @cached_property
    def functions(self) -> list[Function]:
        return functions(self.cpp)

    def own_lines(self, function: Function) -> tuple[int, int] | None:
        """The whole lines that hold a function, if they hold nothing else and no directive."""
        cpp = self.cpp
        start, end = cpp.line_start(function.head.start), cpp.line_end(function.end)
        before, after = cpp.token(start, function.head.start), cpp.token(function.end, end)
        is_alone = not before.text and after.text in ("", ";") and "#" not in function.body.text
        return (start, end) if is_alone else None

    def functions_named(self, name: str) -> list[Function]:
        return self._functions_by_name.get(name, [])

    @cached_property
    def _functions_by_name(self) -> dict[str, list[Function]]:
        by_name: dict[str, list[Function]] = {}
        for function in self.functions:
            by_name.setdefault(function.name.text, []).append(function)
        return by_name

    def function_at(self, offset: int) -> Function | None:
        count = self._functions_up_to(offset)
        return next((f for f in self.functions[count - 1 : count] if f.holds(offset)), None)

    def _functions_up_to(self, offset: int) -> int:
        return bisect_right(self.functions, offset, key=lambda function: function.head.start)

    def first_in_each_function(self, tokens: Iterable[Token]) -> list[Token]:
        """One place in each function and each gap between two: one piece of work, one finding."""
        firsts: dict[tuple[int, bool], Token] = {}
        for token in tokens:
            is_between = self.function_at(token.start) is None
            firsts.setdefault((self._functions_up_to(token.start), is_between), token)
        return list(firsts.values())


def _declares(_: Project, source: CudaSource, name: str, for_hip: bool) -> bool:
    uses = source.cpp.find([name])
    return any(map(source.is_declaration, source.live(uses) if for_hip else uses))


def _imbalance(code: Code) -> tuple[int, ...]:
    count = code.masked.count
    unclosed = sum(group.branches[-1].end == len(code.text) for group in groups(code))
    return count("(") - count(")"), count("{") - count("}"), unclosed
