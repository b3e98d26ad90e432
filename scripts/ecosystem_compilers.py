"""For scripts/ecosystem: what nvcc or a project's own HIP build compiles must survive the patch.

Most patches leave the preprocessed code of these builds as it was. That proves the point at a
fraction of the cost, so a file is compiled only where that code differs.
"""

import hashlib
import os
import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rocm_migrate.engine.discovery import discover
from rocm_migrate.engine.generated import is_generated
from rocm_migrate.engine.paths import matches_globs
from rocm_migrate.engine.project import Project
from rocm_migrate.hipify.analysis.includes import IncludeGraph
from rocm_migrate.hipify.analysis.units import Unit, units
from rocm_migrate.languages.cpp.files import SOURCES
from rocm_migrate.system.process import Outcome, Runner, run
from rocm_migrate.system.text import byte_chars
from rocm_migrate.verify import extensions
from rocm_migrate.verify.diagnosis import first_error
from rocm_migrate.verify.tools import Tools

_SECONDS = 900
_NVCC, _OWN_HIP = "nvcc", "its own HIP build"
_NO_LOCATIONS = (
    "-D__LINE__=0",
    '-D__FILE__=""',
)  # a patch moves lines, and the copy has another path
_ROCM_WORD = re.compile(r"(?:^|_)(?:HIP|ROCM)(?:_|$)")


class Job(NamedTuple):
    """One source in one tree, and how to compile it."""

    root: Path
    path: str
    command: Sequence[str]
    passes: Sequence[Sequence[str]]  # the flags that print the code of each compiler pass
    finish: Sequence[str]  # the flags that compile it


class Affected(NamedTuple):
    unit: Unit
    hip_macros: list[str] | None  # None if the project has no HIP build of this file


def affected_by(changed: Collection[str], before: Path) -> list[Affected]:
    """The sources that are, or include, a file that the patch changes."""
    project = discover([before])
    graph = project.fact(IncludeGraph)
    reached = (u for u in units(project, changed) if set(graph.closure(_path(u))) & set(changed))
    return [Affected(unit, _own_hip_macros(project, unit)) for unit in reached]


def _path(unit: Unit) -> str:
    return unit.cuda or unit.hip


def _own_hip_macros(project: Project, unit: Unit) -> list[str] | None:
    """This does not use the rules' detection of an existing port, so it can catch their bugs."""
    graph = project.fact(IncludeGraph)
    code = "\n".join(byte_chars(project.read(path) or b"") for path in graph.closure(_path(unit)))
    tests = " ".join(re.findall(r"(?m)^[ \t]*#[ \t]*(?:el)?if.*", code))
    names = set(re.findall(r"\b[A-Z]\w*", tests)) - set(re.findall(r"#[ \t]*define\s+(\w+)", code))
    macros = sorted(name for name in names if _ROCM_WORD.search(name) and "VERSION" not in name)
    if unit.is_extension:
        return [] if macros or re.search(r"ROCM_HOME|version\.hip", unit.build_text) else None
    includes_hip = any(name.startswith("hip/") for name in graph.headers_reached(_path(unit)))
    return macros if includes_hip or not unit.cuda else None


@dataclass
class Compilers:
    tools: Tools
    known: dict[str, str]  # results of earlier runs, keyed by everything that they depend on
    tally: Counter[str] = field(default_factory=Counter)

    def faults(
        self, affected: Sequence[Affected], before: Path, after: Path, scratch: Path
    ) -> Iterator[str]:
        torch = extensions.Torch.find()
        translated = [unit for unit, macros in affected if unit.is_extension and macros is not None]
        hipified = [
            self._hipified(torch, root, translated, scratch / name)
            for name, root in (("before", before), ("after", after))
            if torch and translated
        ]
        for unit, macros in affected:
            pairs = {}
            if unit.cuda:
                pairs[_NVCC] = [self._nvcc(unit, root, torch, scratch) for root in (before, after)]
            if torch and unit in translated:
                flags = torch.flags("HIP", unit.build_text)
                pairs[_OWN_HIP] = [
                    self._hipcc(unit, root, names.get(unit.hip, unit.hip), [*more, *flags])
                    for root, names, more, _ in hipified
                ]
            elif macros is not None and not unit.is_extension:
                flags = [f"-std={unit.standard}", *(f"-D{macro}" for macro in macros)]
                pairs[_OWN_HIP] = [
                    self._hipcc(unit, r, _path(unit), flags) for r in (before, after)
                ]
            for build, (old, new) in pairs.items():
                outcome, error = self._compare(old, new)
                self.tally[f"{build}: {outcome}"] += 1
                if error:
                    yield f"no longer compiles with {build}: {_path(unit)}: {error}"

    def take_tally(self) -> Counter[str]:
        """How many files met each outcome since the last call."""
        tally, self.tally = self.tally, Counter()
        return tally

    def _compare(self, old: Job, new: Job) -> tuple[str, str]:
        """What became of the file, and the error if the patch broke it."""
        if not (code := self._code(old)):
            return "does not compile before", ""
        if code == self._code(new):
            return "same code", ""
        if not (error := self._error(new)):
            return "compiles", ""
        return ("does not compile before", "") if self._error(old) else ("broken", error)

    def _nvcc(self, unit: Unit, root: Path, torch: extensions.Torch | None, scratch: Path) -> Job:
        path = _path(unit)
        command = [self.tools.nvcc or "nvcc", "-w", "--expt-relaxed-constexpr", "--extended-lambda"]
        command += ["-arch=sm_80", "-rdc=true", *_includes(unit)]
        if unit.is_extension and torch:
            command += torch.flags("CUDA", unit.build_text)
        elif not path.endswith(".c"):
            command.append(f"-std={unit.standard}")
        passes = [["-E", "-Xcompiler=-P,-H"]]
        if not unit.is_host_code:
            command += ["-x", "cu"]
            passes.append(["-E", "-Xcompiler=-P,-H,-U__CUDA_ARCH__"])  # -E alone is the device pass
        return Job(root, path, command, passes, ["-c", "-o", str(scratch / "unit.o")])

    def _hipcc(self, unit: Unit, root: Path, path: str, flags: Sequence[str]) -> Job:
        language = ["-x", "hip", "--offload-arch=gfx942"]
        if path.endswith(".c"):
            language = ["-x", "c", "-D__HIP_PLATFORM_AMD__", *self.tools.rocm_includes]
            flags = [flag for flag in flags if not flag.startswith("-std=")]
        command = [self.tools.hipcc or "hipcc", "-w", *language, *flags, *_includes(unit)]
        return Job(root, path, command, [["-E", "-P", "-H"]], ["-fsyntax-only"])

    def _hipified(
        self, torch: extensions.Torch, root: Path, sources: Sequence[Unit], folder: Path
    ) -> extensions.Hipified:
        shutil.copytree(root, folder / "tree", symlinks=True, ignore=shutil.ignore_patterns(".git"))
        runner = Runner(self.tools.environment())
        return extensions.hipify(torch, folder / "tree", sources, runner, _SECONDS)

    def _code(self, job: Job) -> str:
        """A digest of the preprocessed code of every pass, or "" if it does not preprocess."""
        key = _key("code", job)
        if key not in self.known:
            outputs = [self._run(job, [*flags, *_NO_LOCATIONS]) for flags in job.passes]
            words = b" ".join(output.data for output in outputs).split()
            succeeded = all(output.succeeded for output in outputs)
            digest = hashlib.sha256(b" ".join(words)).hexdigest() if succeeded else ""
            if any(_reads_generated_file(job, output) for output in outputs):
                return digest
            self.known[key] = digest
        return self.known[key]

    def _error(self, job: Job) -> str:
        """A stored result counts only if `_code` found that the job reads no generated file."""
        key = _key("error", job)
        if key in self.known and _key("code", job) in self.known:
            return self.known[key]
        outcome = self._run(job, job.finish)
        self.known[key] = "" if outcome.succeeded else first_error(outcome, job.root).text
        return self.known[key]

    def _run(self, job: Job, flags: Sequence[str]) -> Outcome:
        command = [*job.command, *flags, f"./{job.path}"]
        return run(command, _SECONDS, cwd=job.root, env=self.tools.environment(), whole=True)


def _includes(unit: Unit) -> list[str]:
    return [f"-I{folder or '.'}" for folder in unit.folders]


def _reads_generated_file(job: Job, outcome: Outcome) -> bool:
    """The cache's key leaves out what generated files contain, so such a result is not stored."""
    headers = (job.root / name for name in re.findall(r"(?m)^\.+ (.+)", outcome.stderr))
    inside = {file for file in headers if file.is_relative_to(job.root) and file.is_file()}
    return any(is_generated(file.read_bytes()) for file in inside)


def _key(kind: str, job: Job) -> str:
    # PyTorch's translated headers are in the scratch folder, whose name changes.
    command = [re.sub(r"/.*(?=/torch-headers)", "", word) for word in job.command]
    compiler = _version(job.command[0]), os.environ.get("NVCC_APPEND_FLAGS")
    facts = kind, job.path, command, job.passes, compiler, _digest_of_sources(job.root)
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


@cache
def _version(compiler: str) -> str:
    return run([compiler, "--version"], _SECONDS).stdout


@cache
def _digest_of_sources(root: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(root.rglob("*")):
        if matches_globs(file.name, (*SOURCES, "*.hip")) and file.is_file():
            data = file.read_bytes()
            digest.update(ascii(file.relative_to(root).as_posix()).encode())
            digest.update(b"" if is_generated(data) else data)
    return digest.hexdigest()
