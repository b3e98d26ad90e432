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
    for name in [name for name in source.find(*_CALLS) if not source.defines_for_hip(name.text)][
        :1
    ]:
        yield source.mechanical(
            name, f'Under HIP, {name.text} returns "not supported".', Fix(needs=[SHIMS["profiler"]])
        )
