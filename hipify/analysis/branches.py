"""Which side of each `#if` the HIP build takes, once the port is applied."""

import re
from collections.abc import Callable, Iterator

from rocm_migrate.hipify.analysis.compiler_macros import (
    CAPABILITIES,
    NVIDIA_MACROS,
    UNDER_HIPCC,
    macros_under_hip,
)
from rocm_migrate.hipify.analysis.guard_solver import GuardSolver
from rocm_migrate.hipify.analysis.own_port import is_hip_switch, own_port
from rocm_migrate.hipify.analysis.project_file import ProjectFile
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.shim import OPENING, SELECTOR
from rocm_migrate.languages.cpp.conditions import Branch, Group, Macros, evaluate, groups, words_of
from rocm_migrate.languages.cpp.spans import Nest

_HIPCC = ("__HIPCC__", "__HIP__", "__HIP_DEVICE_COMPILE__")
_AMD_MACRO = re.compile(
    r"(?!\w*(?:NVIDIA|NVCC|NO_))(?:_+(?:HIP|GFX|gfx|AMDGCN)\w*|\w+_(?:HIP|ROCM))"
)
_BY_HAND = re.compile(r"\b(?:USE_HIP|USE_ROCM|__HIP_(?:PLATFORM|NO_IMAGE)\w+|__GFX\w+|__gfx\w+)")


class Branches:
    def __init__(self, source: ProjectFile) -> None:
        self._source = source
        is_own_port = own_port(source.project, source.path) is not None
        self._macros = macros_under_hip(source, is_own_port)
        solver = GuardSolver(source, self._macros, self.is_live)
        self._skipped: dict[object, Nest[Branch]] = {}
        self._dead = bytearray()  # it reaches only as far as the last byte that is skipped
        conditional = [group for group in groups(source.cpp) if not self._is_include_guard(group)]
        decisions, uncertain = [], []
        self.capabilities = set(CAPABILITIES)
        """The values of `__CUDA_ARCH__` with which nvcc takes the branches that HIP takes."""
        for start, end in _generated_spans(source, conditional):
            self._skip(start, end)
        # Inner and earlier groups first, as they may hide obstacles from the later ones.
        for group in sorted(conditional, key=lambda group: (group.end, -group.start)):
            decision, macro_sets = solver.decide(group)
            decisions += [decision] if decision else []
            macro_sets = [self._macros] if is_own_port else macro_sets  # no fix is made there
            self.capabilities &= _capabilities(group, macro_sets[-1])
            states = zip(*(group.taken(macros) for macros in macro_sets), strict=True)
            for branch, taken in zip(group.branches, states, strict=True):
                if all(state is False for state in taken):
                    self._skip(branch.start, branch.end)
                elif not all(taken):
                    uncertain.append(branch)
        self._uncertain, self._conditional = Nest(uncertain), Nest(conditional)
        self._by_hand = Nest(filter(_is_written_by_hand, conditional))
        self.decisions = [d for d in decisions if self.is_live(d.branch.directive.start)]

    def _skip(self, start: int, end: int) -> None:
        self._dead += bytes(max(end - len(self._dead), 0))
        self._dead[start:end] = b"\1" * (end - start)

    def is_live(self, offset: int) -> bool:
        """Whether the HIP build may compile this location, once the port is applied."""
        return offset >= len(self._dead) or not self._dead[offset]

    def reach(self, offset: int) -> int:
        """The end of the code that a HIP build reaches only after it has read this location."""
        branch = next(self._uncertain.around(offset), None)
        return branch.end if branch else len(self._source.code) + 1

    def is_read_before(self, earlier: int, later: int) -> bool:
        """Whether a HIP build that reads the later location has read the earlier one."""
        branches = (b for b in self._uncertain.around(earlier) if later >= b.end)
        return all(_tests_for_runtime(branch) for branch in branches)

    def is_unconditional(self, offset: int) -> bool:
        return self.is_live(offset) and not self._uncertain.contains(offset)

    def is_read_by_hipcc(self, offset: int) -> bool:
        """Whether hipcc reads this location even if the project's build defines no macro."""
        macros = {**self._macros, **UNDER_HIPCC}
        return all(
            state
            for group in self._conditional.around(offset)
            for branch, state in zip(group.branches, group.taken(macros), strict=True)
            if branch.start <= offset < branch.end
        )

    def is_skipped_without(
        self,
        offset: int,
        is_unset: Callable[[str], bool],
        *defined: str,
        is_zero: Callable[[str], bool] | None = None,
    ) -> bool:
        """Whether a build skips this location if it lacks some macros, and has `defined`.

        A macro for which `is_zero` is true has the value 0, and may or may not be defined.
        """
        for group in self._conditional.around(offset):
            if (key := (group.start, is_unset, defined, is_zero)) not in self._skipped:
                words = {word for branch in group.branches for word in words_of(branch.condition)}
                unset = dict.fromkeys(filter(is_unset, words))
                if is_zero and not any("defined" in b.condition for b in group.branches):
                    unset.update(dict.fromkeys(filter(is_zero, words)))
                states = group.taken({**unset, **dict.fromkeys(defined, 1)})
                pairs = zip(group.branches, states, strict=True)
                self._skipped[key] = Nest(b for b, state in pairs if unset and state is False)
            if self._skipped[key].contains(offset):
                return True
        return False

    def is_outside_conditions(self, offset: int) -> bool:
        """Whether every build reads this location, NVIDIA's too."""
        return not self._conditional.contains(offset)

    def outermost_choice(self, offset: int) -> Group | None:
        """The outermost `#if` around this location in which the project's options choose."""
        starts = [branch.start for branch in self._uncertain.around(offset)]
        return next(self._conditional.around(starts[-1] - 1)) if starts else None

    def is_written_for_hip(self, offset: int) -> bool:
        """Whether it is under a test of HIP's macros that someone wrote with AMD in mind."""
        return self._by_hand.contains(offset)

    def is_only_for_hip(self, offset: int) -> bool:
        """Whether NVIDIA's build skips this location because of a test of HIP's macros."""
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


def _is_written_by_hand(group: Group) -> bool:
    return any(
        _BY_HAND.search(branch.condition) and not NVIDIA_MACROS.keys() & words_of(branch.condition)
        for branch in group.branches
    )


def _is_for_amd(macro: str) -> bool:
    return bool(_AMD_MACRO.fullmatch(macro)) or is_hip_switch(macro)


def _generated_spans(source: ProjectFile, found: list[Group]) -> Iterator[tuple[int, int]]:
    """The shims that an earlier run wrote into the file, and NVIDIA's side of each selector."""
    for group in found:
        if OPENING.fullmatch(" ".join(group.branches[0].condition.split())):
            yield group.branches[0].start, group.branches[-1].end
    for call in filter(None, map(source.cpp.call, source.cpp.find([SELECTOR]))):
        yield from ((side.start, side.end) for side in call.arguments[1:])


def _capabilities(group: Group, macros: Macros) -> set[int]:
    if not any("__CUDA_ARCH__" in branch.condition for branch in group.branches):
        return set(CAPABILITIES)
    by_hip = group.taken({**macros, **dict.fromkeys(_HIPCC, 1)})
    nvcc = {**macros, **dict.fromkeys(_HIPCC), "__CUDACC__": 1}
    alike = {n for n in CAPABILITIES if group.taken({**nvcc, "__CUDA_ARCH__": n}) == by_hip}
    return alike or set(CAPABILITIES)  # then the test is not about the capability


def _tests_for_runtime(branch: Branch) -> bool:
    """Whether it tests for the runtime's header, which every ported file includes first."""
    guards = [name for name, (header, _) in headers.GUARDS.items() if header == headers.RUNTIME]
    return branch.directive.keyword != "else" and bool(
        evaluate(branch.condition, dict.fromkeys(guards, 1))
    )
