"""`__fdividef` rounds differently on AMD GPUs, so an exact test of its result can change.

```diff
ray.cu:
  __device__ int first_plane(float x, float dx, float entry) {
    float crossing = __fdividef(x, dx);
!   return crossing == entry ? 1 : 0;
  }
```

Where such a test chooses an index or a loop's bound, compare with a tolerance or clamp the result.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_QUOTIENT = r"\b\w+(?=\s*=(?!=)[^;=]{0,80}__fdividef\b)"
_COMPARISON = r"\b[A-Za-z_]\w*\s*[=!]=\s*[A-Za-z_]\w*"


@kernel_rule(trigger="__fdividef")
def quotient_equality(source: CudaSource) -> Iterator[Finding]:
    for function in source.functions:
        quotients = {name.text for name in source.search(_QUOTIENT, function.body)}
        for test in source.search(_COMPARISON, function.body) if quotients else ():
            if quotients & {source.cpp.after(test.start).text, source.cpp.before(test.end).text}:
                yield source.manual(
                    test,
                    "This tests a result of __fdividef for exact equality, and its last bit can "
                    "differ on AMD. If an index or a loop's bound depends on it, clamp that.",
                    blocking=False,
                )
                break
