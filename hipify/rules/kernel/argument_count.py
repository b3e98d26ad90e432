"""The HIP equivalent of a function takes different arguments, so the call does not compile.

```diff
main.cu:
! void start() { cuCtxCreate(&context, &parameters, flags, device); }
```

Usually CUDA 13 changed the function and HIP keeps the form of CUDA 12, or the call belongs to the
old cuBLAS API that has no handle. Write HIP's form of the call under `#if defined(USE_HIP)`.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.overloads import overload_for
from rocm_migrate.hipify.api import CudaSource, kernel_rule
from rocm_migrate.hipify.catalog.names import table


@kernel_rule(trigger=("cu", "nv"))
def argument_count(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda:
        return
    known = table()
    for call in source.calls(*(known.argument_counts.keys() & source.cpp.names)):
        name, given = call.name.text, len(call.arguments)
        counts = known.argument_counts[name]
        if given in counts or source.defines(name) or overload_for(source, call):
            continue
        if not any(argument.text.endswith(("...", "__VA_ARGS__")) for argument in call.arguments):
            yield source.manual(
                call.name,
                f"HIP's {known.equivalents[name]} takes {' or '.join(map(str, counts))} "
                f"arguments, not {given}, so this does not compile. Write HIP's form of the call "
                "under an #if for the HIP build.",
            )
