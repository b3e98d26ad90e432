"""`pycuda.elementwise`."""

from __future__ import annotations

import functools
from typing import Any, Sequence

from .._device import current
from .._packages import np
from .._unsupported import ARRAYS, refuse
from .compiler import SourceModule
from .functions import Function

__all__ = ["ElementwiseKernel"]

BLOCK = 256
MOST_BLOCKS = 1024
_C_TYPES = {
    "float": "float32",
    "double": "float64",
    "bool": "bool",
    "signed char": "int8",
    "short": "int16",
    "int": "int32",
    "long long": "int64",
    "unsigned char": "uint8",
    "unsigned short": "uint16",
    "unsigned": "uint32",
    "unsigned long long": "uint64",
    # Other spellings, which `c_type` never gives.
    "char": "int8",
    "long": "l",
    "unsigned int": "uint32",
    "unsigned long": "L",
    "size_t": "uintp",
}


def c_type(dtype: Any) -> str:
    names = [name for name, kind in _C_TYPES.items() if np.dtype(kind) == dtype]
    if not names:
        refuse("pycuda.gpuarray", f"arithmetic in {dtype}", ARRAYS)
    return names[0]


def parameter_types(arguments: str) -> list[Any]:
    """The NumPy type of each C parameter, or None for a pointer."""
    types = []
    for parameter in arguments.split(","):
        name = " ".join(word for word in parameter.split()[:-1] if word != "const")
        types.append(
            None if "*" in parameter else np.dtype(_C_TYPES.get(name, name.replace("_t", "")))
        )
    return types


def addresses(arguments: Sequence[Any]) -> list[Any]:
    return [getattr(argument, "ptr", argument) for argument in arguments]


@functools.lru_cache(maxsize=None)
def compiled(source: str, options: tuple[str, ...], arguments: str, device: int) -> Function:
    """The source's kernel `run`, prepared for these C parameters. A module is for one device."""
    module = SourceModule(f"#include <stdint.h>\n{source}", options=options, no_extern_c=True)
    return module.get_function("run").prepare(parameter_types(arguments))


class ElementwiseKernel:
    def __init__(
        self,
        arguments: str,
        operation: str,
        name: str = "kernel",
        keep: bool = False,
        options: Sequence[str] | None = None,
        preamble: str = "",
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        self._arguments = f"{arguments}, size_t n"
        self._options = tuple(options or ())
        self._source = f"""{preamble}
            extern "C" __global__ void run({self._arguments}) {{
              size_t i = blockDim.x * blockIdx.x + threadIdx.x;
              {loop_prep};
              for (; i < n; i += gridDim.x * blockDim.x) {{ {operation}; }}
              {after_loop};
            }}"""

    def __call__(self, *arguments: Any, stream: Any = None) -> None:
        size = next(argument.size for argument in arguments if hasattr(argument, "gpudata"))
        kernel = compiled(self._source, self._options, self._arguments, current().index())
        grid = (max(min(-(-size // BLOCK), MOST_BLOCKS), 1),)
        kernel.prepared_async_call(grid, (BLOCK,), stream, *addresses(arguments), size)


def __getattr__(name: str) -> Any:
    refuse("pycuda.elementwise", name)
