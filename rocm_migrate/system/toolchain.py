"""Where ROCm's and CUDA's programs are. Every command searches the same folders."""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

_ROCM_VARIABLES = ("ROCM_PATH", "ROCM_HOME", "HIP_PATH")
_ROCM_HOMES = ("opt/rocm", "opt/rocm/core")
_CUDA_VARIABLES = ("CUDA_HOME", "CUDA_PATH")


def find_rocm_tool(
    program: str,
    env: Mapping[str, str] = os.environ,
    *,
    first: Sequence[str] = (),
    root: Path = Path("/"),
) -> str | None:
    """The program in the folders `first`, on PATH, or where ROCm installs it under `root`."""
    homes = [*map(env.get, _ROCM_VARIABLES), *(str(root / home) for home in _ROCM_HOMES)]
    return _find(program, env, first, homes)


def find_cuda_tool(program: str, env: Mapping[str, str] = os.environ) -> str | None:
    """The program on PATH, or in the toolkit that the environment names."""
    return _find(program, env, (), map(env.get, _CUDA_VARIABLES))


def rocm_run_beside(hipcc: str) -> Path | None:
    """A toolchain that `scripts/rocm-toolchain` unpacked runs its programs through `rocm-run`."""
    runner = Path(hipcc).resolve().with_name("rocm-run")
    return runner if runner.is_file() else None


def _find(
    program: str, env: Mapping[str, str], first: Sequence[str], homes: Iterable[str | None]
) -> str | None:
    folders = [
        *first,
        *env.get("PATH", "").split(os.pathsep),
        *(os.path.join(home, "bin") for home in homes if home),
    ]
    # An empty entry would mean the working folder, which may be the project's.
    path = os.pathsep.join(filter(None, folders))
    # WSL runs Windows programs, but only by their full names.
    found = shutil.which(program, path=path) or shutil.which(f"{program}.exe", path=path)
    return found and os.path.abspath(found)
