"""A C, C++ or CUDA file as the kernel rules see it: as the HIP build would."""

import re
import textwrap
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from rocm_migrate.api import Edit, Place
from rocm_migrate.hipify.analysis.branches import Branches
from rocm_migrate.hipify.analysis.layouts import Layout
from rocm_migrate.hipify.analysis.obstacles import Obstacle, ObstacleKind, obstacles
from rocm_migrate.hipify.analysis.project_file import ProjectFile, declarations_of, declares
from rocm_migrate.hipify.catalog.names import table
from rocm_migrate.hipify.engines.translator import Translator, has_api_name
from rocm_migrate.languages.cpp.conditions import negated
from rocm_migrate.languages.cpp.files import is_translation_unit
from rocm_migrate.languages.cpp.tokens import LONGEST_CALL, Call, Token
from rocm_migrate.system.caching import cached_property


class CudaSource(ProjectFile):
    """`find`, `search` and `calls` skip comments, strings and code that HIP never reads."""

    @cached_property
    def branches(self) -> Branches:
        return Branches(self)

    def live(self, tokens: Iterable[Token]) -> list[Token]:
        """The tokens that the HIP build may read."""
        return [token for token in tokens if self.branches.is_live(token.start)]

    def find(self, *names: str) -> list[Token]:
        """The uses of these identifiers, other than as members."""
        return self.find_all(names)

    def find_all(self, names: Collection[str]) -> list[Token]:
        found = self.cpp.find(names)
        return found and self.live(token for token in found if not self.cpp.is_member(token))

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

    @cached_property
    def api_uses(self) -> list[Token]:
        """The CUDA names that HIP has, except those that the project makes macros of itself."""
        known = self.cpp.names & self.project.fact(Translator).known_names
        if not known or not has_api_name(chain(known, self.cpp.names)):
            return []
        names = {name for name in known if not self.has_macro(name)}
        names = {name for name in names if name in table().equivalents or not self.defines(name)}
        names.difference_update(
            *(file.fact(_own_types) for file in self.included_where(_own_types))
        )
        uses = self.live(self.cpp.find(names))
        lines = map(self.cpp.directive_at, (use.start for use in uses))
        return [u for u, at in zip(uses, lines, strict=True) if not at or at.keyword != "include"]

    def obstacles(self, kind: ObstacleKind) -> list[Obstacle]:
        """What the HIP build may read and cannot compile."""
        alike = (obstacle for obstacle in self.fact(obstacles) if obstacle.kind is kind)
        return [obstacle for obstacle in alike if self.branches.is_live(obstacle.token.start)]

    @cached_property
    def is_cu(self) -> bool:
        """Whether nvcc compiles it as CUDA. Under `-x cu`, a .cpp file may contain kernels too."""
        if self.path.lower().endswith(".cu"):
            return True
        if not is_translation_unit(self.path) or self.has_macro("__global__"):
            return False
        return bool(self.find("__global__") or self.launches)

    @cached_property
    def is_read_by_hipcc(self) -> bool:
        """Whether it is compiled as GPU code, by itself or in a file that includes it."""
        return self.has_device_code or self.has_user(_is_cu)

    def defines_for_hip(self, name: str) -> bool:
        """Like `defines`, but only what the HIP build may read counts."""
        files = self.included_where(declares, name)
        return any(file.live(file.fact(declarations_of, name)) for file in files)

    def has_macro(self, name: str) -> bool:
        """Whether the project makes a macro of this name in the HIP build."""
        return self.includes_any(_has_macro, name)

    @cached_property
    def _live_macros(self) -> frozenset[str]:
        return frozenset(m.name for m in self.cpp.macros if self.branches.is_live(m.body.start))

    def may_hold(self, *types: str) -> bool:
        """Whether one of CUDA's types is named here, in an included file or by an includer."""
        return self.includes_any(_holds, types) or self.has_user(_holds, types)

    def under_hip(self, where: Place, lines: str) -> list[Edit]:
        """The edits by which the HIP build reads `lines` instead of some whole lines.

        NVIDIA's build keeps the lines that are there. With no `lines`, HIP leaves them out.
        """
        start, end = self.span(where)
        start, end = self.cpp.line_start(start), self.cpp.line_end(max(start, end - 1))
        lines += "\n" * (lines[-1:] not in ("", "\n"))
        if self.layout is Layout.HIP:
            return [self.edit((start, end), lines)]
        return self.guarded(start, end, lines)

    def guarded(self, start: int, end: int, lines: str) -> list[Edit]:
        """The same with `#if`, in the file itself whatever its layout."""
        condition = self.layout.condition
        opening = f"#if {condition}\n{lines}#else\n" if lines else f"#if {negated(condition)}\n"
        is_ended = self.code[end - 1] in b"\r\n"
        closing = "#endif\n" if is_ended else "\n#endif"
        if indent := re.match(r"[ \t]+(?=#)", self.text((start, end))):
            opening, closing = (textwrap.indent(text, indent[0]) for text in (opening, closing))
        return [self.insert(start, opening), self.insert(end, closing)]


def _is_cu(source: CudaSource) -> bool:
    return source.is_cu


def _has_macro(source: CudaSource, name: str) -> bool:
    return source.cpp.mentions(name) and name in source._live_macros


def _holds(source: CudaSource, types: tuple[str, ...]) -> bool:
    return any(not source.defines(name.text) for name in source.find(*types))


def _own_types(source: CudaSource) -> set[str]:
    """The file's own types that have a CUDA type's name, and so cannot be used with NVIDIA's."""
    openings = source.cpp.search(r"(?:struct|class)\s+(?:cu|CU|nv|__nv)\w+(?=\s*\{)")
    return {o.text.split()[1] for o in openings if source.branches.is_unconditional(o.start)}
