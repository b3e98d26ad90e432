"""`verify --fix`: compiles, repairs what the errors determine, and repeats until none is left."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rocm_migrate.engine.analysis import analyse
from rocm_migrate.engine.attributes import with_attributes
from rocm_migrate.engine.edits import Edit, apply_edits, outermost
from rocm_migrate.engine.findings import Concern
from rocm_migrate.engine.generated import is_generated
from rocm_migrate.engine.plan import FileChange
from rocm_migrate.engine.port import Port
from rocm_migrate.engine.project import Project
from rocm_migrate.errors import MigrateError
from rocm_migrate.hipify.analysis.layouts import cuda_name
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.analysis.units import Unit, units
from rocm_migrate.settings import job_count
from rocm_migrate.system.text import byte_chars
from rocm_migrate.verify import diagnostics
from rocm_migrate.verify.compiling import Compiler
from rocm_migrate.verify.diagnosis import at_origin, line_in
from rocm_migrate.verify.diagnostics import Diagnostic, Position
from rocm_migrate.verify.repairs import Location, Repair, repairs_for
from rocm_migrate.verify.request import Request
from rocm_migrate.verify.results import Error, Status
from rocm_migrate.verify.scratch import as_project, copy_project, linked_sources
from rocm_migrate.verify.tools import NO_HIPCC
from rocm_migrate.verify.workspace import open_workspace

_MOST_PASSES = 20
_PROBE = "rocm_migrate_probe"
_PROBE_HEADER = f"template <class... T> __attribute__((host, device)) void {_PROBE}(T...) = delete;"


class Fixed(NamedTuple):
    changes: list[FileChange]
    """The port, if it was not applied yet, and the repairs."""
    repairs: list[str]
    """The location and the error of each."""
    left: list[str]
    """For each source that still does not compile, its first error."""


def fix(port: Port, request: Request) -> Fixed:
    with open_workspace(request, job_count(port.project.settings)) as workspace:
        if not workspace.tools.hipcc:
            raise MigrateError(f"--fix reads the compiler's errors. {NO_HIPCC}")
        root = workspace.scratch / "ported"
        copy_project(port.project, root, port.plan.changes, whole=False)
        fixer = _Fixer(port, Compiler(workspace, root, None))
        first_errors = list(workspace.pool.map(fixer.errors, fixer.units))
        left: dict[str, None] = {}
        # Repairs are made one source at a time, since one in a header serves all that include it.
        for unit, errors in zip(fixer.units, first_errors, strict=True):
            if errors and (
                rest := fixer.repair(unit, fixer.errors(unit) if fixer.made else errors)
            ):
                left[fixer.why_left(unit, rest[0])] = None
        return Fixed(fixer.changes(), fixer.made, [*left])


class _Fixer:
    def __init__(self, port: Port, compiler: Compiler) -> None:
        self._port, self._compiler = port, compiler
        self._root = compiler.ported
        self._changed = {change.path: change for change in port.plan.changes}
        self._links = linked_sources(port.project)
        self._tree = self._read_tree()
        self.made: list[str] = []
        findings = port.analysis.findings
        self.units = units(self._tree, {f.path for f in findings if f.concern is Concern.KERNELS})
        self._hipify()

    def changes(self) -> list[FileChange]:
        every = (self._changed[path] for path in sorted(self._changed))
        return with_attributes(self._port.project, (c for c in every if c.before != c.after))

    def errors(self, unit: Unit, *flags: str) -> list[Diagnostic]:
        """The errors for the first GPU that has any."""
        compiler = self._compiler
        if compiler.why_unchecked(unit):
            return []
        for arch in [None] if unit.is_host_code else compiler.workspace.request.architectures:
            outcome = compiler.run_hipcc(unit, arch, *flags).outcome
            if errors := diagnostics.errors_in(outcome.output, compiler.root_of(unit)):
                return errors
        return []

    def repair(self, unit: Unit, errors: list[Diagnostic]) -> list[Diagnostic]:
        """Returns the errors that are left."""
        tried = []
        for _ in range(_MOST_PASSES):
            locate, types = partial(self._locate, unit), partial(self._argument_types, unit)
            distinct = {(error.position, error.text): error for error in errors}.values()
            found = [r for error in distinct for r in repairs_for(error, locate, types)]
            reasons = sorted(repair.reason for repair in found)
            if not found or reasons in tried:  # repairs that come up again do not help
                break
            self._keep(unit, found)
            tried.append(reasons)
            self._port_again(unit)
            errors = self.errors(unit)
        return errors

    def why_left(self, unit: Unit, error: Diagnostic) -> str:
        path, line, _ = error.position
        origins = self._compiler.origins_of(unit)
        located = at_origin(Error(error.text, path, line), self._compiler.root_of(unit), origins)
        if not located.path:
            return f"{unit.hip}: {error.text}"
        text = f"{located.path}:{located.line}: {error.text}"
        if located.path in self._tree.targets:
            return text
        return f"{text} (not edited: the file is outside PATH, excluded, or in a submodule)"

    def _keep(self, unit: Unit, repairs: Sequence[Repair]) -> None:
        """Writes the edits. If nvcc rejects them, they go under the HIP guard."""
        # Repairs for HIP alone are made first, and the others in the next pass.
        repairs = [repair for repair in repairs if repair.is_for_hip_alone] or repairs
        is_for_hip = any(repair.is_for_hip_alone for repair in repairs)
        sources = {repair.source for repair in repairs}
        edits: dict[CudaSource, list[Edit]] = defaultdict(list)
        for repair in repairs:
            edits[repair.source] += (e for e in repair.edits if e not in edits[repair.source])
        for arrange in (_for_both, _for_hip_alone)[is_for_hip:]:
            for source in sources:
                self._write(source.path, apply_edits(source.data, arrange(source, edits[source])))
            if arrange is _for_hip_alone or not unit.cuda:
                break
            if self._compiler.with_nvcc(unit).status is not Status.FAILED:
                break
        for repair in repairs:
            line = repair.source.line_at(repair.edits[0].start)
            self.made += {f"{repair.source.path}:{line}: {repair.reason}"} - {*self.made}

    def _write(self, path: str, content: bytes, generated_for: Concern | None = None) -> None:
        (self._root / path).write_bytes(content)
        for link in (link for link, source in self._links.items() if source == path):
            (self._root / link).write_bytes(content)
        first = FileChange(path, self._port.project.read(path), b"", (), generated_for)
        self._changed[path] = replace(self._changed.get(path, first), after=content, edits=())

    def _port_again(self, unit: Unit) -> None:
        """A repair is made in the source, so its translation has to be made again."""
        self._tree = self._read_tree()
        if unit.hip != unit.cuda:
            for change in Port.of(analyse(self._tree)).plan.changes:
                if change.generated_for is Concern.KERNELS:
                    self._write(change.path, change.after, change.generated_for)
            self._tree = self._read_tree()
        self._hipify()

    def _read_tree(self) -> Project:
        project = self._port.project
        return as_project(project, self._root, {*project.targets, *self._changed})

    def _hipify(self) -> None:
        self._compiler = self._compiler.with_extensions(self.units)

    def _locate(self, unit: Unit, position: Position) -> Location | None:
        if position.path is None:
            return None
        compiled = self._compiler.root_of(unit) / position.path
        path = self._compiler.origins_of(unit).get(position.path, position.path)
        if (file := (self._root / path).resolve()).is_relative_to(self._root):
            path = self._links.get(path, file.relative_to(self._root).as_posix())
        if is_generated(self._tree.read(path) or b""):
            path = cuda_name(path)
        source = self._tree.source(path, CudaSource)
        if not source or path not in self._port.project.targets or is_generated(source.data):
            return None
        if (self._root / path).resolve() != self._root / path:  # never through a link
            return None
        start, end = source.line_span(line_in(self._root / path, compiled, position.line))
        seen = compiled.read_bytes().splitlines()[position.line - 1 : position.line]
        column = _column_in(source.code[start:end], b"".join(seen), position.column - 1)
        return None if column is None else Location(source, start + column)

    def _argument_types(self, unit: Unit, position: Position, name: str) -> list[str] | None:
        """Redirects the call to a deleted template, so that clang names the types in an error."""
        file = self._compiler.root_of(unit) / (position.path or "")
        content, header = file.read_bytes(), self._root.with_name("probe.h")
        lines, column = content.splitlines(keepends=True), position.column - 1
        line = lines[position.line - 1]
        lines[position.line - 1] = line[:column] + _PROBE.encode() + line[column + len(name) :]
        header.write_text(_PROBE_HEADER, encoding="ascii")
        file.write_bytes(b"".join(lines))
        errors = self.errors(unit, "-include", str(header))
        file.write_bytes(content)
        notes = (note.text for error in errors if _PROBE in error.text for note in error.notes)
        found = {match[1] for note in notes if (match := re.search(r"\[with T = <(.*)>\]", note))}
        return found.pop().split(", ") if len(found) == 1 else None


def _column_in(line: bytes, translated: bytes, column: int) -> int | None:
    """Where a column of a line's translation is in the line itself, if that part is the same."""
    matcher = difflib.SequenceMatcher(None, line, translated, autojunk=False)
    blocks = matcher.get_matching_blocks()[:-1] if matcher.ratio() > 0.6 else []
    return next((a + column - b for a, b, size in blocks if b <= column <= b + size), None)


def _for_both(_: CudaSource, edits: Iterable[Edit]) -> list[Edit]:
    return list(outermost(edits))


def _for_hip_alone(source: CudaSource, edits: Iterable[Edit]) -> list[Edit]:
    by_line = defaultdict(list)
    for edit in outermost(edits):
        by_line[source.cpp.line_start(edit.start)].append(edit)
    guarded = []
    for start, alike in by_line.items():
        end = source.cpp.line_end(max(edit.end for edit in alike))
        if alike[0].text.startswith(b"#include"):
            guarded += alike
            continue
        moved = [edit._replace(start=edit.start - start, end=edit.end - start) for edit in alike]
        lines = byte_chars(apply_edits(source.code[start:end], moved))
        guarded += source.guarded(start, end, lines.rstrip("\r\n") + "\n")
    return guarded
