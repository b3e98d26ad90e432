"""What CUDA source expects to be there, and hiprtc lacks."""

from __future__ import annotations

import re

from .modules import ARCHITECTURE
from .shims import SHIMS

# HIP's own header has been read by now, so these macros change only the program's code.
_CUDA = f"""
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __CUDA_ARCH__ {ARCHITECTURE[0]}{ARCHITECTURE[1]}0
constexpr int cuda_warp_size = 32;
#ifndef assert
#define assert(condition) ((condition) ? (void)0 : __builtin_trap())
#endif
#undef warpSize
#define warpSize cuda_warp_size
#define __activemask() cuda_to_hip::activemask()
#define __ballot(vote) cuda_to_hip::ballot(vote)
#define __any(vote) cuda_to_hip::any(vote)
#define __all(vote) cuda_to_hip::all(vote)
#define __shfl(...) __shfl_sync(~0u, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(~0u, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(~0u, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(~0u, __VA_ARGS__)
"""

# nvcc gives every source these, from the C library's headers.
_CONSTANTS = {
    "INFINITY": "__builtin_inff()",
    "NAN": '__builtin_nanf("")',
    "HUGE_VAL": "__builtin_inf()",
    "M_E": "2.718281828459045",
    "M_LN2": "0.6931471805599453",
    "M_PI": "3.141592653589793",
    "M_PI_2": "1.5707963267948966",
    "M_SQRT2": "1.4142135623730951",
    "NULL": "nullptr",
    "INT_MAX": "__INT_MAX__",
    "INT_MIN": "(-__INT_MAX__ - 1)",
    "UINT_MAX": "(~0u)",
    "LLONG_MAX": "__LONG_LONG_MAX__",
    **{f"{t}_{n}": f"__{t}_{n}__" for t in ("FLT", "DBL") for n in ("MAX", "MIN", "EPSILON")},
}
_INTEGERS = "".join(
    f"using __hip_internal::{sign}int{bits}_t;\n" for sign in ("", "u") for bits in (8, 16, 32, 64)
)
_EMPTY = (
    "assert.h cassert cfloat climits cmath cooperative_groups.h cstdio cstdlib cuda.h cuda_fp16.h "
    "cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h float.h limits.h "
    "math.h stddef.h stdio.h stdlib.h vector_types.h"
)
_MATH_CONSTANTS = "".join(
    f"#define CUDART_{name}{suffix} HIP_{name}{suffix}\n"
    for name in ("INF", "NAN", "PI", "PIO2", "PIO4", "LN2", "L2E", "SQRT_TWO", "SQRT_HALF")
    for suffix in ("", "_F")
)
HEADERS = {
    **dict.fromkeys(
        _EMPTY.split(), "// hiprtc, or our prelude, has what a kernel can use of it.\n"
    ),
    "math_constants.h": _MATH_CONSTANTS,
    "stdint.h": _INTEGERS,
    "cstdint": _INTEGERS,
}


def prelude(*sources: str) -> str:
    """Goes before the source. It gives it warps of 32 lanes, as the port of a .cu file has."""
    text = "\n".join(sources)
    constants = (
        f"#ifndef {name}\n#define {name} {value}\n#endif\n"
        for name, value in _CONSTANTS.items()
        if not re.search(rf"(?:float|double|int|define)\s+{name}\b", text)
    )
    return "".join([SHIMS, _CUDA, *constants])
