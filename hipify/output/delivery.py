"""Adapts the fix that a rule proposes to the layout of its file."""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, Need, Note, Project, is_edited, paths
from rocm_migrate.hipify.analysis.layouts import Layout, Layouts
from rocm_migrate.hipify.analysis.neighbours import build_folder, files_of_build
from rocm_migrate.hipify.analysis.proposals import TRANSLATION, names_left_unfixed
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog.shim import Shim
from rocm_migrate.hipify.engines.translator import Translator
from rocm_migrate.hipify.output import hip_files
from rocm_migrate.hipify.output.linked_files import copies_of, forwarding_headers
from rocm_migrate.hipify.output.source_distribution import manifest_entry
from rocm_migrate.hipify.output.support_code import (
    Beside,
    InAliasHeader,
    InFile,
    Support,
    macros_in,
    other_needs,
)


def deliver(source: CudaSource, rule: str, proposed: Finding) -> Iterator[Finding]:
    if not proposed.fix:
        yield proposed
        return
    by_layout = hip_files.deliver if source.layout is Layout.HIP else _in_place
    warning = source.project.fact(Translator).warning if rule == TRANSLATION else ""
    for finding in by_layout(source, rule, proposed, proposed.fix):
        if warning and finding.fix:
            fix = finding.fix._replace(needs=[*finding.fix.needs, Note(warning)])
            yield finding._replace(message=f"{finding.message} {warning}", fix=fix)
        else:
            yield finding


def _in_place(source: CudaSource, rule: str, finding: Finding, fix: Fix) -> Iterator[Finding]:
    project, support = source.project, Support.of(fix.needs)
    if source.layout is Layout.TORCH_EXTENSION or any(
        _stays_in_file(source, shim) for shim in support.shims
    ):
        owner, needs = "the file", list(_needs_in_file(source, support))
    else:
        owner = project.fact(Layouts).alias_header(source.path)
        needs = list(forwarding_headers(source, [owner] if rule == TRANSLATION else []))
        for header in (owner, *copies_of(source, owner)):
            missing = support.missing_from(project.fact(macros_in, header))
            is_absent = project.read(header) is None
            if missing and not is_absent and project.fact(_is_edited, header):
                yield source.manual(
                    finding.span,
                    f"{header} has been edited, so it is not generated again, and it lacks "
                    f"{', '.join(missing.names)}. Add that by hand, or move your edits to another "
                    "file, delete it and run again.",
                )
                return
            if missing or (is_absent and rule == TRANSLATION):
                needs += [InAliasHeader(header, missing), *manifest_entry(source, header)]
                needs += _separate_shims(source, header, missing)
    others = other_needs(fix)
    if needs or fix.edits or (others and not support):
        yield finding._replace(fix=fix._replace(needs=[*needs, *others]))
    else:
        yield source.works(finding.span, f"Ported already: {owner} has what HIP needs here.")


def _needs_in_file(source: CudaSource, support: Support) -> Iterator[Need]:
    if missing := support.missing_from(source.project.fact(macros_in, source.path)):
        yield InFile(source.path, missing)
        for path in (source.path, *copies_of(source, source.path)):
            yield from _separate_shims(source, path, missing)
    separate = (shim.header for shim in support.shims if shim.is_separate)
    yield from forwarding_headers(source, [paths.join(source.folder, name) for name in separate])


def _separate_shims(source: CudaSource, includer: str, support: Support) -> Iterator[Need]:
    yield Beside(includer, support)
    for shim in (shim for shim in support.shims if shim.is_separate):
        yield from manifest_entry(source, paths.join(paths.parent(includer), shim.header))


def _stays_in_file(source: CudaSource, shim: Shim) -> bool:
    if shim.is_heavy or not shim.takes_over:
        return shim.is_heavy
    return source.project.fact(_would_capture, build_folder(source), shim)


def _would_capture(project: Project, folder: str, shim: Shim) -> bool:
    """Whether, in the alias header, the shim would change a call that gets no fix."""
    alike = files_of_build(project, folder, b"")
    alike = [file for file in alike if not file.cpp.names.isdisjoint(shim.takes_over)]
    return any(not file.fact(names_left_unfixed).isdisjoint(shim.takes_over) for file in alike)


def _is_edited(project: Project, path: str) -> bool:
    return is_edited(project.read(path) or b"")
