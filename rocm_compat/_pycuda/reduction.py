"""`pycuda.reduction`."""

from __future__ import annotations

from typing import Any, Sequence

from .._device import current
from .._packages import np
from .._unsupported import refuse
from .elementwise import BLOCK, addresses, c_type, compiled

__all__ = ["ReductionKernel"]

_SOURCE = """{preamble}
typedef {result} out_type;
__device__ out_type combined(out_type a, out_type b) {{ return {reduce}; }}
extern "C" __global__ void run({arguments}) {{
  __shared__ out_type parts[{block}];
  out_type own = {neutral};
  for (size_t i = blockIdx.x * {block} + threadIdx.x; i < n; i += gridDim.x * {block})
    own = combined(own, {map});
  parts[threadIdx.x] = own;
  for (int step = {block} / 2; step; step /= 2) {{
    __syncthreads();
    if (threadIdx.x < step) parts[threadIdx.x] = own = combined(own, parts[threadIdx.x + step]);
  }}
  if (!threadIdx.x) out[blockIdx.x] = own;
}}"""


class ReductionKernel:
    """Each block reduces a part, and then one block reduces their results."""

    def __init__(
        self,
        dtype_out: Any,
        neutral: str,
        reduce_expr: str,
        map_expr: str | None = None,
        arguments: str | None = None,
        name: str = "reduce_kernel",
        keep: bool = False,
        options: Sequence[str] | None = None,
        preamble: str = "",
    ) -> None:
        self.dtype_out = np.dtype(dtype_out)
        result = c_type(self.dtype_out)
        self._fields = {"preamble": preamble, "neutral": neutral, "reduce": reduce_expr}
        self._fields.update(result=result, block=str(BLOCK))
        self._options = tuple(options or ())
        self._second = ("in[i]", f"const {result} *in")
        self._first = (map_expr or self._second[0], arguments or self._second[1])

    def __call__(self, *arguments: Any, stream: Any = None, allocator: Any = None) -> Any:
        first = next(argument for argument in arguments if hasattr(argument, "gpudata"))
        size, new_array = first.size, type(first)
        blocks = max(min(-(-size // BLOCK), BLOCK), 1)
        parts = new_array(blocks if blocks > 1 else (), self.dtype_out, allocator)
        self._run(*self._first, parts, arguments, size, stream)
        if blocks == 1:
            return parts
        result = new_array((), self.dtype_out, allocator)
        self._run(*self._second, result, [parts], blocks, stream)
        return result

    def _run(
        self, mapped: str, parameters: str, out: Any, inputs: Any, size: int, stream: Any
    ) -> None:
        parameters = f"out_type *out, {parameters}, size_t n"
        source = _SOURCE.format(map=mapped, arguments=parameters, **self._fields)
        kernel = compiled(source, self._options, parameters, current().index())
        kernel.prepared_async_call((out.size,), (BLOCK,), stream, out.ptr, *addresses(inputs), size)


def __getattr__(name: str) -> Any:
    refuse("pycuda.reduction", name)
