"""Macros that a fix uses in the middle of a line, and that both builds must therefore define."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from posixpath import normpath
from typing import ClassVar

from rocm_migrate.api import Fix, Need, Planner, paths
from rocm_migrate.hipify.analysis.include_site import include_site
from rocm_migrate.hipify.analysis.layouts import Layout
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog.shim import SELECTOR
from rocm_migrate.languages.cpp.tokens import Token


@dataclass(frozen=True)
class _Macro(Need):
    """A definition to write after a file's includes, unless one of those includes provides it."""

    path: str
    first_use: int

    name: ClassVar[str]
    lines: ClassVar[str]
    """The definition. `{hip}` stands for the condition that selects the HIP build."""

    @classmethod
    def meet(cls, needs: Sequence[_Macro], plan: Planner) -> None:
        firsts = {n.path: n.first_use for n in sorted(needs, key=lambda need: -need.first_use)}
        for path, first_use in sorted(firsts.items()):
            source = plan.project.source(path, CudaSource)
            if not source or cls._is_in(source, ()):
                continue
            if not any(cls._is_in(file, firsts) for file in _surely_included(source, first_use)):
                offset = include_site(source).after_includes(first_use)
                lines = cls.lines.format(hip=source.layout.condition)
                plan.edit(path, [source.insert(offset, f"\n{lines}", rank=2)])

    @classmethod
    def _is_in(cls, source: CudaSource, planned: Collection[str]) -> bool:
        return source.path in planned or any(m.name == cls.name for m in source.cpp.macros)


class Selector(_Macro):
    name = SELECTOR
    lines = (
        f"#if {{hip}}\n#define {SELECTOR}(hip, cuda) hip\n"
        f"#else\n#define {SELECTOR}(hip, cuda) cuda\n#endif\n"
    )


class WarpLanes(_Macro):
    name = "LANES_PER_WARP"
    lines = f"#define {name} 32  // warpSize is 64 on some AMD GPUs\n"


class OwnOverload(_Macro):
    name = "INSTEAD_OF_HIPS"
    attribute = '__attribute__((enable_if(true, "")))'
    lines = (
        "#if defined(__HIPCC__)  // clang chooses an overload with this attribute over HIP's own\n"
        f"#define {name} {attribute}\n#else\n#define {name}\n#endif\n"
    )


def _surely_included(source: CudaSource, before: int) -> list[CudaSource]:
    """The headers that every build has read by this offset, whatever its `-I` and `-D` options."""
    found = [source]
    for file in found:
        for include in file.cpp.includes:
            start, header = include.directive.start, file.included_file(include)
            if (
                header
                and header not in found
                and (file is not source or start < before)
                and include.quoted
                and header.path == normpath(paths.join(file.folder, include.header.text))
                and header.layout is source.layout
                and file.branches.is_outside_conditions(start)
                and source not in header.closure
            ):
                found.append(header)
    return found[1:]


def for_hip(source: CudaSource, where: Token, text: str) -> Fix:
    """The fix that makes the HIP build read `text` instead of an expression."""
    if source.layout is Layout.HIP:
        return Fix([source.edit(where, text)])
    edits = [source.insert(where.start, f"{SELECTOR}({text}, "), source.insert(where.end, ")")]
    return Fix(edits, [Selector(source.path, where.start)])


def preferred(source: CudaSource, start: int, end: int) -> Fix:
    """The fix that makes hipcc choose the function whose name and parameters are at this span."""
    if source.layout is Layout.HIP:
        return Fix([source.insert(end, f" {OwnOverload.attribute}")])
    return Fix([source.insert(end, f" {OwnOverload.name}")], [OwnOverload(source.path, start)])
