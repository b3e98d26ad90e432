"""The structs that a C file and a kernel's file both take from a header."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rocm_migrate.api import Project
from rocm_migrate.hipify.analysis.includes import IncludeGraph
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.analysis.units import Unit

_OPENING = r"\b(typedef\s+)?(struct|union)\b((?:[\w\s]|\([^;{}]*\))*)\{"


class Struct(NamedTuple):
    type: str  # as both languages can name it
    path: str
    line: int


class Sharing(NamedTuple):
    c: Unit
    gpu: Unit
    structs: list[Struct]


def sharings(project: Project, units: Sequence[Unit]) -> list[Sharing]:
    """Each shared header is compared once, in the first two files that include it."""
    graph = project.fact(IncludeGraph)
    c_users: dict[str, Unit] = {}
    gpu_users: dict[str, Unit] = {}
    for unit in units:
        if unit.cuda and not unit.is_extension and (unit.is_c or not unit.is_host_code):
            for header in graph.closure(unit.cuda)[1:]:
                (c_users if unit.is_c else gpu_users).setdefault(header, unit)
    by_pair: dict[tuple[Unit, Unit], list[Struct]] = {}
    for header in sorted(c_users.keys() & gpu_users.keys()):
        source = project.source(header, CudaSource)
        if structs := list(_structs_in(source)) if source else []:
            by_pair.setdefault((c_users[header], gpu_users[header]), []).extend(structs)
    return [Sharing(*pair, structs) for pair, structs in by_pair.items()]


def _structs_in(source: CudaSource) -> Iterator[Struct]:
    """The structs at file scope that every build defines."""
    cpp, done = source.cpp, 0
    for opening in re.finditer(_OPENING, cpp.masked):
        start = opening.start()
        if start < done or source.function_at(start) or cpp.directive_at(start):
            continue
        done = _closing(cpp.masked, opening.end())
        tag = re.findall(r"(\w+)\s*$", opening[3])
        name = re.compile(r"\s*(\w+)\s*[;,]").match(cpp.masked, done) if opening[1] else None
        if source.branches.is_unconditional(start) and (name or tag):
            spelled = name[1] if name else f"{opening[2]} {tag[0]}"
            yield Struct(spelled, source.path, source.line_at(start))


def _closing(masked: str, start: int) -> int:
    """The offset past the brace that closes a block."""
    depth = 1
    for brace in re.compile("[{}]").finditer(masked, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    return len(masked)
