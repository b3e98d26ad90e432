"""What the kernel rules propose for a file, before its layout decides where each fix goes.

Where HIP's headers go depends on the shims that the other rules ask for, and a `.hip` file is
put together from the fixes of all of them.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from rocm_migrate.api import (
    Category,
    Finding,
    Fix,
    Need,
    Project,
    Rule,
    RuleSet,
    UnreadableSource,
    all_rules,
    blaming,
    rule_set,
    selected_rules,
    unsilenced,
)
from rocm_migrate.hipify.analysis.layouts import Layout
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog.names import table
from rocm_migrate.hipify.catalog.shim import Alias, Shim
from rocm_migrate.hipify.shims import HELPER, SUPPLIER
from rocm_migrate.languages.cpp.tokens import Code

TRANSLATION = "cuda-source"
"""The rule that includes HIP's headers, and so comes after all that need them."""


@dataclass(frozen=True, eq=False)
class KernelRule(Rule):
    propose: Callable[[CudaSource], Iterable[Finding]] = field(kw_only=True)
    """The function as its author wrote it. `check` also fits its fixes to the layout."""


class Proposal(NamedTuple):
    rule: str
    finding: Finding
    fix: Fix
    is_selected: bool
    """Whether the settings and the file's `rocm-migrate: ignore` comments let it be made."""

    @property
    def needs_support(self) -> bool:
        return any(isinstance(need, Shim | Alias) for need in self.fix.needs)


def proposed(source: CudaSource, rule: KernelRule) -> list[Finding]:
    """Get it with `source.fact(proposed, rule)`."""
    try:
        return [
            _with_inferred_needs(source, finding)
            for finding in rule.propose(source)
            if rule.name == TRANSLATION or not _edits_rocm_code(source, finding)
        ]
    except Exception:
        with blaming(rule):
            raise


def _edits_rocm_code(source: CudaSource, finding: Finding) -> bool:
    """Code that only a ROCm build reads was written for it, and stays as it is."""
    has_edits = bool(finding.fix and finding.fix.edits)
    return has_edits and source.branches.is_only_for_hip(finding.span[0])


def proposals(source: CudaSource, translation: bool) -> list[Proposal]:
    """The fixes of the selected rules. Get them with `source.fact(proposals, translation)`.

    A `.hip` file lists the fixes that it lacks and keeps those that it has, so in that layout the
    other rules are asked too.
    """
    found = []
    selected = source.project.fact(_selected)
    for rule in source.fact(triggered):
        if (rule not in selected and source.layout is not Layout.HIP) or (
            rule.name == TRANSLATION and not translation
        ):
            continue
        try:
            findings = source.fact(proposed, rule)
        except UnreadableSource:
            if rule in selected:
                raise
            continue
        if findings:
            wanted = set(map(id, unsilenced(findings, rule, source) if rule in selected else ()))
            found += [Proposal(rule.name, f, f.fix, id(f) in wanted) for f in findings if f.fix]
    return found


def names_left_unfixed(source: CudaSource) -> set[str]:
    """The names at which a selected rule has found a fault that this run does not fix."""
    selected, unsafe_too = source.project.fact(_selected), source.project.settings.unsafe_fixes
    rules = (rule for rule in source.fact(triggered) if rule in selected)
    found = (f for rule in rules if rule.name != TRANSLATION for f in source.fact(proposed, rule))
    without_fix = [f for f in found if f.category is Category.MANUAL and not f.fix]
    left_out = [
        proposal.finding
        for proposal in source.fact(proposals, False)
        if not proposal.is_selected or (proposal.fix.unsafe_because and not unsafe_too)
    ]
    return {source.text(finding.span) for finding in (*without_fix, *left_out)}


def _selected(project: Project) -> frozenset[Rule]:
    return frozenset(selected_rules(project))


def _kernel_rules(project: Project) -> RuleSet:
    return project.fact(rule_set, tuple(r for r in all_rules() if isinstance(r, KernelRule)))


def triggered(source: CudaSource) -> list[KernelRule]:
    rules = source.project.fact(_kernel_rules).triggered_in(source)
    return sorted((r for r in rules if isinstance(r, KernelRule)), key=attrgetter("name"))


def _with_inferred_needs(source: CudaSource, finding: Finding) -> Finding:
    """Add the aliases and shims for the CUDA names in a fix's new code."""
    if not finding.fix or not finding.fix.edits:
        return finding
    names = {name for edit in finding.fix.edits for name in _names_in(edit.text)}
    needs = [need for name in sorted(names) for need in _needs_of(source, name)]
    return finding._replace(fix=finding.fix._replace(needs=[*finding.fix.needs, *needs]))


@lru_cache(maxsize=1024)
def _names_in(text: bytes) -> frozenset[str]:
    # The zero bytes are those of UTF-16.
    code = Code(re.sub(rb"(?m)^[ \t]*#(?![ \t]*define\b).*", b"", text.replace(b"\0", b"")))
    return code.names.union(token.text for token in code.search(HELPER))


def _needs_of(source: CudaSource, name: str) -> Iterator[Need]:
    if name in SUPPLIER and not source.defines_for_hip(name):
        yield SUPPLIER[name]
    elif name in table().equivalents and not source.has_macro(name):
        yield Alias(name, table().equivalents[name])
