"""One run of `verify`: what to check, in which copy, and in which order."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from rocm_migrate.engine.findings import Category, Concern
from rocm_migrate.engine.port import Port
from rocm_migrate.hipify.analysis.units import Unit, units
from rocm_migrate.settings import job_count
from rocm_migrate.system.process import Runner
from rocm_migrate.verify import extensions
from rocm_migrate.verify.building import NO_BUILD, Builder, find_builds
from rocm_migrate.verify.compiling import Compiler
from rocm_migrate.verify.diagnosis import Adviser
from rocm_migrate.verify.python import check_python
from rocm_migrate.verify.results import Check, Error, Kind, Status, Verification
from rocm_migrate.verify.scratch import as_project, copy_project
from rocm_migrate.verify.tools import Tools

Step = Callable[[], Check]
OnProgress = Callable[[int, int], object]


@dataclass(frozen=True)
class Request:
    architectures: Sequence[str]
    limit: float
    compile_flags: Sequence[str] = ()
    build: bool = False
    build_options: Sequence[str] = ()
    command: str | None = None


def verify_port(port: Port, request: Request, on_progress: OnProgress) -> Verification:
    with ExitStack() as cleanup:
        scratch = tempfile.TemporaryDirectory(prefix="rocm-migrate-", ignore_cleanup_errors=True)
        session = _Session(port, request, Path(cleanup.enter_context(scratch)).resolve())
        pool = cleanup.enter_context(ThreadPoolExecutor(session.jobs))
        cleanup.callback(pool.shutdown, cancel_futures=True)
        cleanup.callback(session.runner.close)  # first, so that Ctrl-C ends the compilers
        checks = [check_python(session.ported, path) for path in session.python_files]
        together, in_turn = list(session.compilations()), list(session.executions())
        total = len(together) + len(in_turn)
        on_progress(0, total)
        futures = [pool.submit(step) for step in together]
        for done, step in enumerate([*(future.result for future in futures), *in_turn], 1):
            checks.append(step())
            on_progress(done, total)
        adviser = Adviser(port.left, session.ported)
        checks = [adviser.advised(check) if _concerns_rocm(check) else check for check in checks]
    manual = sum(finding.category is Category.MANUAL for finding in port.left)
    patched = len(port.plan.changes)
    return Verification(
        checks, request.architectures, session.tools._asdict(), patched, manual, session.notes
    )


def _concerns_rocm(check: Check) -> bool:
    return (
        check.status is Status.FAILED and not check.kind.is_optional and check.kind is not Kind.RUN
    )


class _Session:
    def __init__(self, port: Port, request: Request, scratch: Path) -> None:
        self._port, self._request, self._scratch = port, request, scratch
        self.tools = Tools.find()
        self.runner = Runner(self.tools.environment())
        self.notes: list[str] = []
        self.jobs = job_count(port.project.settings)
        self.ported = self._copy("ported")
        self._targets = {*port.project.targets, *(change.path for change in port.plan.changes)}
        self._tree = as_project(port.project, self.ported, self._targets)
        self.python_files = sorted(path for path in self._targets if path.endswith((".py", ".pyw")))

    def _copy(self, name: str, *, ported: bool = True, whole: bool = False) -> Path:
        changes = self._port.plan.changes if ported else ()
        return copy_project(self._port.project, self._scratch / name, changes, whole=whole)

    def _read(self, path: str) -> bytes:
        return self._tree.read(path) or b""

    def compilations(self) -> Iterator[Step]:
        findings = self._port.analysis.findings
        uses_cuda = {finding.path for finding in findings if finding.concern is Concern.KERNELS}
        found = units(self._tree, uses_cuda)
        compiler = self._compiler([unit for unit in found if unit.is_extension])
        for unit in found:
            for arch in [None] if unit.is_host_code else self._request.architectures:
                yield partial(compiler.with_hipcc, unit, arch)
            if unit.cuda:
                yield partial(compiler.with_nvcc, unit)

    def _compiler(self, extension_units: Sequence[Unit]) -> Compiler:
        request = self._request
        original = self._port.project.root if self._port.plan.changes else None
        compiler = Compiler(
            self.tools, self.runner, request.limit, request.compile_flags, self.ported, original
        )
        torch = extensions.Torch.find() if extension_units else None
        if not torch or not self.tools.hipcc:
            return replace(compiler, torch=torch)
        self.notes += [] if torch.is_for_rocm else [extensions.BORROWED_HEADERS]
        root = self._copy("hipified")
        hipified = extensions.hipify(torch, root, extension_units, self.runner, request.limit)
        return replace(compiler, torch=torch, hipified=hipified)

    def executions(self) -> Iterator[Step]:
        request, project = self._request, self._port.project
        if not request.build and request.command is None:
            return
        builder = Builder(
            self.tools,
            self.runner,
            request.limit,
            self.jobs,
            request.architectures,
            request.build_options,
        )
        for_hip = self._copy("hip", whole=True)
        for_cuda = cache(lambda: self._copy("cuda", whole=True))

        @cache
        def original() -> Path | None:
            return (
                self._copy("original", ported=False, whole=True)
                if self._port.plan.changes
                else None
            )

        builds = find_builds(sorted(self._targets), self._read) if request.build else []
        if request.build and not builds:
            error = Error(NO_BUILD)
            yield partial(Check, Kind.HIP_BUILD, project.base or ".", Status.UNCHECKED, error=error)
        for build in builds:
            yield partial(builder.for_hip, build, for_hip)
            yield partial(builder.for_cuda, build, for_cuda, original)
        if request.command is not None:
            yield partial(builder.run, request.command, for_hip / project.base, for_hip)
