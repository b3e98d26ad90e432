"""Runs the kernel rules on code that is compiled at run time, and writes their fixes into it.

No header of ours can be included there, so a shim's own lines go at the top of the code.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rocm_migrate.api import (
    Category,
    Edit,
    Finding,
    Fix,
    Need,
    Note,
    Planner,
    PythonSource,
    Source,
    Span,
)
from rocm_migrate.codemods.tensorrt import adapter
from rocm_migrate.hipify.analysis.include_site import include_site
from rocm_migrate.hipify.analysis.layouts import Layout
from rocm_migrate.hipify.analysis.proposals import TRANSLATION, proposed, triggered
from rocm_migrate.hipify.analysis.python_kernels import Compiler, kernel_strings
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.shim import SELECTOR, Alias, Shim
from rocm_migrate.hipify.output.selector import Selector
from rocm_migrate.hipify.output.support_code import Support, shims_in
from rocm_migrate.hipify.shims import IN_ADAPTER
from rocm_migrate.system.caching import cached_property

# These rules apply only to a file in a build.
_NOT_FOR_RUN_TIME = ("own-port", "source-encoding", "bundled-glm", "implicit-include")
# A gain in speed that was never measured is not worth a block of definitions in a string.
_ONLY_FOR_SPEED = ("launch-bounds",)
# rocm_compat puts lines before the code that make these rules unnecessary.
_DONE_BY_ADAPTER = ("warp-shuffle", "warp-vote", "warp-size", "arch-guard", "compiler-guard")
# NVRTC has these names with no header, and hiprtc does not.
_NVRTC_BUILT_INS = {
    "assert": "assert(condition) ((condition) ? (void)0 : __builtin_trap())",
    "NULL": "NULL nullptr",
    "cudaSurfaceObject_t": "cudaSurfaceObject_t hipSurfaceObject_t",
    "cudaTextureObject_t": "cudaTextureObject_t hipTextureObject_t",
}
_ABOVE_OTHER_FIXES = -2  # the rank of the definitions
_LONGEST_SHIM = 60  # lines


class RunTimeCode(CudaSource):
    """A string or a file that is compiled on its own."""

    compiler = Compiler.HIPRTC
    has_device_code = is_cu = may_use_cuda = True

    @cached_property
    def layout(self) -> Layout:
        is_extension = self.compiler is Compiler.EXTENSION
        return Layout.TORCH_EXTENSION if is_extension else Layout.SINGLE_SOURCE

    @cached_property
    def top(self) -> int | None:
        """Where definitions can go; None in a piece that may be part of a function."""
        masked = self.cpp.masked
        is_whole = any(function.is_device_code for function in self.functions)
        is_whole = is_whole and masked.count("{") == masked.count("}")
        return include_site(self).after_includes(len(self.code)) if is_whole else None


class Host(NamedTuple):
    """The file that contains the code, and how positions in the code map to positions in it."""

    source: Source
    span: Callable[[Span], Span]
    edit: Callable[[Span, str, int], Edit | None]
    number: int | None  # of the string in its Python file


def code_and_host(
    source: Source, number: int | None, compiler: Compiler
) -> tuple[RunTimeCode, Host]:
    if isinstance(source, PythonSource) and number is not None:
        literal = source.fact(kernel_strings)[number].literal
        code = RunTimeCode(source.project, f"{source.path}.cu", literal.text)
        host = Host(source, literal.span, literal.edit, number)
    else:
        code = RunTimeCode(source.project, source.path, source.code)
        host = Host(source, lambda span: span, source.edit, None)
    code.compiler = compiler
    return code, host


def findings_in(source: Source, number: int | None, compiler: Compiler) -> Iterator[Finding]:
    code, host = code_and_host(source, number, compiler)
    passed_over = [*_NOT_FOR_RUN_TIME, *_ONLY_FOR_SPEED]
    passed_over += _DONE_BY_ADAPTER if compiler is Compiler.ADAPTER else ()
    passed_over += [] if compiler is Compiler.EXTENSION else [TRANSLATION, "host-"]
    for rule in triggered(code):
        is_ignored = rule.name in source.project.settings.ignore
        if not is_ignored and not rule.name.startswith(tuple(passed_over)):
            yield from (_delivered(each, code, host) for each in code.fact(proposed, rule))
    if compiler is not Compiler.EXTENSION:
        yield from _cuda_headers(code, host)
    if compiler is Compiler.HIPRTC:
        yield from _missing_built_ins(code, host)


def _missing_built_ins(code: RunTimeCode, host: Host) -> Iterator[Finding]:
    """A piece of a kernel is skipped, because the code around it may define these."""
    defined = {macro.name for macro in code.cpp.macros}
    if any("assert" in include.header.text for include in code.cpp.includes):
        defined.add("assert")
    for rank, (name, definition) in enumerate(_NVRTC_BUILT_INS.items()):
        uses = [] if name in defined or name not in code.cpp.names else code.find(name)
        if not uses or code.top is None:
            continue
        lines = f"#if defined(__HIPCC_RTC__) && !defined({name})\n#define {definition}\n#endif"
        if code.top:
            lines = f"{lines}\n"
        else:  # the code may follow other text
            lines = f"\n{lines}" + ("" if code.code.startswith(b"\n") else "\n")
        edit = host.edit((code.top, code.top), lines, _ABOVE_OTHER_FIXES - 1 - rank)
        span = host.span((uses[0].start, uses[0].end))
        message = f"NVRTC has `{name}` built in. hiprtc does not, so this does not compile on AMD."
        if edit:
            yield host.source.mechanical(span, message, Fix([edit]))
        else:
            yield host.source.manual(span, f"{message} Define it under `defined(__HIPCC_RTC__)`.")


def _cuda_headers(code: RunTimeCode, host: Host) -> Iterator[Finding]:
    """Whether hiprtc finds ROCm's headers depends on its caller, so there is no fix."""
    supplied = adapter.kernel_headers() if code.compiler is Compiler.ADAPTER else ()
    for run in include_site(code).runs:
        for header in (include.header for include in run if include.header.text not in supplied):
            yield host.source.manual(
                host.span((header.start, header.end)),
                f"ROCm has no {header.text}, and nothing translates this code. Under "
                f"`defined(__HIPCC__)`, use {headers.equivalent(header.text)} and its names.",
            )


def _delivered(finding: Finding, code: RunTimeCode, host: Host) -> Finding:
    source, where, fix = host.source, host.span(finding.span), finding.fix
    if fix is None:
        if finding.category is not Category.MANUAL:
            return source.works(where, finding.message)
        return source.manual(where, finding.message, blocking=finding.blocking)
    edits = [
        host.edit((e.start, e.end), e.text.decode(errors="replace"), e.rank) for e in fix.edits
    ]
    support = _support_for(fix, code)
    has_selector = any(macro.name == SELECTOR for macro in code.cpp.macros)
    selects = not has_selector and any(isinstance(need, Selector) for need in fix.needs)
    needs: list[Need] = [need for need in fix.needs if isinstance(need, Note)]
    is_known = all(isinstance(need, Note | Shim | Alias | Selector) for need in fix.needs)
    if support or selects:
        preamble = Preamble(source.path, host.number, code.compiler, support, selects)
        is_known = is_known and _fits(support, code) and bool(preamble.edit(code, host))
        needs.append(preamble)
    if not is_known or not all(edits):
        by_hand = "The fix cannot be written into this code. Port it under `defined(__HIPCC__)`."
        return source.manual(where, f"{finding.message} {by_hand}")
    if not edits and not (support or selects):
        return source.works(where, "Ported already: HIP has what it needs here.")
    moved = Fix(list(filter(None, edits)), needs, fix.unsafe_because)
    located = source.works(where, finding.message, moved)
    return located._replace(
        category=finding.category, blocking=finding.blocking, message=finding.message
    )


def _support_for(fix: Fix, code: RunTimeCode) -> Support:
    given = {macro.name for macro in code.cpp.macros}
    support = Support.of(fix.needs)
    if code.compiler is Compiler.ADAPTER:
        given |= {shim.guard for shim in IN_ADAPTER}
    return support.missing_from(frozenset(given))


def _fits(support: Support, code: RunTimeCode) -> bool:
    """hiprtc has no standard library, and a long shim would bury the project's own lines."""
    can_include = code.compiler is Compiler.EXTENSION
    return not any(
        shim.is_separate
        or shim.definitions.count("\n") > _LONGEST_SHIM
        or ("#include" in shim.definitions and not can_include)
        for shim in support.shims
    )


@dataclass(frozen=True)
class Preamble(Need):
    """Definitions for HIP, to write at the top of one piece of code."""

    path: str
    number: int | None
    compiler: Compiler
    support: Support
    selects: bool

    def edit(self, code: RunTimeCode, host: Host) -> Edit | None:
        if code.top is None:
            return None
        lines = "".join(self.support.sections())
        if self.compiler is Compiler.EXTENSION:
            lines = f"#include <{headers.RUNTIME}>\n{lines}"
        if self.selects:
            lines += "#else\n".join(f"#define {SELECTOR}(hip, cuda) {s}\n" for s in ("hip", "cuda"))
        # After the lines of an earlier run, whose shims these may use.
        ends = [group.end for group, _ in shims_in(code.cpp)]
        at = code.cpp.line_end(ends[-1]) if ends else code.top
        start = "\n" * (at == 0)  # the code may follow other text
        text = f"{start}#if {code.layout.condition}\n{lines}#endif\n"
        return host.edit((at, at), text, _ABOVE_OTHER_FIXES)

    @classmethod
    def meet(cls, needs: Sequence[Preamble], plan: Planner) -> None:
        by_code = defaultdict(list)
        for need in needs:
            by_code[need.path, need.number, need.compiler].append(need)
        for (path, number, compiler), alike in by_code.items():
            source = plan.project.source(path, Source if number is None else PythonSource)
            support = Support.merged(need.support for need in alike)
            whole = cls(path, number, compiler, support, any(need.selects for need in alike))
            edit = whole.edit(*code_and_host(source, number, compiler)) if source else None
            plan.edit(path, [edit] if edit else [])
