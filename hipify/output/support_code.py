"""The aliases and shims that ported code stands on, and the two places that hold them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from rocm_migrate.api import Concern, Need, Planner, Project, stamp
from rocm_migrate.hipify import shims
from rocm_migrate.hipify.analysis.include_site import entry_of
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.engines.translator import Translator
from rocm_migrate.languages.cpp.tokens import Code

PLATFORM_SWITCH = """\
#ifndef __HIP_PLATFORM_AMD__  // hipcc defines it, and a host compiler does not
#define __HIP_PLATFORM_AMD__
#endif
"""
BLAS_SWITCH = """\
#ifndef HIPBLAS_V2  // cuBLAS's data and compute types, on ROCm 6
#define HIPBLAS_V2
#endif
"""
WARP_SWITCH = """\
#if !defined(HIP_ENABLE_WARP_SYNC_BUILTINS) && !defined(HIP_INCLUDE_HIP_HIP_RUNTIME_H)
#define HIP_ENABLE_WARP_SYNC_BUILTINS
#endif
"""
_UNCHECKED_CALLS = """\
// HIP warns of each status that is not checked. CUDA does not, so -Werror would stop the build.
#pragma GCC diagnostic ignored "-Wunused-result"
#pragma GCC diagnostic ignored "-Wunused-value"
"""
RUNTIME_INCLUDE = f"#include <{headers.RUNTIME}>\n"
_SWITCHES = ("__HIP_PLATFORM_AMD__", "HIPBLAS_V2", "HIP_ENABLE_WARP_SYNC_BUILTINS")


@dataclass(frozen=True)
class Support:
    aliases: frozenset[tuple[str, str]] = frozenset()
    shims: frozenset[str] = frozenset()

    @classmethod
    def of(cls, aliases: Mapping[str, str], names: Iterable[str]) -> Support:
        return cls(frozenset(aliases.items()), frozenset(shims.with_used(names)))

    @classmethod
    def merged(cls, parts: Iterable[Support]) -> Support:
        parts = list(parts)
        aliases = dict(alias for part in parts for alias in sorted(part.aliases))
        return cls.of(aliases, (shim for part in parts for shim in part.shims))

    def __bool__(self) -> bool:
        return bool(self.aliases or self.shims)

    def missing_from(self, macros: frozenset[str]) -> Support:
        return Support(
            frozenset(alias for alias in self.aliases if _unspliced(alias[0]) not in macros),
            frozenset(shim for shim in self.shims if shims.guard(shim) not in macros),
        )

    def sections(self) -> list[str]:
        aliases = "".join(f"#define {cuda} {hip}\n" for cuda, hip in sorted(self.aliases))
        return [*filter(None, [aliases]), *shims.render(self.shims)]


def _unspliced(name: str) -> str:
    return name.partition("\\")[0]


def macros_in(project: Project, path: str) -> frozenset[str]:
    return frozenset(macro.name for macro in Code(project.read(path) or b"").macros)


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
                body = "".join([RUNTIME_INCLUDE, *Support.merged(parts).sections()])
                place = entry_of(source).after_includes(len(source.code))
                block = f"\n#if {source.layout.condition}\n{body}#endif\n"
                plan.edit(path, [source.insert(place, block, rank=1)])


def _by_path(needs: Iterable[InAliasHeader | InFile]) -> dict[str, list[Support]]:
    parts = defaultdict(list)
    for need in needs:
        parts[need.path].append(need.support)
    return parts


def _support_in(header: bytes) -> Support:
    """What an alias header holds: its aliases come before its first shim."""
    macros = [macro for macro in Code(header).macros if macro.name not in _SWITCHES]
    shim_of = {shims.guard(shim): shim for shim in shims.SHIMS}
    first_shim = next((n for n, macro in enumerate(macros) if macro.name in shim_of), len(macros))
    aliases = {macro.name: macro.body.text for macro in macros[:first_shim]}
    return Support.of(aliases, (shim_of[macro.name] for macro in macros if macro.name in shim_of))


def _alias_header(project: Project, support: Support) -> bytes:
    uses_blas = any(name.startswith("cublas") for name, _ in support.aliases)
    switches = PLATFORM_SWITCH + (BLAS_SWITCH if uses_blas else "") + WARP_SWITCH
    sections = [
        "// Lets the CUDA sources compile with HIP. Only the HIP build includes it.\n"
        "// After using a CUDA name that is not here, run `rocm-migrate apply` again.\n"
        "#pragma once\n",
        switches + RUNTIME_INCLUDE,
        _UNCHECKED_CALLS,
        *support.sections(),
    ]
    body = "\n".join(sections).encode()
    origin = f"the CUDA names in use (engine: {project.fact(Translator).engine})"
    return stamp(body, origin=origin, source=body, comment="//")
