"""Tests of `__has_include` for NVIDIA's headers, which a ROCm machine does not have."""

import re
from collections.abc import Iterator

from rocm_migrate.api import Edit
from rocm_migrate.hipify.analysis.project_file import ProjectFile
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.languages.cpp.conditions import Branch, Macros, groups

PROBE = "__has_include"
_PROBE = re.compile(rf"""{PROBE}\s*\(\s*[<"]([\w./+-]+)[>"]\s*\)""")


def macros_from_probes(source: ProjectFile) -> Macros:
    """The probes for headers with no ROCm equivalent, and the macros that their results define."""
    macros: dict[str, int | None] = {}
    for file in source.included_where(_has_probe):
        macros.update(file.fact(_own_macros))
    return macros


def probe_edits(source: ProjectFile, branch: Branch) -> Iterator[Edit]:
    """The edits that make a probe true under HIP, where the port replaces the header."""
    for probe in _probes(source, branch):
        if headers.equivalent(probe[1]):
            yield source.insert(probe.start(), "(")
            yield source.insert(probe.end(), f" || {source.layout.condition})")


def _has_probe(source: ProjectFile) -> bool:
    return PROBE.encode() in source.code


def _probes(source: ProjectFile, branch: Branch) -> Iterator[re.Match[str]]:
    found = _PROBE.finditer(source.cpp.text, branch.directive.start, branch.directive.end)
    return (probe for probe in found if not source.graph.has_file(probe[1]))


def _own_macros(source: ProjectFile) -> Macros:
    macros: dict[str, int | None] = {}
    for group in groups(source.cpp):
        missing = {
            "".join(source.cpp.masked[probe.start() : probe.end()].split()): 0
            for branch in group.branches
            for probe in _probes(source, branch)
            if headers.advice(probe[1]) and not headers.equivalent(probe[1])
        }
        states = group.taken(missing) if missing else [None]
        macros.update(missing)
        if None not in states:
            skipped = [
                b for b, is_taken in zip(group.branches, states, strict=True) if not is_taken
            ]
            macros.update(_values_without(source, skipped, group.start, group.end))
    return macros


def _values_without(source: ProjectFile, skipped: list[Branch], start: int, end: int) -> Macros:
    """The values of the macros that only this group defines, when some branches are skipped."""
    values: dict[str, int | None] = {}
    unknown = set()
    for macro in source.cpp.macros:
        at, body = macro.body.start, macro.body.text
        if any(branch.start <= at < branch.end for branch in skipped):
            values.setdefault(macro.name, None)
        elif start <= at < end and re.fullmatch(r"\d", body) and values.get(macro.name) is None:
            values[macro.name] = int(body)
        else:
            unknown.add(macro.name)
    return {name: value for name, value in values.items() if name not in unknown}
