"""Which side of each `#if` the HIP build takes, and which it should take.

hipcc defines none of nvcc's macros, so a test of one silently selects the code for the oldest card
or the host. Each such test is tried with NVIDIA's values from the newest down, and HIP is given the
first branch whose code it can compile.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from rocm_migrate.api import Edit
from rocm_migrate.hipify.analysis.obstacles import obstacles
from rocm_migrate.hipify.analysis.own_port import is_hip_switch, own_port
from rocm_migrate.hipify.analysis.project_file import ProjectFile, mentions
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.shim import OPENING, SELECTOR
from rocm_migrate.languages.cpp.conditions import Branch, Group, Macros, evaluate, groups, negated
from rocm_migrate.languages.cpp.files import has_cuda_suffix
from rocm_migrate.languages.cpp.spans import Nest, between


class Subject(Enum):
    """What a condition asks about. One that asks several things counts as the first."""

    VERSION = auto()
    ARCHITECTURE = auto()
    COMPILER = auto()
    HEADER = auto()


class Resolution(Enum):
    REDIRECTED = auto()
    FALLBACK = auto()  # HIP cannot compile the code that it misses, and takes other code instead
    NOTHING = auto()  # the same, but with nothing in its place
    UNKNOWN = auto()  # it compares with a value that is not in sight


class Decision(NamedTuple):
    subject: Subject
    resolution: Resolution
    branch: Branch
    """The first branch that tests one of NVIDIA's macros."""
    edits: Sequence[Edit] = ()


_ARCHITECTURES = (1200, 900, 860, 800, 750, 700, 610, 600, 530, 350, 200)
CAPABILITIES = (900, 1000, 1200, 890, 860, 800, 750, 700, 610, 600, 530, 350, 200)
"""Those that a port may report to the host, best first. AMD GPUs report 9.0 or more themselves."""
_RELEASES = (120, 118, 110, 102, 100, 92, 90, 80, 70, 60, 50)
_VERSIONS: dict[str, Sequence[int]] = {
    **dict.fromkeys(
        ("CUDART_VERSION", "CUDA_VERSION", "__CUDART_API_VERSION"),
        tuple(release // 10 * 1000 + release % 10 * 10 for release in _RELEASES),
    ),
    "__CUDACC_VER_MAJOR__": [release // 10 for release in _RELEASES],
    "CUBLAS_VER_MAJOR": [release // 10 for release in _RELEASES],
    "__CUDACC_VER_MINOR__": [release % 10 for release in _RELEASES],
    "CUBLAS_VERSION": [release * (1000 if release >= 118 else 100) for release in _RELEASES],
    "CUSPARSE_VERSION": [release * 100 for release in _RELEASES],
}
_TESTS = {
    **dict.fromkeys(_VERSIONS, Subject.VERSION),
    "__CUDA_ARCH__": Subject.ARCHITECTURE,
    **dict.fromkeys(("__CUDACC__", "__NVCC__"), Subject.COMPILER),
    **dict.fromkeys(headers.GUARDS, Subject.HEADER),
}
_ON_AMD: Macros = {
    **dict.fromkeys(("USE_HIP", "USE_ROCM", "__HIP_PLATFORM_AMD__", "__HIP_PLATFORM_HCC__"), 1),
    **dict.fromkeys(("__HIP_PLATFORM_NVIDIA__", "__HIP_PLATFORM_NVCC__", "__CUDACC_RTC__")),
    **dict.fromkeys(("NV_NPPIDEFS_H", "NVJPEGAPI", "CUDNN_H_")),
    **dict.fromkeys(_TESTS),
}
_HIPCC = ("__HIPCC__", "__HIP__", "__HIP_DEVICE_COMPILE__")
_KNOWS_HIP = re.compile(r"\b(?:USE_HIP|USE_ROCM|_*HIP[A-Z_]\w*)")
_AMD_MACRO = re.compile(
    r"(?!\w*(?:NVIDIA|NVCC|NO_))(?:_+(?:HIP|GFX|gfx|AMDGCN)\w*|\w+_(?:HIP|ROCM))"
)
_BY_HAND = re.compile(r"\b(?:USE_HIP|USE_ROCM|__HIP_(?:PLATFORM|NO_IMAGE)\w+|__GFX\w+|__gfx\w+)")
_ONLY_GIVES_UP = re.compile(
    r"\s+|[;{}]|#\s*(?:error|warning|pragma).*|return\b[\s\d.f-]*;|\(void\)\s*\w+"
    r"|\b(?:\w*assert|printf|__trap|abort|NO_DEVICE_CODE)\s*(?:\([^;]*\))?\s*;"
)


class Branches:
    def __init__(self, source: ProjectFile) -> None:
        self._source = source
        self._macros = dict(_ON_AMD)
        if has_cuda_suffix(source.path):
            self._macros.update(__HIPCC__=1, __HIP__=1, __cplusplus=201703)
        if "__CUDACC__" in source.cpp.names and source.is_read_by_torch:
            del self._macros["__CUDACC__"]  # PyTorch's hipify renames it
        self._macros.update(_thresholds(source))
        self._is_theirs = own_port(source.project, source.path) is not None
        if self._is_theirs:
            _add_own_macros(source, self._macros)
        self._skipped: dict[object, Nest[Branch]] = {}
        self._dead = bytearray(len(source.code) + 1)
        conditional = [group for group in groups(source.cpp) if not self._is_include_guard(group)]
        decisions, uncertain = [], []
        self.capabilities = set(CAPABILITIES)
        """The values of `__CUDA_ARCH__` with which nvcc takes the branches that HIP takes."""
        for start, end in _not_the_projects(source, conditional):
            self._dead[start:end] = b"\1" * (end - start)
        # Inner and earlier groups first, as they may hide obstacles from the later ones.
        for group in sorted(conditional, key=lambda group: (group.end, -group.start)):
            decision, outlooks = self._decide(group)
            decisions += [decision] if decision else []
            outlooks = [self._macros] if self._is_theirs else outlooks  # no fix is made there
            self.capabilities &= _capabilities(group, outlooks[-1])
            states = zip(*(_taken(group, macros) for macros in outlooks), strict=True)
            for branch, taken in zip(group.branches, states, strict=True):
                if all(state is False for state in taken):
                    self._dead[branch.start : branch.end] = b"\1" * (branch.end - branch.start)
                elif not all(taken):
                    uncertain.append(branch)
        self._uncertain, self._conditional = Nest(uncertain), Nest(conditional)
        self._by_hand = Nest(filter(_is_written_by_hand, conditional))
        self.decisions = [d for d in decisions if self.is_live(d.branch.directive.start)]

    def is_live(self, offset: int) -> bool:
        """Whether the HIP build may compile this place, once the port is applied."""
        return not self._dead[offset]

    def reach(self, offset: int) -> int:
        """The offset up to which every HIP build that reads on has read this place."""
        branch = next(self._uncertain.around(offset), None)
        return branch.end if branch else len(self._dead)

    def is_read_before(self, earlier: int, later: int) -> bool:
        """Whether a HIP build that reads the later place has read the earlier one."""
        branches = (b for b in self._uncertain.around(earlier) if later >= b.end)
        return all(_tests_for_runtime(branch) for branch in branches)

    def is_unconditional(self, offset: int) -> bool:
        return self.is_live(offset) and not self._uncertain.holds(offset)

    def is_read_by_hipcc(self, offset: int) -> bool:
        """Whether hipcc reads this place with no macro from the project's build."""
        macros = {**self._macros, "__HIPCC__": 1, "__HIP__": 1, "__cplusplus": 201703}
        return all(
            state
            for group in self._conditional.around(offset)
            for branch, state in zip(group.branches, _taken(group, macros), strict=True)
            if branch.start <= offset < branch.end
        )

    def is_skipped_without(
        self, offset: int, is_unset: Callable[[str], bool], *defined: str
    ) -> bool:
        """Whether a build passes over this place if it lacks some macros, and has `defined`."""
        for group in self._conditional.around(offset):
            if (key := (group.start, is_unset, defined)) not in self._skipped:
                words = {word for branch in group.branches for word in _words(branch.condition)}
                unset = dict.fromkeys(filter(is_unset, words))
                states = _taken(group, {**unset, **dict.fromkeys(defined, 1)})
                pairs = zip(group.branches, states, strict=True)
                self._skipped[key] = Nest(b for b, state in pairs if unset and state is False)
            if self._skipped[key].holds(offset):
                return True
        return False

    def is_outside_conditions(self, offset: int) -> bool:
        """Whether every build reads this place, NVIDIA's too."""
        return not self._conditional.holds(offset)

    def outermost_choice(self, offset: int) -> Group | None:
        """The widest group around this place in which the project's own options pick a side."""
        starts = [branch.start for branch in self._uncertain.around(offset)]
        return next(self._conditional.around(starts[-1] - 1)) if starts else None

    def is_written_for_hip(self, offset: int) -> bool:
        """Whether it stands under a test of HIP's macros that someone wrote with AMD in mind."""
        return self._by_hand.holds(offset)

    def is_only_for_hip(self, offset: int) -> bool:
        """Whether a test of HIP's macros keeps NVIDIA's build from this place."""
        return self.is_skipped_without(offset, _is_for_amd, "__CUDACC__", "__NVCC__")

    def _is_include_guard(self, group: Group) -> bool:
        cpp = self._source.cpp
        name = re.findall(r"^!\s*defined\W*(\w+)", group.branches[0].condition)
        first_line = cpp.directive_at(cpp.after(group.branches[0].start).start)
        return bool(
            first_line
            and [first_line.keyword, *first_line.argument.text.split()[:1]] == ["define", *name]
            and not cpp.after(group.end).text
        )

    def _decide(self, group: Group) -> tuple[Decision | None, list[Macros]]:
        """What to do about a group, and the states of the macros in which HIP then meets it."""
        now = self._macros
        conditions = " ".join(branch.condition for branch in group.branches)
        tested = {name for name in set(_words(conditions)) if self._matters(name, group)}
        if not tested or _KNOWS_HIP.search(conditions):
            return None, [now]
        test = min((_TESTS[name] for name in tested), key=lambda test: test.value)
        first = next(b for b in group.branches if tested & set(_words(b.condition)))
        if any(name not in now for name in _compared(conditions)):
            return Decision(test, Resolution.UNKNOWN, first), [now]
        taken_now = _taken(group, now)
        for age in range(len(_ARCHITECTURES)):
            wanted = {**now, **{name: _value(name, age) for name in tested}}
            taken = _taken(group, wanted)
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
                return decision, [wanted] if tested <= _VERSIONS.keys() else [now, wanted]
        others = [
            b for b, state in zip(group.branches, taken_now, strict=True) if state is not False
        ]
        is_host_code = test is Subject.ARCHITECTURE and not re.search("[<>]|==", conditions)
        has_fallback = self._does_work(others) and not is_host_code
        is_harmless = test is Subject.VERSION or not self._has_code(group)
        outcome = Resolution.FALLBACK if has_fallback or is_harmless else Resolution.NOTHING
        return Decision(test, outcome, first), [now]

    def _matters(self, name: str, group: Group) -> bool:
        if name not in _TESTS or name not in self._macros:
            return False
        if name in headers.GUARDS:
            header = headers.GUARDS[name][0]
            included = self._source.graph.all_headers
            return header == headers.RUNTIME or header in map(headers.EQUIVALENTS.get, included)
        if name == "__NVCC__":  # it also guards nvcc's own pragmas and bugs
            marks = r"__(?:host|device|global)__|<<<|\bcuda[A-Z_]"
            return any(self._source.cpp.search(marks, group.start, group.end))
        return name != "__CUDACC__" or any(self._code_lines(group, "pragma"))

    def _code_lines(self, group: Group, *ignored: str) -> Iterator[str]:
        skipped = rf"\s*(?:$|#\s*(?:if|el|endif|{'|'.join(ignored)}))"
        lines = self._source.cpp.masked[group.start : group.end].splitlines()
        return (line for line in lines if not re.match(skipped, line))

    def _has_code(self, group: Group) -> bool:
        return any(self._code_lines(group, "pragma", "include"))

    def _does_work(self, branches: list[Branch]) -> bool:
        masked = self._source.cpp.masked
        return any(_ONLY_GIVES_UP.sub("", masked[b.start : b.end]) for b in branches)

    def _is_portable(self, branch: Branch) -> bool:
        """Whether it holds no obstacle, and calls no function of this file that holds one."""
        source = self._source
        if self._is_obstructed(branch.start, branch.end):
            return False
        for name in set(_words(source.cpp.masked[branch.start : branch.end])):
            called = [f for f in source.functions_named(name) if not f.holds(branch.start)]
            live = [function for function in called if self.is_live(function.name.start)]
            if called and all(self._is_obstructed(f.head.start, f.end) for f in live):
                return False
        return True

    def _is_obstructed(self, start: int, end: int) -> bool:
        return any(map(self.is_live, between(self._obstacles, start, end)))

    @cached_property
    def _obstacles(self) -> list[int]:
        return [obstacle.token.start for obstacle in self._source.fact(obstacles)]

    def _redirect(self, group: Group, branch: Branch, wanted: Macros) -> Iterator[Edit]:
        """The edits that give a condition, under HIP, the value that it has under `wanted`."""
        now, argument = self._macros, branch.directive.argument
        condition, keyword = branch.condition, branch.directive.keyword
        tests = {
            name: self._hip_test(name, group)
            for name in _words(condition)
            if name in _TESTS and wanted.get(name) is not None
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
        if name in _VERSIONS:
            return self._source.layout.condition
        if name == "__CUDA_ARCH__" and not self._is_for_both_passes(group):
            return "defined(__HIP_DEVICE_COMPILE__)"
        return "defined(__HIPCC__)"

    def _is_for_both_passes(self, group: Group) -> bool:
        """clang's host pass reads device code too, so it must miss a stand-in for old cards."""
        source, states = self._source, _taken(group, self._macros)
        marks = r"#\s*error" if source.function_at(group.start) else r"#\s*error|\b__device__\b"
        return not any("defined" in branch.condition for branch in group.branches) and any(
            state and any(source.cpp.search(marks, branch.start, branch.end))
            for branch, state in zip(group.branches, states, strict=True)
        )


def _is_written_by_hand(group: Group) -> bool:
    return any(
        _BY_HAND.search(branch.condition) and not _TESTS.keys() & _words(branch.condition)
        for branch in group.branches
    )


def _is_for_amd(macro: str) -> bool:
    return bool(_AMD_MACRO.fullmatch(macro)) or is_hip_switch(macro)


def _not_the_projects(source: ProjectFile, found: list[Group]) -> Iterator[tuple[int, int]]:
    """The shims that an earlier run wrote into the file, and NVIDIA's side of each selector."""
    for group in found:
        if OPENING.fullmatch(" ".join(group.branches[0].condition.split())):
            yield group.branches[0].start, group.branches[-1].end
    for call in filter(None, map(source.cpp.call, source.cpp.find([SELECTOR]))):
        yield from ((side.start, side.end) for side in call.arguments[1:])


def _capabilities(group: Group, macros: Macros) -> set[int]:
    if not any("__CUDA_ARCH__" in branch.condition for branch in group.branches):
        return set(CAPABILITIES)
    by_hip = _taken(group, {**macros, **dict.fromkeys(_HIPCC, 1)})
    nvcc = {**macros, **dict.fromkeys(_HIPCC), "__CUDACC__": 1}
    alike = {n for n in CAPABILITIES if _taken(group, {**nvcc, "__CUDA_ARCH__": n}) == by_hip}
    return alike or set(CAPABILITIES)  # then the test is not about the capability


def _compared(condition: str) -> list[str]:
    """The macros that a condition compares with the architecture or a version."""
    ours = "|".join(["__CUDA_ARCH__", *_VERSIONS])
    pairs = re.findall(
        rf"\b(?:{ours})\s*[<>=!]=?\s*([A-Za-z_]\w*)|\b([A-Za-z_]\w*)\s*[<>=!]=?\s*(?:{ours})\b",
        condition,
    )
    return [right or left for right, left in pairs]


def _thresholds(source: ProjectFile) -> Iterator[tuple[str, int]]:
    """The values of such macros, where the project gives each just one."""
    if source.cpp.names.isdisjoint(_TESTS):
        return
    conditions = " ; ".join(line.argument.text for line in source.cpp.directives)
    for name in set(_compared(conditions)):
        files = (file.cpp for file in source.included_where(mentions, name))
        values = {m.body.text.strip("()") for file in files for m in file.macros if m.name == name}
        if len(values) == 1 and re.fullmatch(r"[1-9]\d{0,8}", value := values.pop()):
            yield name, int(value)


def _add_own_macros(source: ProjectFile, macros: dict[str, int | None]) -> None:
    """A project's own port has its own switches, and may define NVIDIA's macros itself."""
    macros.update(dict.fromkeys(filter(is_hip_switch, source.cpp.names), 1))
    if source.has_device_code:
        macros.update(__HIPCC__=1, __HIP__=1, __cplusplus=201703)
    for name in _TESTS.keys() & source.cpp.names:
        if source.defines(name):
            macros.pop(name, None)


def _tests_for_runtime(branch: Branch) -> bool:
    """Such a test holds in every ported file, since each starts with HIP's runtime."""
    guards = [name for name, (header, _) in headers.GUARDS.items() if header == headers.RUNTIME]
    return branch.directive.keyword != "else" and bool(
        evaluate(branch.condition, dict.fromkeys(guards, 1))
    )


def _words(condition: str) -> list[str]:
    return re.findall(r"\w+", condition)


def _value(name: str, age: int) -> int:
    if name == "__CUDA_ARCH__":
        return _ARCHITECTURES[age]
    return _VERSIONS[name][age] if name in _VERSIONS else 1


def _taken(group: Group, macros: Macros) -> list[bool | None]:
    """For each branch, whether it is the one that is compiled; None if that is not known."""
    states: list[bool | None] = []
    is_open = False  # whether an earlier branch may have been taken
    for branch in group.branches:
        holds = evaluate(branch.condition, macros)
        states.append(None if holds and is_open else holds)
        is_open = is_open or holds is None
        if holds:
            break
    return states + [False] * (len(group.branches) - len(states))
