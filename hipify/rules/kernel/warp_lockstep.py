"""Code that relies on how NVIDIA schedules the lanes of a warp may race or hang.

```diff
kernel.cu:
  __device__ void sum_tail(volatile float *v, int tid) {
!   v[tid] += v[tid + 32];  // the tail of a reduction, with no barrier
    v[tid] += v[tid + 16];
  }
  __device__ void take(int *lock) {
!   while (atomicCAS(lock, 0, 1) != 0) {}  // the lanes of one wave contend for a lock
  }
```

Put a barrier between the steps of a tail. Let one lane at a time take a lock.
"""

from collections import defaultdict
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import (
    CudaSource,
    kernel_rule,
)

_STEP = r"\b(\w+)\s*\[[^;=]*=[^;]*\b\1\s*\[[^][;]*\+\s*(?:32|16|8|4|2|1|offset|stride|s)\s*\]"
_BARRIER = r"__sync(?:threads|warp)\b|\bsync\s*\("


@kernel_rule(trigger=("volatile", "atomicCAS", "atomicExch"))
def warp_lockstep(source: CudaSource) -> Iterator[Finding]:
    if not source.has_device_code:
        return
    for function in source.functions:
        whole = source.cpp.token(function.head.start, function.end)
        declared = source.search(r"\bvolatile\b[^;=,()]*?\w+(?=\s*[=,)[;])", whole)
        names = {source.cpp.before(place.end).text for place in declared}
        steps_by_name = defaultdict(list)
        for step in source.search(_STEP, function.body) if names else ():
            steps_by_name[source.cpp.after(step.start).text].append(step)
        for name in sorted(names & steps_by_name.keys()):
            steps = steps_by_name[name]
            ends = [later.start for later in steps[1:]] or [function.end]
            for step, end in zip(steps, ends, strict=False):
                if not any(source.cpp.search(_BARRIER, step.end, end)):
                    yield source.manual(
                        step,
                        f"Lanes pass values through volatile {name} with no barrier, which may "
                        "race on AMD GPUs. Put __syncwarp() between the steps, or use shuffles.",
                    )
                    break
    for loop in source.calls("while"):
        spins = r"\batomic(?:CAS|Exch)\w*\s*\([^;]*,\s*(?:1u?|true|-1)\s*\)"
        if loop.arguments and source.search(spins, loop.arguments[0]):
            yield source.manual(
                loop.name,
                "This spin lock hangs if two lanes of one wave want it, as a wave runs in "
                "lockstep. Let one lane at a time take it, or do the work inside the loop.",
            )
