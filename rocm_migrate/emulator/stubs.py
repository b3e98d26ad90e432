"""Stubs for a ROCm library's exports: a call that the emulator lacks stops the run."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from rocm_migrate.emulator.rocm import Rocm
from rocm_migrate.errors import MigrateError
from rocm_migrate.system.process import run

# Their kernels are large, and partly hand-written assembly that the machine is not tested with.
_NEVER_RUN = (
    "hipblas rocblas hipblaslt hipfft rocfft hipsparse rocsparse hipsparselt hipsolver rocsolver "
    "hiptensor MIOpen rccl"
).split()
_FUNCTION = re.compile(r"^\w+ T (\w+)(?:@@(\S+))?$", re.MULTILINE)
_PER_THREAD_SUFFIX = "_spt"
_LIMIT_SECONDS = 300
# Each is weak, so that the runtime's own definition replaces it.
_MACROS = r"""
.section .note.GNU-stack,"",@progbits
.macro begin name
  .text
  .weak \name
  .type \name, @function
\name:
.endm
.macro same_as name, other
  begin \name
  jmp \other@PLT
.endm
.macro lacking name
  begin \name
  leaq library(%rip), %rdi
  leaq 1f(%rip), %rsi
  jmp rocm_migrate_lacks@PLT
1: .asciz "\name"
.endm
"""


def libraries_to_replace(rocm: Rocm) -> list[str]:
    """The installed libraries that the emulator does not run. It does run rocRAND."""
    names = [*_NEVER_RUN, *([] if rocm.versions_of("rocrand") else ["hiprand"])]
    return [name for name in names if rocm.versions_of(name)]


@dataclass(frozen=True)
class Exports:
    library: str
    versions: dict[str, str]  # of each function; empty for one that has none

    @classmethod
    def of(cls, rocm: Rocm, library: str) -> "Exports":
        file: Path = rocm.versions_of(library)[0]
        command = rocm.tool("nm", "--dynamic", "--defined-only", str(file))
        outcome = run(command, _LIMIT_SECONDS, whole=True)
        if not outcome.succeeded:
            raise MigrateError(f"nm {outcome.complaint}. The emulator needs it to read {file}.")
        # The real libhiprtc provides these, as it needs no GPU.
        found = _FUNCTION.findall(outcome.stdout)
        return cls(library, {name: at for name, at in found if not name.startswith("hiprtc")})

    def assembly(self) -> str:
        lines = [_MACROS, ".text", f'library: .asciz "lib{self.library}"']
        for name in self.versions:
            plain = name.removesuffix(_PER_THREAD_SUFFIX)
            is_variant = plain != name and plain in self.versions
            lines.append(f"same_as {name}, {plain}" if is_variant else f"lacking {name}")
        return "\n".join([*lines, ""])

    def version_script(self) -> str:
        """Exports the same functions as the real library, at the same versions, and no more."""
        by_version = defaultdict(list)
        for name, version in self.versions.items():
            by_version[version].append(f"{name};")
        if len(by_version) > 1:  # the script has no way to name both kinds
            by_version[next(filter(None, by_version))] += by_version.pop("", [])
        return "".join(
            f"{version} {{ global: {' '.join(names)} {'' if index else 'local: *;'} }};\n"
            for index, (version, names) in enumerate(by_version.items())
        )
