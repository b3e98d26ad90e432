"""A function that ends without returning its value crashes, or corrupts its caller, under hipcc.

```diff
step.cu:
! __device__ float advance(float *x, float h) { *x += h; }
  __device__ float sign(float x) { if (x < 0) return -1; else return 1; }
```

nvcc returns an arbitrary value, which does no harm if nobody reads it. clang assumes that the end
is never reached, and removes the code that leads there. Return a value, or declare it `void`.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, Function, kernel_rule

# Any other name in front of a function may be a macro or an alias for void.
_VALUE_TYPE = re.compile(
    r"(?:\b(?:bool|size_t|u?int\d+_t|unsigned|cudaError_t|_*half2?"
    r"|(?:u?(?:char|short|int|long)|float|double)[234]?)|[*&])\s*(?:\w+::)*$"
)
_MAY_LEAVE = re.compile(
    r"(?i:abort|exit|assert|trap|unreachable|fatal|panic|throw)|\b(?:asm|__asm__|goto)\b|#"
    r"|\bwhile\s*\(\s*(?:1|true)\s*\)|\bfor\s*\([^;]*;\s*;"
)
_ASSIGNMENT_OR_CUDA_CALL = re.compile(r"(?:[\w.*\[\]>-]+\s*[-+*/|]?=|cuda[A-Z])")


@kernel_rule(trigger=("__device__", "__global__", "cuda"))
def missing_return(source: CudaSource) -> Iterator[Finding]:
    if not source.has_device_code:
        return
    for function in source.functions:
        name = function.name
        before_name = function.head.text[: name.start - function.head.start]
        if (
            name.text not in ("main", "void")
            and _VALUE_TYPE.search(before_name)
            and source.live([name])
            and _reaches_its_end(source, function)
        ):
            yield source.manual(
                name,
                f"{name.text} ends without returning a value. hipcc then removes the code that "
                "leads there, so the program crashes or gives wrong results. Return a value, or "
                "declare the function void.",
            )


def _reaches_its_end(source: CudaSource, function: Function) -> bool:
    """True only if it is certain: a final `if` or `switch` often covers every real case."""
    body = function.body.text
    last = re.split(r"[;{}]", body[-400:].rstrip(";"))[-1].strip()
    if re.search(r"\breturn\b", body):
        return bool(_ASSIGNMENT_OR_CUDA_CALL.match(last)) and not _MAY_LEAVE.search(last)
    called = last.partition("(")[0].strip()
    may_hide_a_return = called.isidentifier() and (called.isupper() or source.has_macro(called))
    return bool(body) and not may_hide_a_return and not _MAY_LEAVE.search(body)
