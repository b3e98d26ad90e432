"""Lets the HIP build read another expression than NVIDIA's, in the middle of a line."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rocm_migrate.api import Fix, Need, Planner
from rocm_migrate.hipify.analysis.include_site import include_site
from rocm_migrate.hipify.analysis.layouts import Layout
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog.shim import SELECTOR
from rocm_migrate.languages.cpp.tokens import Token


@dataclass(frozen=True)
class Selector(Need):
    """The definition of the macro, which both builds read."""

    path: str
    first_use: int

    @classmethod
    def meet(cls, needs: Sequence[Selector], plan: Planner) -> None:
        firsts = {n.path: n.first_use for n in sorted(needs, key=lambda need: -need.first_use)}
        for path, first_use in sorted(firsts.items()):
            source = plan.project.source(path, CudaSource)
            if source and not any(macro.name == SELECTOR for macro in source.cpp.macros):
                lines = (
                    f"\n#if {source.layout.condition}\n#define {SELECTOR}(hip, cuda) hip\n"
                    f"#else\n#define {SELECTOR}(hip, cuda) cuda\n#endif\n"
                )
                place = include_site(source).after_includes(first_use)
                plan.edit(path, [source.insert(place, lines, rank=2)])


def for_hip(source: CudaSource, where: Token, text: str) -> Fix:
    """The fix by which the HIP build reads `text` in place of an expression."""
    if source.layout is Layout.HIP:
        return Fix([source.edit(where, text)])
    edits = [source.insert(where.start, f"{SELECTOR}({text}, "), source.insert(where.end, ")")]
    return Fix(edits, [Selector(source.path, where.start)])
