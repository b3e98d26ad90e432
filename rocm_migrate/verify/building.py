"""Runs the project's own CMake or Make build."""

import os
import re
import shutil
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from rocm_migrate.engine.paths import folders_above, is_within, last_part, parent
from rocm_migrate.system.process import Outcome
from rocm_migrate.verify.diagnosis import MORE_TIME, first_error, lacks_something
from rocm_migrate.verify.results import Check, Error, Kind, Status
from rocm_migrate.verify.tools import NO_HIPCC, NO_NVCC
from rocm_migrate.verify.workspace import Workspace

NO_BUILD = (
    "No CMakeLists.txt or Makefile has a USE_HIP switch. Build a PyTorch extension with "
    "--run 'pip install --no-build-isolation .'."
)
_BUILD_FOLDER = "build"
_ENTRY_FILES = ("CMakeLists.txt", "GNUmakefile", "makefile", "Makefile")
_LINES_KEPT = 30
# Many Makefiles rely on the order of prerequisites, which -j does not keep.
_MAY_BE_A_RACE = r"(?i)no such file|nonexistent|No rule to make|cannot find -l|file not found"


class Build(NamedTuple):
    path: str

    @property
    def is_cmake(self) -> bool:
        return last_part(self.path) == "CMakeLists.txt"


def find_builds(files: Collection[str], read: Callable[[str], bytes]) -> list[Build]:
    """The topmost builds that have the switch, CMake's before a Makefile that wraps it."""

    def has_switch(path: str) -> bool:
        if Build(path).is_cmake:
            return b"USE_HIP" in read(path)
        below = (file for file in files if is_within(file, parent(path)))
        makefiles = (f for f in below if f.endswith(".mk") or "makefile" in last_part(f).lower())
        return any(b"USE_HIP" in read(file) for file in makefiles)

    by_folder: dict[str, str] = {}
    for name in _ENTRY_FILES:
        for path in files:
            if last_part(path) == name and parent(path) not in by_folder and has_switch(path):
                by_folder[parent(path)] = path
    tops = (
        path for at, path in by_folder.items() if by_folder.keys().isdisjoint(folders_above(at))
    )
    return [Build(path) for path in sorted(tops)]


@dataclass(frozen=True)
class Builder:
    workspace: Workspace
    jobs: int

    def for_hip(self, build: Build, root: Path) -> Check:
        architectures = self.workspace.request.architectures
        check = Check(Kind.HIP_BUILD, build.path, Status.UNCHECKED, ",".join(architectures))
        if not self.workspace.tools.hipcc:
            return replace(check, error=Error(NO_HIPCC))
        if build.is_cmake:
            switch = ["-DUSE_HIP=ON", f"-DCMAKE_HIP_ARCHITECTURES={';'.join(architectures)}"]
        else:
            switch = ["USE_HIP=1", f"HIP_ARCH={' '.join(architectures)}"]
        started = time.time()
        check = self._build(check, build, root, switch, self.workspace.tools.rocm_prefix)
        if check.status is Status.PASSED and not _has_new_gpu_code(root, started):
            error = Error("The build ran, and compiled no GPU code.")
            advice = "Pass the option or target that turns it on, as in --build-option GPU=1."
            return replace(check, status=Status.UNCHECKED, error=error, advice=advice)
        return check

    def for_cuda(
        self, build: Build, ported: Callable[[], Path], original: Callable[[], Path | None]
    ) -> Check:
        """Each copy of the project is made only if it is needed."""
        check = Check(Kind.CUDA_BUILD, build.path, Status.UNCHECKED)
        if not self.workspace.tools.nvcc:
            return replace(check, error=Error(NO_NVCC))
        after = self._build(check, build, ported(), [], [])
        has_error = after.status is Status.FAILED and after.advice != MORE_TIME
        before = original() if has_error else None
        if before and self._build(check, build, before, [], []).status is not Status.PASSED:
            return replace(
                after, status=Status.UNCHECKED, advice="This build also fails without the port."
            )
        return after

    def _build(
        self, check: Check, build: Build, root: Path, switch: list[str], prefix: list[str]
    ) -> Check:
        program = "cmake" if build.is_cmake else "make"
        if not prefix and not shutil.which(program):
            return replace(check, error=Error(f"{program} was not found. Put it on PATH."))
        folder = root / parent(build.path)
        run = self._cmake if build.is_cmake else self._make
        outcome = run([*prefix, program], [*switch, *self.workspace.request.build_options], folder)
        if outcome.succeeded:
            return replace(check, status=Status.PASSED)
        error = first_error(outcome, root, folder)
        is_unavailable = lacks_something(error, nvidias_too=check.kind is Kind.CUDA_BUILD)
        status = Status.UNCHECKED if is_unavailable else Status.FAILED
        advice = MORE_TIME if outcome.timed_out_after else None
        output = last_lines(outcome, root)
        return replace(check, status=status, error=error, advice=advice, output=output)

    def _cmake(self, cmake: list[str], options: list[str], folder: Path) -> Outcome:
        target = _fresh_build_folder(folder)
        # CMake 4 refuses an old project unless it is given a policy version.
        lenient = ["-Wno-dev", "--no-warn-unused-cli", "-DCMAKE_POLICY_VERSION_MINIMUM=3.5"]
        configure = [*cmake, "-S", ".", "-B", target, *lenient, *options]
        outcome = self._run(configure, folder)
        if not outcome.succeeded:
            return outcome
        build = [*cmake, "--build", target, "--parallel", str(self.jobs)]
        return self._run(build, folder)

    def _make(self, make: list[str], options: list[str], folder: Path) -> Outcome:
        # Objects that were copied from the project must not count as built.
        command = [*make, "--always-make", "--print-directory", *options]
        outcome = self._run([*command, f"-j{self.jobs}"], folder)
        if outcome.status and self.jobs > 1 and re.search(_MAY_BE_A_RACE, outcome.output):
            return self._run([*command, "-j1"], folder)
        return outcome

    def _run(self, command: list[str], folder: Path) -> Outcome:
        return self.workspace.runner.run(command, self.workspace.request.limit, cwd=folder)


def _fresh_build_folder(folder: Path) -> str:
    target = folder / _BUILD_FOLDER
    if target.is_symlink():  # it may lead to the user's own build, outside the copy
        target.unlink()
    if target.is_file():
        target = folder / f"{_BUILD_FOLDER}-verify"
    (target / "CMakeCache.txt").unlink(missing_ok=True)
    return target.name


def _has_new_gpu_code(root: Path, since: float) -> bool:
    for folder, _, names in os.walk(root):
        # CMake compiles a kernel of its own to try the compiler.
        for file in (Path(folder, name) for name in names if "CompilerId" not in folder):
            is_new = not file.is_symlink() and file.is_file() and file.stat().st_mtime >= since - 1
            if is_new and "CMakeDetermine" not in file.name:
                data = file.read_bytes()
                is_binary = data.startswith((b"\x7fELF", b"!<arch>", b"MZ"))
                if is_binary and (b"__CLANG_OFFLOAD_BUNDLE__" in data or b".hip_fatbin" in data):
                    return True
    return False


def last_lines(outcome: Outcome, root: Path) -> str:
    lines = outcome.output.replace(f"{root}{os.sep}", "").strip().splitlines()
    return "\n".join(line[:300] for line in lines[-_LINES_KEPT:])
