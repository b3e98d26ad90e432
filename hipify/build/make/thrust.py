"""C++ sources that include Thrust or CUB go to hipcc, as GCC cannot compile ROCm's versions."""

import posixpath
import re

from rocm_migrate.api import paths
from rocm_migrate.hipify.analysis.includes import IncludeGraph
from rocm_migrate.hipify.build.make.family import Command, Family
from rocm_migrate.hipify.build.make.switch import HAS_THRUST, HIPCC
from rocm_migrate.languages.make import Statement

_CPP_FILE = re.compile(r"([\w.+%*)}-]*\.(?:cc|cpp|cxx))\b(?!\.\w)")
_OLD_STANDARD = re.compile(r"-std=(?:c|gnu)\+\+(?:98|03|0x|11|1y|14)\b")
_STANDARD = "-std=c++17"


def compiler(family: Family, statement: Statement, command: Command) -> str | None:
    """What replaces the host compiler in a command that may compile such a source."""
    if command.is_nvcc or not family.host_sources_with_thrust:
        return None
    names = {paths.last_part(path) for path in family.host_sources_with_thrust}
    text = " ".join(command.texts)
    files = _CPP_FILE.findall(family.inputs(statement, text))
    if suffix_rule := re.fullmatch(r"(\.(?:cc|cpp|cxx))\.o", statement.targets):
        files.append(f"%{suffix_rule[1]}")
    if not names.isdisjoint(files):
        return HIPCC
    suffixes = {posixpath.splitext(name)[1] for name in names}
    if not any(re.search(r"[%*)}]", f) and f.endswith(tuple(suffixes)) for f in files):
        return None
    return _choice(HIPCC, command.texts[0]) if _is_for_one_source(statement) else HIPCC


def loses_mpi(family: Family, statement: Statement, command: Command) -> bool:
    """Whether hipcc replaces an MPI wrapper, for a source that includes MPI's header."""
    if not compiler(family, statement, command) or not re.search(
        r"\bmpi(?:c|i)", family.expand(command.texts[0])
    ):
        return False
    graph = family.project.fact(IncludeGraph)
    return any(graph.reaches_header(path, "mpi.h") for path in family.host_sources_with_thrust)


def standard(family: Family, statement: Statement, command: Command) -> list[str]:
    """The flag that raises an old C++ standard for those sources."""
    if not has_old_standard(family, " ".join(command.texts)):
        return []
    return [_STANDARD if compiler(family, statement, command) == HIPCC else _choice(_STANDARD, "")]


def has_old_standard(family: Family, text: str) -> bool:
    return bool(_OLD_STANDARD.search(family.expand(text)))


def switch_lines(family: Family, has_built_in_rules: bool) -> list[str]:
    """The lines that name the sources, for pattern rules and for Make's built-in rules."""
    names = sorted({paths.last_part(path) for path in family.host_sources_with_thrust})
    names = [name for name in names if re.fullmatch(r"[\w.+-]+", name)]
    if not has_built_in_rules:
        return [f"HIP_THRUST_SOURCES += {name}" for name in names]
    objects = [f"{stem}.o %/{stem}.o" for stem, _ in map(posixpath.splitext, names)]
    lines = [f"{targets}: override CXX = {HIPCC}" for targets in objects]
    if has_old_standard(family, "$(CXXFLAGS)"):
        lines += [f"{targets}: override CXXFLAGS += {_STANDARD}" for targets in objects]
    return lines


def _is_for_one_source(recipe: Statement) -> bool:
    return "%" in recipe.targets + recipe.prerequisites or recipe.targets.startswith(".c")


def _choice(with_thrust: str, without: str) -> str:
    return f"$(if {HAS_THRUST}$<),{with_thrust},{without})"
