"""Turns a repair into a finding, with the fix that suits its file's layout."""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, Need, Note, is_edited
from rocm_migrate.hipify.analysis.layouts import Layout, Layouts
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.engines.translator import Translator
from rocm_migrate.hipify.output import hip_files
from rocm_migrate.hipify.output.repairs import TRANSLATION, Repair
from rocm_migrate.hipify.output.support_code import InAliasHeader, InFile, Support, macros_in
from rocm_migrate.hipify.shims import SHIMS


def deliver(source: CudaSource, rule: str, repair: Repair) -> Iterator[Finding]:
    by_layout = hip_files.deliver if source.layout is Layout.HIP else _in_place
    warning = source.project.fact(Translator).warning if rule == TRANSLATION else ""
    for finding in by_layout(source, rule, repair):
        if warning and finding.fix:
            fix = finding.fix._replace(needs=[*finding.fix.needs, Note(warning)])
            yield finding._replace(message=f"{finding.message} {warning}", fix=fix)
        else:
            yield finding


def _in_place(source: CudaSource, rule: str, repair: Repair) -> Iterator[Finding]:
    project, where = source.project, (repair.where.start, repair.where.end)
    support = Support.of(repair.aliases, repair.shims)
    needs: list[Need] = []
    if source.layout is Layout.TORCH_EXTENSION or any(SHIMS[s].is_heavy for s in support.shims):
        home = "the file"
        if missing := support.missing_from(project.fact(macros_in, source.path)):
            needs.append(InFile(source.path, missing))
    else:
        home = project.fact(Layouts).alias_header(source.path)
        header = project.read(home)
        missing = support.missing_from(project.fact(macros_in, home))
        if missing and header is not None and is_edited(header):
            lacking = ", ".join([*sorted(dict(missing.aliases)), *sorted(missing.shims)])
            yield source.manual(
                where,
                f"{home} has been edited, so it is not made again, and it lacks {lacking}. Add "
                "that by hand, or move your edits to another file, delete it and run again.",
            )
            return
        if missing or (header is None and rule == TRANSLATION):
            needs.append(InAliasHeader(home, missing))
    if needs or repair.changes:
        edits = [source.edit((start, end), text) for start, end, text in repair.changes]
        yield source.mechanical(where, repair.message, Fix(edits, needs, repair.unsafe_because))
    else:
        yield source.works(where, f"Ported already: {home} has what HIP needs here.")
