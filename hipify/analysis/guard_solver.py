"""Decides which side of a test of NVIDIA's macros the HIP build should take.

hipcc defines none of nvcc's macros, so a test of one silently selects the code for the oldest GPU
or for the host. Each such test is tried with NVIDIA's values from the newest down, and HIP is given
the first branch whose code it can compile.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from rocm_migrate.api import Edit
from rocm_migrate.codemods.pytorch.own_hip_build import VENDORED
from rocm_migrate.hipify.analysis.compiler_macros import (
    ARCHITECTURES,
    NVIDIA_MACROS,
    VERSIONS,
    Subject,
    compared_macros,
    nvidia_value,
)
from rocm_migrate.hipify.analysis.header_probes import PROBE, probe_edits
from rocm_migrate.hipify.analysis.obstacles import obstacles
from rocm_migrate.hipify.analysis.project_file import ProjectFile
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.languages.cpp.conditions import Branch, Group, Macros, evaluate, negated, words_of
from rocm_migrate.languages.cpp.spans import between
from rocm_migrate.languages.cpp.tokens import Directive, Token
from rocm_migrate.system.caching import cached_property


class Resolution(Enum):
    REDIRECTED = auto()
    FALLBACK = auto()  # HIP cannot compile the code that it skips, and takes other code
    NOTHING = auto()  # HIP cannot compile the code that it skips, and there is no other code
    UNKNOWN = auto()  # it compares with a value that is not known


class Decision(NamedTuple):
    subject: Subject
    resolution: Resolution
    branch: Branch
    """The first branch that tests one of NVIDIA's macros."""
    edits: Sequence[Edit] = ()


_KNOWS_HIP = re.compile(r"\b(?:USE_HIP|USE_ROCM|_*HIP[A-Z_]\w*)")
_QUALIFIER_MACRO = re.compile(
    r"\s*#\s*define\s+\w+(?:\s+(?:__(?:host|device|global|(?:force|no)?inline)__|inline|static))*\s*"
)
_LINE = re.compile(r"[^\r\n]+")
_CONSTANT = re.compile(r"\s*#\s*define\s+(\w+)\s+\w+\s*")
_NO_REAL_WORK = re.compile(
    r"\s+|[;{}]|#\s*(?:error|warning|pragma).*|return\b[\s\d.f-]*;|\(void\)\s*\w+"
    r"|\b(?:\w*assert|printf|__trap|abort|NO_DEVICE_CODE)\s*(?:\([^;]*\))?\s*;"
)


class GuardSolver:
    def __init__(self, source: ProjectFile, macros: Macros, is_live: Callable[[int], bool]) -> None:
        self._source = source
        self._macros = macros
        self._is_live = is_live
        self._portable: dict[int, int] = {}  # the end of each such branch, by its start

    def decide(self, group: Group) -> tuple[Decision | None, list[Macros]]:
        """What to do about a group, and the sets of macros with which HIP then reads it."""
        now = self._macros
        conditions = " ".join(branch.condition for branch in group.branches)
        tested = {name for name in set(words_of(conditions)) if self._matters(name, group)}
        if not tested and PROBE in conditions and not _KNOWS_HIP.search(conditions):
            return self._decide_probes(group), [now]
        if not tested or _KNOWS_HIP.search(conditions):
            return None, [now]
        test = min((NVIDIA_MACROS[name] for name in tested), key=lambda test: test.value)
        first = next(b for b in group.branches if tested & set(words_of(b.condition)))
        if any(name not in now for name in compared_macros(conditions)):
            return Decision(test, Resolution.UNKNOWN, first), [now]
        taken_now = group.taken(now)
        for age in range(len(ARCHITECTURES)):
            wanted = {**now, **{name: nvidia_value(name, age) for name in tested}}
            taken = group.taken(wanted)
            if taken == taken_now:
                if age == 0:
                    return None, [now]
                break
            gained = [
                branch
                for branch, state, state_now in zip(group.branches, taken, taken_now, strict=True)
                if state is not False and not state_now
            ]
            is_fit = all(map(self._is_portable, gained)) and (not age or self._does_work(gained))
            if is_fit or test in (Subject.COMPILER, Subject.HEADER):
                reached = group.branches[: [*taken, True].index(True) + 1]
                edits = [edit for b in reached for edit in self._redirect(group, b, wanted)]
                decision = Decision(test, Resolution.REDIRECTED, first, edits)
                return decision, [wanted] if tested <= VERSIONS.keys() else [now, wanted]
        others = [
            b for b, state in zip(group.branches, taken_now, strict=True) if state is not False
        ]
        is_host_code = test is Subject.ARCHITECTURE and not re.search("[<>]|==", conditions)
        has_fallback = self._does_work(others) and not is_host_code
        is_harmless = test is Subject.VERSION or not self._has_code(group)
        is_harmless = is_harmless or self._only_defines_host_constants(group)
        outcome = Resolution.FALLBACK if has_fallback or is_harmless else Resolution.NOTHING
        return Decision(test, outcome, first), [now]

    def _decide_probes(self, group: Group) -> Decision | None:
        edits = [edit for branch in group.branches for edit in probe_edits(self._source, branch)]
        first = next(branch for branch in group.branches if PROBE in branch.condition)
        return Decision(Subject.HEADER, Resolution.REDIRECTED, first, edits) if edits else None

    def _matters(self, name: str, group: Group) -> bool:
        if name not in NVIDIA_MACROS or name not in self._macros:
            return False
        if name in headers.GUARDS:
            header = headers.GUARDS[name][0]
            included = self._source.graph.all_headers
            return header == headers.RUNTIME or header in map(headers.EQUIVALENTS.get, included)
        if name == "__NVCC__":  # it also guards nvcc's own pragmas and bugs
            libdevice = self._source.cpp.search(r"\b__nv_[a-z]+\(", group.start, group.end)
            if len(group.branches) > 1 and any(libdevice):
                return False  # the other branch is the one for compilers without nvcc's library
            marks = r"__(?:host|device|global)__|<<<|\bcuda[A-Z_]"
            return any(self._source.cpp.search(marks, group.start, group.end))
        if name == "__CUDACC__" and self._is_bundled_host_library:
            return False  # such a library tests for nvcc to work around its bugs
        return name != "__CUDACC__" or any(self._code_lines(group, "pragma"))

    @cached_property
    def _is_bundled_host_library(self) -> bool:
        source = self._source
        is_bundled = VENDORED.search(source.path.removeprefix(source.project.base))
        return bool(is_bundled) and not source.sees("__device__", "__global__", "threadIdx")

    def _code_lines(self, group: Group, *ignored: str) -> Iterator[str]:
        skipped = rf"\s*(?:$|#\s*(?:{'|'.join(('if', 'el', 'endif', *ignored))}))"
        lines = (
            line[0] for line in _LINE.finditer(self._source.cpp.masked, group.start, group.end)
        )
        return (line for line in lines if not re.match(skipped, line))

    def _has_code(self, group: Group) -> bool:
        return any(self._code_lines(group, "pragma", "include"))

    def _does_work(self, branches: list[Branch]) -> bool:
        masked = self._source.cpp.masked
        return any(_NO_REAL_WORK.sub("", masked[b.start : b.end]) for b in branches)

    def _is_portable(self, branch: Branch) -> bool:
        """Whether it has no obstacle, and calls no function of this file that has one."""
        source = self._source
        for start, end in self._unchecked_parts(branch):
            if self._is_obstructed(start, end):
                return False
            for name in set(words_of(source.cpp.masked[start:end])):
                called = [f for f in source.functions_named(name) if not f.contains(branch.start)]
                live = [function for function in called if self._is_live(function.name.start)]
                if called and all(self._is_obstructed(f.head.start, f.end) for f in live):
                    return False
        self._portable[branch.start] = branch.end
        return True

    def _unchecked_parts(self, branch: Branch) -> Iterator[tuple[int, int]]:
        """A branch without the inner ones that are known to be portable, so each is read once."""
        start = at = branch.start
        while (directive := self._next_directive(at)) and directive.end <= branch.end:
            at = directive.end
            if at in self._portable:
                yield start, at
                start = at = self._portable[at]
        yield start, branch.end

    def _next_directive(self, offset: int) -> Directive | None:
        directives = self._source.cpp.directives
        index = bisect_left(directives, offset, key=lambda directive: directive.start)
        return directives[index] if index < len(directives) else None

    def _only_defines_host_constants(self, group: Group) -> bool:
        """Whether all branches just define macros that only this file's host functions read."""
        source = self._source
        is_shared = source.graph.includers(source.path)
        if is_shared or not all(map(_CONSTANT.fullmatch, self._code_lines(group))):
            return False
        names = _CONSTANT.findall(" ".join(self._code_lines(group)))
        is_in_each = all(names.count(name) == len(group.branches) for name in names)
        if not is_in_each or group.branches[-1].directive.keyword != "else":
            return False
        others = (file for file in source.closure if file is not source)
        uses = (use for use in source.cpp.find(names) if not group.start <= use.start < group.end)
        return not any(file.cpp.mentions(*names) for file in others) and all(
            map(self._is_inert, uses)
        )

    def _is_inert(self, use: Token) -> bool:
        """Whether a use of a macro is in a host function, or only asks if it is defined."""
        cpp, function = self._source.cpp, self._source.function_at(use.start)
        if directive := cpp.directive_at(use.start):
            asks = re.search(r"defined\W*$", cpp.masked[directive.start : use.start])
            return bool(asks) or directive.keyword.endswith("def")
        return function is not None and not function.is_device_code

    def _is_obstructed(self, start: int, end: int) -> bool:
        return any(map(self._is_live, between(self._obstacles, start, end)))

    @cached_property
    def _obstacles(self) -> list[int]:
        return [obstacle.token.start for obstacle in self._source.fact(obstacles)]

    def _redirect(self, group: Group, branch: Branch, wanted: Macros) -> Iterator[Edit]:
        """The edits that give a condition, under HIP, the value that it has under `wanted`."""
        now, argument = self._macros, branch.directive.argument
        condition, keyword = branch.condition, branch.directive.keyword
        tests = {
            name: self._hip_test(name, group)
            for name in words_of(condition)
            if name in NVIDIA_MACROS and wanted.get(name) is not None
        }
        before, after = evaluate(condition, now), evaluate(condition, wanted)
        if not tests or (before == after and after is not None):
            return
        parts = [(argument.start, argument.end, after, next(iter(tests.values())))]
        is_whole = None not in (before, after) and len(set(tests.values())) == 1
        if not is_whole:
            name, number = f"({'|'.join(tests)})", r"\s*\b\w+\s*"
            term = rf"defined\s*(?:\(\s*{name}\s*\)|{name})|(?:{number}[<>=!]=?\s*)?\b{name}\b"
            parts = []
            for part in self._source.cpp.search(
                rf"(?:{term})(?:\s*[<>=!]=?\s*\w+)?", *argument[1:]
            ):
                value = evaluate(part.text, wanted)
                if value != evaluate(part.text, now):
                    tested = next(name for name in tests if name in part.text)
                    parts.append((part.start, part.end, value, tests[tested]))
        for start, end, value, test in parts:
            opening, closing = "", f" || {test}" if value else f" && {negated(test)}"
            if keyword.endswith("def"):
                start = self._source.cpp.masked.index(keyword, branch.directive.start)
                plain = keyword.removesuffix("def").rstrip("n")
                yield self._source.edit((start, end), f"{plain} {condition}{closing}")
                continue
            if not is_whole:
                opening, closing = "(", f"{closing})"
            elif not value and "||" in condition:
                opening, closing = "(", f"){closing}"
            yield from [self._source.insert(start, opening)] if opening else []
            yield self._source.insert(end, closing)

    def _hip_test(self, name: str, group: Group) -> str:
        if name in headers.GUARDS:
            return f"defined({headers.GUARDS[name][1]})"
        if name in VERSIONS:
            return self._source.layout.condition
        if name == "__CUDA_ARCH__" and not self._is_for_both_passes(group):
            return "defined(__HIP_DEVICE_COMPILE__)"
        return "defined(__HIPCC__)"

    def _only_defines_qualifiers(self, group: Group) -> bool:
        """nvcc needs `__host__ __device__` in its device pass only, and clang needs it in both."""
        if not all(map(_QUALIFIER_MACRO.fullmatch, self._code_lines(group, "undef"))):
            return False
        return {"__host__", "__device__"} <= {*words_of(" ".join(self._code_lines(group, "undef")))}

    def _is_for_both_passes(self, group: Group) -> bool:
        """clang's host pass reads device code too, so it must skip a fallback for old GPUs."""
        if self._only_defines_qualifiers(group):
            return True
        source, states = self._source, group.taken(self._macros)
        marks = r"#\s*error" if source.function_at(group.start) else r"#\s*error|\b__device__\b"
        return not any("defined" in branch.condition for branch in group.branches) and any(
            state and any(source.cpp.search(marks, branch.start, branch.end))
            for branch, state in zip(group.branches, states, strict=True)
        )
