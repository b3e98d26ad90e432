"""One run of `verify`: what to check, in which copy, and in which order."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from rocm_migrate.emulator import Emulator
from rocm_migrate.engine.findings import Category, Concern
from rocm_migrate.engine.port import Port
from rocm_migrate.errors import MigrateError
from rocm_migrate.hipify.analysis.shared_structs import sharings
from rocm_migrate.hipify.analysis.units import units
from rocm_migrate.settings import job_count
from rocm_migrate.verify import extensions
from rocm_migrate.verify.building import NO_BUILD, Builder, find_builds
from rocm_migrate.verify.compiling import Compiler
from rocm_migrate.verify.diagnosis import Adviser
from rocm_migrate.verify.kernel_strings import extracted
from rocm_migrate.verify.python import check_python
from rocm_migrate.verify.request import Request
from rocm_migrate.verify.results import Check, Error, Kind, Status, Verification
from rocm_migrate.verify.running import EmulatedTrial, Trial
from rocm_migrate.verify.scratch import as_project, copy_project
from rocm_migrate.verify.struct_layouts import compare_layouts
from rocm_migrate.verify.workspace import Workspace, open_workspace

Step = Callable[[], Check]
OnProgress = Callable[[int, int], object]


def verify_port(
    port: Port,
    request: Request,
    on_progress: OnProgress,
    emulator: Emulator | MigrateError | None = None,
) -> Verification:
    """With `request.emulate`, pass the emulator, or the error that says why there is none."""
    with open_workspace(request, job_count(port.project.settings)) as workspace:
        session = _Session(port, workspace)
        checks = [check_python(session.ported, path) for path in session.python_files]
        together, in_turn = list(session.compilations()), list(session.executions(emulator))
        total = len(together) + len(in_turn)
        on_progress(0, total)
        futures = [workspace.pool.submit(step) for step in together]
        for done, step in enumerate([*(future.result for future in futures), *in_turn], 1):
            checks.append(_unless_unbuilt(step(), checks))
            on_progress(done, total)
        comparisons, emulation = session.emulated.conclude(port) if session.emulated else ([], None)
        adviser = Adviser(port.left, session.ported)
        checks = [adviser.advised(check) if _concerns_rocm(check) else check for check in checks]
    manual = sum(finding.category is Category.MANUAL for finding in port.left)
    patched = len(port.plan.changes)
    checks, tools = [*checks, *comparisons], workspace.tools._asdict()
    return Verification(
        checks, request.architectures, tools, patched, manual, session.notes, emulation
    )


def _unless_unbuilt(check: Check, earlier: Sequence[Check]) -> Check:
    """A run is unchecked, and not failed, if it lacks a program that could not be built."""
    if check.kind is not Kind.RUN or check.status is not Status.FAILED or not check.arch:
        return check
    builds = {other.status for other in earlier if other.kind is Kind.HIP_BUILD}
    if builds and Status.PASSED not in builds and re.search("not found|No such file", check.output):
        return replace(check, status=Status.UNCHECKED, advice="The HIP build must pass first.")
    return check


def _concerns_rocm(check: Check) -> bool:
    return (
        check.status is Status.FAILED and not check.kind.is_optional and check.kind is not Kind.RUN
    )


class _Session:
    def __init__(self, port: Port, workspace: Workspace) -> None:
        self._port, self._workspace, self._request = port, workspace, workspace.request
        self.emulated: EmulatedTrial | None = None
        self.notes: list[str] = []
        self.ported = self._copy("ported")
        self._targets = {*port.project.targets, *(change.path for change in port.plan.changes)}
        self._tree = as_project(port.project, self.ported, self._targets)
        self.python_files = sorted(path for path in self._targets if path.endswith((".py", ".pyw")))
        with_kernels = {f.path for f in port.analysis.findings if f.rule == "kernel-string"}
        self._strings = list(extracted(self._tree, sorted(with_kernels)))
        for each in self._strings:
            (self.ported / each.path).write_bytes(each.text)

    def _copy(self, name: str, *, ported: bool = True, whole: bool = False) -> Path:
        changes = self._port.plan.changes if ported else ()
        target = self._workspace.scratch / name
        return copy_project(self._port.project, target, changes, whole=whole)

    def _read(self, path: str) -> bytes:
        return self._tree.read(path) or b""

    def compilations(self) -> Iterator[Step]:
        findings = self._port.analysis.findings
        uses_cuda = {finding.path for finding in findings if finding.concern is Concern.KERNELS}
        found = [*units(self._tree, uses_cuda), *(each.unit for each in self._strings if each.unit)]
        for each in self._strings:
            if not each.unit:
                error = Error(each.why_unchecked)
                yield partial(Check, Kind.HIPCC, each.path, Status.UNCHECKED, error=error)
        original = self._port.project.root if self._port.plan.changes else None
        compiler = Compiler(self._workspace, self.ported, original).with_extensions(found)
        if compiler.torch and compiler.hipified and not compiler.torch.is_for_rocm:
            self.notes.append(extensions.TRANSLATED_HEADERS)
        for unit in found:
            for arch in [None] if unit.is_host_code else self._request.architectures:
                yield partial(compiler.with_hipcc, unit, arch)
            if unit.cuda:
                yield partial(compiler.with_nvcc, unit)
        for sharing in sharings(self._tree, found):
            yield partial(compare_layouts, compiler, sharing, self._request.architectures[0])

    def executions(self, emulator: Emulator | MigrateError | None) -> Iterator[Step]:
        request, project = self._request, self._port.project
        if not request.build and request.command is None:
            return
        builder = Builder(self._workspace, job_count(project.settings))
        for_hip = self._copy("hip", whole=True)
        for_cuda = cache(lambda: self._copy("cuda", whole=True))

        @cache
        def original() -> Path | None:
            return (
                self._copy("original", ported=False, whole=True)
                if self._port.plan.changes
                else None
            )

        # The emulator needs the HIP build's programs, unless the command makes its own.
        is_built = request.build or request.emulate
        builds = find_builds(sorted(self._targets), self._read) if is_built else []
        if request.build and not builds:
            error = Error(NO_BUILD)
            yield partial(Check, Kind.HIP_BUILD, project.base or ".", Status.UNCHECKED, error=error)
        for build in builds:
            yield partial(builder.for_hip, build, for_hip)
            if request.build:
                yield partial(builder.for_cuda, build, for_cuda, original)
        if request.command is None:
            return
        folder = for_hip / project.base
        trial = Trial(request.command, request.expected, request.limit, for_hip, folder)
        if not emulator:
            yield partial(trial.run, self._workspace.runner)
            return
        # With no GPU and no --offload-arch, hipcc builds for the GPUs that this variable names.
        env = {"HCC_AMDGPU_TARGET": ",".join(request.architectures), **self._workspace.env}
        self.emulated = EmulatedTrial(trial, emulator, env)
        for arch in request.architectures:
            yield partial(self.emulated.run, arch)
