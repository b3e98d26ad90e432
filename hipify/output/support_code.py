"""The aliases and shims that ported code relies on, in the alias header or in the file."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rocm_migrate.api import Companion, Concern, Edit, Fix, Need, Planner, Project, paths, stamp
from rocm_migrate.hipify.analysis.include_site import include_site
from rocm_migrate.hipify.analysis.layouts import ALIAS_HEADER
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.headers import BFLOAT16_HEADERS
from rocm_migrate.hipify.catalog.shim import OPENING, Alias, Readers, Shim
from rocm_migrate.hipify.engines.translator import Translator
from rocm_migrate.hipify.shims import SHIMS, SUPERSEDED, in_order
from rocm_migrate.languages.cpp.conditions import Group, groups
from rocm_migrate.languages.cpp.tokens import Code
from rocm_migrate.system.text import decode

PLATFORM_SWITCH = """\
#ifndef __HIP_PLATFORM_AMD__  // hipcc defines it, and a host compiler does not
#define __HIP_PLATFORM_AMD__
#endif
"""
BLAS_SWITCH = """\
#ifndef HIPBLAS_V2  // cuBLAS's data and compute types, on ROCm 6
#define HIPBLAS_V2
#endif
#if defined(__cplusplus) && !defined(HIPBLAS_USE_HIP_HALF)  // half, as cuBLAS takes it
#define HIPBLAS_USE_HIP_HALF
#endif
"""
WARP_SWITCH = """\
#if !defined(HIP_ENABLE_WARP_SYNC_BUILTINS) && !defined(HIP_INCLUDE_HIP_HIP_RUNTIME_H)
#define HIP_ENABLE_WARP_SYNC_BUILTINS
#endif
"""
HOST_NOINLINE = """\
#ifndef __HIPCC__  // HIP's empty macro of this name breaks GCC's standard headers
#undef __noinline__
#endif
"""
_UNCHECKED_CALLS = """\
// HIP warns of each status that is not checked. CUDA does not, so -Werror would stop the build.
#pragma GCC diagnostic ignored "-Wunused-result"
#pragma GCC diagnostic ignored "-Wunused-value"
"""
RUNTIME_INCLUDE = f"#include <{headers.RUNTIME}>\n"
_SWITCHES = (
    "__HIP_PLATFORM_AMD__",
    "HIPBLAS_V2",
    "HIPBLAS_USE_HIP_HALF",
    "HIP_ENABLE_WARP_SYNC_BUILTINS",
)


@dataclass(frozen=True)
class Support:
    aliases: frozenset[Alias] = frozenset()
    shims: frozenset[Shim] = frozenset()

    @classmethod
    def of(cls, needs: Iterable[Need]) -> Support:
        """Of two aliases for one name, the later counts."""
        needs = list(needs)
        aliases = {need.cuda: need for need in needs if isinstance(need, Alias)}
        shims = in_order(need for need in needs if isinstance(need, Shim))
        return cls(frozenset(aliases.values()), frozenset(shims))

    @classmethod
    def merged(cls, parts: Iterable[Support]) -> Support:
        return cls.of(need for part in parts for need in (*part.aliases, *part.shims))

    def __bool__(self) -> bool:
        return bool(self.aliases or self.shims)

    @property
    def names(self) -> list[str]:
        return [*sorted(a.cuda for a in self.aliases), *sorted(shim.name for shim in self.shims)]

    def missing_from(self, macros: frozenset[str]) -> Support:
        return Support(
            frozenset(alias for alias in self.aliases if _unspliced(alias.cuda) not in macros),
            frozenset(shim for shim in self.shims if shim.guard not in macros),
        )

    def sections(self) -> list[str]:
        pairs = sorted((alias.cuda, alias.hip) for alias in self.aliases)
        aliases = "".join(f"#define {cuda} {hip}\n" for cuda, hip in pairs)
        return [*filter(None, [aliases]), *(shim.text for shim in in_order(self.shims))]


def other_needs(fix: Fix) -> list[Need]:
    """The needs that are the same in every layout, such as a note."""
    return [need for need in fix.needs if not isinstance(need, Shim | Alias)]


def _unspliced(name: str) -> str:
    return name.partition("\\")[0]


def macros_in(project: Project, path: str) -> frozenset[str]:
    """The macros that a file defines, without the guards of shims that are out of date."""
    code = Code(project.read(path) or b"")
    stale = {
        shim.guard
        for group, shim in shims_in(code)
        if _is_superseded(code, group) or _header_to_write(project, path, shim)
    }
    return frozenset(macro.name for macro in code.macros) - stale


def _is_superseded(code: Code, group: Group) -> bool:
    """Whether an earlier release wrote this shim. One that a person has changed stays."""
    return _digest(code, group) in SUPERSEDED


def digest_of(shim_text: str) -> str:
    """The entry to add to `SUPERSEDED` before this shim's code is changed."""
    code = Code(shim_text.encode())
    return _digest(code, next(shims_in(code))[0])


def _digest(code: Code, group: Group) -> str:
    """Comments and white space do not count."""
    symbols = "".join(code.masked[group.branches[0].start : group.branches[-1].end].split())
    return hashlib.sha256(symbols.encode("latin-1")).hexdigest()[:16]


def _header_to_write(project: Project, includer: str, shim: Shim) -> tuple[str, bytes] | None:
    if not shim.is_separate:
        return None
    path, body = paths.join(paths.parent(includer), shim.header), shim.definitions.encode()
    if not Companion(project, path, body).step().writes:
        return None
    origin = "its own definitions for HIP"
    return path, stamp(body, origin=origin, source=body, comment="//", path=path)


@dataclass(frozen=True)
class Beside(Need):
    """The headers of separate shims, to write beside the file that includes them."""

    path: str
    support: Support

    @classmethod
    def meet(cls, needs: Sequence[Beside], plan: Planner) -> None:
        wanted = ((need.path, shim) for need in needs for shim in need.support.shims)
        found = (_header_to_write(plan.project, path, shim) for path, shim in wanted)
        for path, content in sorted(set(filter(None, found))):
            plan.create(path, content, Concern.KERNELS)


@dataclass(frozen=True)
class InAliasHeader(Need):
    """Support to add to a build's `cuda_to_hip.h`, which keeps what it already has."""

    path: str
    support: Support

    @classmethod
    def meet(cls, needs: Sequence[InAliasHeader], plan: Planner) -> None:
        for path, parts in _by_path(needs).items():
            support = Support.merged([_support_in(plan.project.read(path) or b""), *parts])
            plan.create(path, _alias_header(plan.project, support), Concern.KERNELS)


@dataclass(frozen=True)
class InFile(Need):
    """Support to write into the file itself, after its includes."""

    path: str
    support: Support

    @classmethod
    def meet(cls, needs: Sequence[InFile], plan: Planner) -> None:
        for path, parts in _by_path(needs).items():
            if source := plan.project.source(path, CudaSource):
                macros = plan.project.fact(macros_in, path)
                missing = Support.merged(parts).missing_from(macros)
                plan.edit(path, list(_edits_for(source, missing)))


def _edits_for(source: CudaSource, support: Support) -> Iterator[Edit]:
    """The edits extend the block that an earlier run wrote, since new shims may use those in it."""
    cpp, end = source.cpp, None
    for group, shim in shims_in(cpp):
        end = group.end
        if shim in support.shims:
            yield source.edit((group.start, group.end), "")
    if end is not None:
        yield source.insert(end, "".join(support.sections()))
    else:
        body = "".join([RUNTIME_INCLUDE, *support.sections()])
        offset = include_site(source).after_includes(len(source.code))
        offset = min([offset, *_includes_that_may_need(source, support)])
        yield source.insert(offset, f"\n#if {source.layout.condition}\n{body}#endif\n", rank=1)


def _includes_that_may_need(source: CudaSource, support: Support) -> Iterator[int]:
    """The project's headers after a macro that uses a shim's name, since they may expand it."""
    names = [name for shim in support.shims for name in shim.supplies]
    users = (m.body.start for m in source.cpp.macros if any(n in m.body.text for n in names))
    first = next(users, len(source.code))
    for include in source.cpp.includes:
        start = include.directive.start
        is_later = start > first and source.branches.is_outside_conditions(start)
        if is_later and source.included_file(include):
            yield start
        elif include.header.text in BFLOAT16_HEADERS and SHIMS["host_bfloat16"] in support.shims:
            yield include_site(source).after_includes(start)  # the shim changes that header


def _by_path(needs: Iterable[InAliasHeader | InFile]) -> dict[str, list[Support]]:
    parts = defaultdict(list)
    for need in needs:
        parts[need.path].append(need.support)
    return parts


def _support_in(header: bytes) -> Support:
    """What an alias header contains. Its aliases come before its first shim."""
    code = Code(header)
    shims = list(shims_in(code))
    end = shims[0][0].start if shims else len(code.text)
    macros = (m for m in code.macros if m.body.start < end and m.name not in _SWITCHES)
    return Support.of([*(Alias(m.name, m.body.text) for m in macros), *(s for _, s in shims)])


def shims_in(code: Code) -> Iterator[tuple[Group, Shim]]:
    """Each shim with its `#if`. A shim from another rule pack is kept as it is written."""
    earlier: tuple[Shim, ...] = ()
    for group in groups(code):
        opening = OPENING.fullmatch(" ".join(group.branches[0].condition.split()))
        if not opening:
            continue
        name = opening[2].lower()
        if name not in SHIMS:
            body = code.text[code.line_end(group.branches[0].start) : group.branches[-1].end]
            text = decode(body.encode("latin-1")).replace("\r\n", "\n")
            earlier = (Shim(name, text, Readers(opening[1]), uses=earlier),)
        yield group, SHIMS.get(name) or earlier[0]


def _alias_header(project: Project, support: Support) -> bytes:
    uses_blas = any(alias.cuda.startswith("cublas") for alias in support.aliases)
    switches = PLATFORM_SWITCH + (BLAS_SWITCH if uses_blas else "") + WARP_SWITCH
    sections = [
        "// Lets the CUDA sources compile with HIP. Only the HIP build includes it.\n"
        "// After using a CUDA name that is not here, run `rocm-migrate apply` again.\n"
        "#pragma once\n",
        switches + RUNTIME_INCLUDE + HOST_NOINLINE,
        _UNCHECKED_CALLS,
        *support.sections(),
    ]
    body = "\n".join(sections).encode()
    origin = f"the CUDA names in use (engine: {project.fact(Translator).engine})"
    return stamp(body, origin=origin, source=body, comment="//", path=ALIAS_HEADER)
