"""Compiles one source with hipcc or nvcc."""

import re
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rocm_migrate.hipify.analysis.units import Unit
from rocm_migrate.hipify.catalog.flags import LIKE_NVCC
from rocm_migrate.verify import diagnostics
from rocm_migrate.verify.cache import HIPCC, NVCC, Compiled, Driver
from rocm_migrate.verify.diagnosis import MORE_TIME, at_origin, first_error, lacks_something
from rocm_migrate.verify.extensions import NO_TORCH, Hipified, Torch, hipify
from rocm_migrate.verify.results import Check, Error, Kind, Status
from rocm_migrate.verify.scratch import copy_tree
from rocm_migrate.verify.tools import NO_HIPCC, NO_NVCC, Tools
from rocm_migrate.verify.workspace import Workspace

_NEEDS_RDC = r"undefined (?:hidden |protected )?symbol|Unresolved extern|separate compilation mode"
_MOST_ATTEMPTS = 5
_NO_ORIGINAL = (
    "The port is already applied, so this file cannot be compared with the original. If nvcc also "
    "fails on the original, the port is not the cause."
)
_GIVE_FLAGS = (
    "Install what is missing, or pass its folder with --compile-flag=-IDIR. If the file is meant "
    "for another system, leave it out with --exclude."
)


@dataclass(frozen=True)
class Compiler:
    workspace: Workspace
    ported: Path
    original: Path | None  # None if the port has been applied already
    torch: Torch | None = None
    hipified: Hipified | None = None

    @property
    def tools(self) -> Tools:
        return self.workspace.tools

    def with_extensions(self, units: Sequence[Unit]) -> "Compiler":
        """Translates the PyTorch extensions among these units, as they are now."""
        extensions = [unit for unit in units if unit.is_extension]
        torch = Torch.find() if extensions else None
        if not torch or not self.tools.hipcc:
            return replace(self, torch=torch)
        workspace, copy = self.workspace, self.ported.with_name("hipified")
        shutil.rmtree(copy, ignore_errors=True)
        copy_tree(self.ported, copy)
        hipified = hipify(torch, copy, extensions, workspace.runner, workspace.request.limit)
        return replace(self, torch=torch, hipified=hipified)

    def with_hipcc(self, unit: Unit, arch: str | None) -> Check:
        check = Check(Kind.HIPCC, unit.hip, Status.UNCHECKED, arch)
        if reason := self.why_unchecked(unit):
            has_failed = self.hipified and reason == self.hipified.failure
            status = Status.FAILED if has_failed else check.status
            return replace(check, status=status, error=Error(reason))
        outcome, is_reused = self.run_hipcc(unit, arch)
        check, root = replace(check, is_reused=is_reused), self.root_of(unit)
        if outcome.succeeded:
            return replace(check, status=Status.PASSED)
        error = at_origin(first_error(outcome, root), root, self.origins_of(unit))
        if lacks_something(error, nvidias_too=False):
            return replace(check, error=error, advice=_GIVE_FLAGS)
        advice = MORE_TIME if outcome.timed_out_after else None
        return replace(check, status=Status.FAILED, error=error, advice=advice)

    def why_unchecked(self, unit: Unit) -> str | None:
        if not self.tools.hipcc:
            return NO_HIPCC
        if unit.is_extension:
            return self.hipified.failure if self.torch and self.hipified else NO_TORCH
        return None

    def root_of(self, unit: Unit) -> Path:
        """The copy that hipcc reads."""
        return self.hipified.root if unit.is_extension and self.hipified else self.ported

    def origins_of(self, unit: Unit) -> dict[str, str]:
        """Maps each file that PyTorch's hipify wrote in that copy to its original."""
        translations = self.hipified.translations if unit.is_extension and self.hipified else {}
        return {made: origin for origin, made in translations.items()}

    def run_hipcc(self, unit: Unit, arch: str | None, *more: str) -> Compiled:
        path, flags = unit.hip, own_flags(unit)
        if unit.is_extension and self.torch and self.hipified:
            path = self.hipified.translations.get(path, path)
            flags = [*self.hipified.flags, *self.torch.flags("HIP", unit.build_text)]
        elif unit.hip == unit.cuda:  # a .hip file has to compile with no flags
            flags += LIKE_NVCC
        flags = [*self.for_target(flags, unit, arch), *([] if arch else ["-fsyntax-only"]), *more]
        command = [self.tools.hipcc or "hipcc", *diagnostics.FLAGS, *flags]
        return self._compile(HIPCC, command, unit, self.root_of(unit), path)

    def for_target(self, flags: Sequence[str], unit: Unit, arch: str | None) -> list[str]:
        """Adds the flags that select a GPU, or the host alone if `arch` is None."""
        flags = [*flags, *(f"-D{switch}" for switch in unit.switches)]
        if arch:
            return [*flags, f"--offload-arch={arch}", "-x", "hip"]
        kept = [flag for flag in flags if not (unit.is_c and "-std=" in flag)]
        language = "c" if unit.is_c else "c++"
        return [*kept, *self.tools.rocm_includes, "-D__HIP_PLATFORM_AMD__", "-x", language]

    def search_flags(self, unit: Unit) -> list[str]:
        folders = (f"-I{folder or '.'}" for folder in unit.folders)
        return [*folders, *self.workspace.request.compile_flags]

    def with_nvcc(self, unit: Unit) -> Check:
        check = Check(Kind.NVCC, unit.cuda or unit.hip, Status.UNCHECKED)
        if not self.tools.nvcc:
            return replace(check, error=Error(NO_NVCC))
        command = [self.tools.nvcc, "--expt-relaxed-constexpr", "--extended-lambda"]
        if unit.is_extension and not self.torch:
            return replace(check, error=Error(NO_TORCH))
        if unit.is_extension and self.torch:
            command += self.torch.flags("CUDA", unit.build_text)
        elif not check.path.endswith(".c"):
            command.append(f"-std={unit.standard}")
        command += [] if unit.is_host_code else ["-x", "cu"]
        outcome, is_reused = self._compile(NVCC, command, unit, self.ported, check.path)
        check = replace(check, is_reused=is_reused)
        if outcome.succeeded:
            return replace(check, status=Status.PASSED)
        error = first_error(outcome, self.ported)
        if lacks_something(error, nvidias_too=True):
            return replace(check, error=error, advice=_GIVE_FLAGS)
        if outcome.timed_out_after:
            return replace(check, status=Status.FAILED, error=error, advice=MORE_TIME)
        if self.original:
            before = self._compile(NVCC, command, unit, self.original, check.path)
            if not before.outcome.succeeded:
                advice = (
                    "nvcc fails on this file before the port too. It may need flags from its "
                    "build: pass them with --compile-flag, or use --build."
                )
                return replace(check, error=error, advice=advice)
        doubt = None if self.original else _NO_ORIGINAL
        return replace(check, status=Status.FAILED, error=error, advice=doubt)

    def _compile(
        self, driver: Driver, command: list[str], unit: Unit, root: Path, path: str
    ) -> Compiled:
        """Relocatable code skips the GPU's back end, so it is used only when an error needs it."""
        rdc = "-fgpu-rdc" if driver is HIPCC else "-rdc=true"
        output = self.ported.with_name(f"{uuid.uuid4().hex}.o")
        flags = self.search_flags(unit)
        for _ in range(_MOST_ATTEMPTS):
            whole = [*command, *flags, "-c", f"./{path}"]
            compiled = self.workspace.cache.compile(driver, whole, root, str(output))
            outcome = compiled.outcome
            output.unlink(missing_ok=True)
            if outcome.succeeded or outcome.status is None:
                break
            more = _defines_asked_for(outcome.output, unit, flags)
            more += [rdc] if rdc not in flags and re.search(_NEEDS_RDC, outcome.output) else []
            more += [flag for flag in _processor_flags(outcome.output) if flag not in flags]
            if not more:
                break
            flags += more
        return compiled


def own_flags(unit: Unit) -> list[str]:
    """What a ported CMake or Make build gives hipcc."""
    return ["-DUSE_HIP", f"-std={unit.standard}"]


def _processor_flags(output: str) -> list[str]:
    """Host code that uses intrinsics such as AVX's gets the flag for them from its build."""
    if "target specific option mismatch" in output:  # GCC, behind nvcc, does not say which
        return ["-Xcompiler=-march=native"]
    return sorted(
        {f"-m{name}" for name in re.findall(r"requires target feature '([\w.]+)'", output)}
    )


def _defines_asked_for(output: str, unit: Unit, flags: Sequence[str]) -> list[str]:
    """The build files' macros that an error names. Others may belong to unused build options."""
    errors = " ".join(filter(re.compile(r"\berror\b").search, output.splitlines()))
    named = set(re.findall(r"\w+", errors)) - {flag[2:].partition("=")[0] for flag in flags}
    by_name = {define.partition("=")[0]: define for define in reversed(unit.defines)}
    return [f"-D{define}" for name, define in by_name.items() if name in named]
