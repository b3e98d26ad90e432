"""Runs the rules on a whole project, and sums up what they found."""

from __future__ import annotations

import gc
import signal
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rocm_migrate.engine.findings import Category, Finding, Skipped
from rocm_migrate.engine.inspection import FileResult, Inspector
from rocm_migrate.engine.paths import matches_globs
from rocm_migrate.engine.project import Project
from rocm_migrate.engine.registry import selected_rules
from rocm_migrate.errors import MigrateError
from rocm_migrate.settings import job_count
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.memory import collector_paused

_FILES_PER_WORKER = 500  # below this, starting a process costs more than it saves
_FILES_PER_TASK = 64
_worker: list[Inspector] = []


@dataclass(frozen=True)
class Analysis:
    project: Project
    findings: Sequence[Finding]
    skipped: Sequence[Skipped]
    files_scanned: int

    @cached_property
    def counts(self) -> Counter[Category]:
        return Counter(finding.category for finding in self.findings)

    @cached_property
    def gaps(self) -> list[Skipped]:
        """What was not analysed, and may hide a blocker."""
        return [entry for entry in self.skipped if not entry.routine]

    @property
    def score(self) -> int:
        """The percentage of GPU-specific locations that work as they are; 100 only if all do."""
        works = self.counts[Category.WORKS]
        if works == len(self.findings):
            return 100
        return min(round(100 * works / len(self.findings)), 99)

    @property
    def verdict(self) -> str:
        return verdict_of(self.findings)

    @cached_property
    def own_port(self) -> list[Finding]:
        """The locations that show that the project supports ROCm by itself."""
        return [finding for finding in self.findings if finding.own_port]


def verdict_of(findings: Sequence[Finding]) -> str:
    if any(finding.blocking for finding in findings):
        return "blocked"
    needs_patch = any(finding.category is Category.MECHANICAL for finding in findings)
    return "ready-after-apply" if needs_patch else "ready"


@collector_paused()
def analyse(project: Project, on_file: Callable[[], object] = lambda: None) -> Analysis:
    findings: list[Finding] = []
    skipped = list(project.skipped)
    scanned = 0
    for result in _results(project):
        findings += result.findings
        scanned += result.scanned
        if result.skipped:
            skipped.append(result.skipped)
        if result.data is not None:
            project.remember(result.path, result.data)
        on_file()
    return Analysis(project, findings, sorted(skipped), scanned)


def _results(project: Project) -> Iterator[FileResult]:
    inspector = _inspector(project)
    prepared = project.with_facts(_facts_to_prepare(project))
    jobs = min(job_count(project.settings), len(project.targets) // _FILES_PER_WORKER, 60)
    if jobs < 2:
        yield from map(inspector.inspect, project.targets)
        return

    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs, initializer=_start_worker, initargs=(prepared,))
    try:
        yield from pool.map(_inspect_in_worker, project.targets, chunksize=_FILES_PER_TASK)
    except BrokenExecutor as error:
        raise MigrateError(
            "a worker process died, perhaps for lack of memory. Run again with --jobs 1."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _facts_to_prepare(project: Project) -> list[Callable[[Project], object]]:
    wanted = dict.fromkeys((fact, r.files) for r in selected_rules(project) for fact in r.prepared)
    return [
        fact
        for fact, globs in wanted
        if any(matches_globs(path, globs) for path in project.targets)
    ]


def _inspector(project: Project) -> Inspector:
    return Inspector(project, selected_rules(project))


def _start_worker(project: Project) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    gc.disable()
    _worker.append(_inspector(project))


def _inspect_in_worker(path: str) -> FileResult:
    return _worker[0].inspect(path)
