"""The compilers of this machine."""

import os
from pathlib import Path
from typing import NamedTuple

from rocm_migrate.system.toolchain import find_cuda_tool, find_rocm_tool, rocm_run_beside

NO_HIPCC = "hipcc was not found. Install ROCm's HIP compiler, and put it on PATH or set ROCM_PATH."
NO_NVCC = "nvcc was not found, so the code was not checked for NVIDIA GPUs. Put it on PATH."


class Tools(NamedTuple):
    hipcc: str | None
    nvcc: str | None

    @classmethod
    def find(cls) -> "Tools":
        return cls(find_rocm_tool("hipcc"), find_cuda_tool("nvcc"))

    @property
    def rocm_prefix(self) -> list[str]:
        runner = self.hipcc and rocm_run_beside(self.hipcc)
        return [str(runner)] if runner else []

    @property
    def rocm_includes(self) -> list[str]:
        folder = self.hipcc and Path(self.hipcc).resolve().parent.parent / "include"
        is_own = folder and folder != Path("/usr/include") and (folder / "hip").is_dir()
        return ["-isystem", str(folder)] if is_own else []

    def environment(self) -> dict[str, str]:
        """Asks for English messages, which are parsed, and puts both compilers on PATH."""
        folders = [os.path.dirname(tool) for tool in self if tool]
        search = os.pathsep.join([*os.get_exec_path(), *folders])
        settings = {"LANGUAGE": "en", "HIP_PLATFORM": "amd", "PATH": search}
        return {**os.environ, **settings}
