"""HIP's equivalents of `cudaProfilerStart` and `cudaProfilerStop` return an error.

```diff
main.cu:
! void start() { check(cudaProfilerStart()); }
```

A program that checks the result would stop, so under HIP both do nothing and succeed.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import SHIMS, CudaSource, kernel_rule

_CALLS = ("cudaProfilerStart", "cudaProfilerStop", "cuProfilerStart", "cuProfilerStop")


@kernel_rule(trigger=_CALLS)
def profiler_call(source: CudaSource) -> Iterator[Finding]:
    uses = (use for use in source.find(*_CALLS) if not source.defines_for_hip(use.text))
    if name := next(uses, None):
        yield source.mechanical(
            name, f'Under HIP, {name.text} returns "not supported".', Fix(needs=[SHIMS["profiler"]])
        )
