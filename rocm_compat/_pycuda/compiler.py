"""`pycuda.compiler`."""

from __future__ import annotations

import os
import shlex
import weakref
from typing import Any, Sequence

from .._device import current
from .._kernels import gpu
from .._kernels.compiler import compile_source
from .._unsupported import refuse
from .functions import Function

__all__ = ["DEFAULT_NVCC_FLAGS", "SourceModule"]

DEFAULT_NVCC_FLAGS = shlex.split(os.environ.get("PYCUDA_DEFAULT_NVCC_FLAGS", ""))


class SourceModule:
    def __init__(
        self,
        source: str,
        nvcc: str = "nvcc",
        options: Sequence[str] | None = None,
        keep: bool = False,
        no_extern_c: bool = False,
        arch: str | None = None,
        code: str | None = None,
        cache_dir: Any = None,
        include_dirs: Sequence[Any] | None = None,
    ) -> None:
        text = source if no_extern_c else f'extern "C" {{\n#line 1\n{source}\n}}'
        flags = [*(DEFAULT_NVCC_FLAGS if options is None else options)]
        flags += [f"-I{folder}" for folder in include_dirs or ()]
        self._handle = gpu().load(compile_source(text, flags).code)
        weakref.finalize(self, _unload, self._handle).atexit = False

    def get_function(self, name: str) -> Function:
        return Function(gpu().function(self._handle, name.encode()), self)

    def get_global(self, name: str) -> tuple[int, int]:
        return gpu().variable(self._handle, name.encode())

    def __getattr__(self, name: str) -> Any:
        refuse("pycuda.compiler.SourceModule", name)


def _unload(module: int) -> None:
    current().synchronize()  # one of its kernels may still be running
    gpu().unload(module)


def __getattr__(name: str) -> Any:
    refuse("pycuda.compiler", name)
