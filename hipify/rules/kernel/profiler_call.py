"""HIP's equivalents of `cudaProfilerStart` and `cudaProfilerStop` return an error.

```diff
main.cu:
! void start() { check(cudaProfilerStart()); }
```

A program that checks the result would stop, so under HIP both do nothing and succeed.
"""

from collections.abc import Iterator

from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.output.repairs import Repair, Report, kernel_rule

_CALLS = ("cudaProfilerStart", "cudaProfilerStop", "cuProfilerStart", "cuProfilerStop")


@kernel_rule(*_CALLS)
def profiler_call(source: CudaSource) -> Iterator[Report]:
    for name in source.find(*_CALLS)[:1]:
        yield Repair(name, f'Under HIP, {name.text} returns "not supported".', shims=["profiler"])
