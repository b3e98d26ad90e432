"""The ROCm that the emulator is built against: an installed one, or an unpacked toolchain."""

import os
import platform
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from rocm_migrate.errors import MigrateError
from rocm_migrate.system.toolchain import find_rocm_tool, rocm_run_beside

_LIBRARY_FOLDERS = ("lib", "lib64", "lib/x86_64-linux-gnu")
_OWN_COMPILERS = ("llvm/bin/clang++", "lib/llvm/bin/clang++")


@dataclass(frozen=True)
class Rocm:
    home: Path  # contains include/ and bin/
    libraries: Path
    rocm_run: Path | None  # set for a toolchain from `scripts/rocm-toolchain`

    @classmethod
    def find(cls, hipcc: str | None = None) -> "Rocm":
        if sys.platform != "linux" or platform.machine() != "x86_64":
            raise MigrateError("The emulator needs Linux on x86-64. On Windows, run it in WSL.")
        hipcc = hipcc or find_rocm_tool("hipcc")
        if not hipcc:
            raise MigrateError(
                "hipcc was not found, and the emulator needs ROCm's headers and libraries. Install "
                "ROCm's HIP compiler, and put it on PATH or set ROCM_PATH."
            )
        rocm_run = rocm_run_beside(hipcc)
        home = Path(hipcc).resolve().parent.parent / ("root/usr" if rocm_run else "")
        for libraries in (home / folder for folder in _LIBRARY_FOLDERS):
            if all((libraries / f"lib{name}.so").exists() for name in ("amdhip64", "amd_comgr")):
                return cls(home, libraries, rocm_run)
        raise MigrateError(
            f"The ROCm in {home} has no libamdhip64.so or no libamd_comgr.so, which the emulator "
            "needs. Install the development packages of HIP and comgr."
        )

    def tool(self, *command: str) -> list[str]:
        """A command line for one of the compiler's programs."""
        return [str(self.rocm_run), *command] if self.rocm_run else list(command)

    @property
    def compiler(self) -> list[str]:
        if self.rocm_run:
            return self.tool("g++")
        for name in ("g++", *(str(self.home / own) for own in _OWN_COMPILERS), "clang++"):
            if found := shutil.which(name):
                return [found]
        raise MigrateError("The emulator is compiled on first use. Install g++.")

    @property
    def include_flags(self) -> list[str]:
        return [] if self._is_in_usr else ["-isystem", str(self.home / "include")]

    @property
    def link_flags(self) -> list[str]:
        folder = str(self.libraries)
        return [] if self._is_in_usr else ["-L", folder, "-Xlinker", "-rpath", "-Xlinker", folder]

    @property
    def _is_in_usr(self) -> bool:
        return bool(self.rocm_run) or self.home == Path("/usr")

    @property
    def identity(self) -> str:
        """Changes when the compiler or ROCm does. Neither has to be run to compute it."""
        compiler = self.home / "bin/g++" if self.rocm_run else Path(self.compiler[0])
        files = [compiler, self.libraries / "libamdhip64.so", self.libraries / "libamd_comgr.so"]
        return repr([(state.st_size, int(state.st_mtime)) for state in map(os.stat, files)])

    def versions_of(self, library: str) -> list[Path]:
        """Its file and the links to it, as in libx.so.1.2, libx.so.1 and libx.so."""
        return sorted(path for path in self.libraries.glob(f"lib{library}.so*") if path.exists())
