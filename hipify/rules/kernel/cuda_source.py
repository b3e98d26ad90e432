"""CUDA's headers and names do not exist on ROCm.

```diff
main.cu:
+ #if defined(USE_HIP) || defined(__HIPCC__)
+ #include "cuda_to_hip.h"
+ #else
! #include <cuda_runtime.h>
+ #endif
  void wait() { cudaDeviceSynchronize(); }
cuda_to_hip.h:
+ #define cudaDeviceSynchronize hipDeviceSynchronize
```

There is one finding for each file. In a CMake or Make project the file keeps its CUDA spelling, and
`cuda_to_hip.h` aliases the names in use. A loose file gets a translated `.hip` file beside it.
PyTorch translates an extension at each build, so only what its hipify misses is fixed there.
"""

from collections.abc import Iterator

from rocm_migrate.hipify.analysis.include_site import Entry, entry_of
from rocm_migrate.hipify.analysis.layouts import Layout, twin_of
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.names import table
from rocm_migrate.hipify.engines.translator import Translator
from rocm_migrate.hipify.output.hip_files import needs_twin, twinned_includes
from rocm_migrate.hipify.output.repairs import Change, Repair, Report, Works, kernel_rule
from rocm_migrate.languages.cpp.tokens import Token


@kernel_rule()
def cuda_source(source: CudaSource) -> Iterator[Report]:
    if not source.may_use_cuda:
        return
    entry = entry_of(source)
    if source.layout is Layout.HIP:
        if needs_twin(source):
            includes = [include.header.start for include in twinned_includes(source)]
            where = source.cpp.after(entry.first_need or min(includes, default=0))
            yield Repair(where, f"{_uses(source)} The port is {twin_of(source.name)}, beside it.")
        return
    if entry.first_need is None:
        return
    where = source.cpp.after(entry.first_need)
    names = {use.text for use in entry.api_uses}
    if source.layout is Layout.SINGLE_SOURCE:
        message = f"{_uses(source)} Under HIP, {entry.alias_include} stands in for CUDA's headers."
        yield _repair(source, where, message, names)
        return
    missed = names - table().renamed_by_torch if source.is_read_by_torch else names
    if missed or entry.runs:
        left = [include.header.text for run in entry.runs for include in run] + sorted(missed)
        message = f"PyTorch's hipify leaves {', '.join(left)} as it is, which ROCm does not have."
        yield _repair(source, where, message, missed)
    else:
        yield Works(where, "PyTorch translates this file's CUDA names when it builds on ROCm.")


def _uses(source: CudaSource) -> str:
    names = list(dict.fromkeys(use.text for use in entry_of(source).api_uses))
    if not names:
        return "This file is written for CUDA's headers."
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    engine = source.project.fact(Translator).engine
    return f"This file uses CUDA's {', '.join(names[:3])}{more} (engine: {engine})."


def _repair(source: CudaSource, where: Token, message: str, names: set[str]) -> Repair:
    aliases = {name: source.project.fact(Translator).twins[name] for name in names}
    return Repair(where, message, list(_guards(source, entry_of(source))), aliases=aliases)


def _guards(source: CudaSource, entry: Entry) -> Iterator[Change]:
    is_extension = source.layout is Layout.TORCH_EXTENSION
    runtime = f"<{headers.RUNTIME}>" if is_extension else f'"{entry.alias_include}"'
    if entry.insertion is not None:
        yield entry.inserted(f"#if {source.layout.condition}\n#include {runtime}\n#endif\n")
    for run in entry.runs:
        start, end = run[0].directive.start, run[-1].directive.end
        lines = f"#include {runtime}\n" * (start in entry.carriers) + headers.includes_for(run)
        yield from source.under_hip(start, end, lines)
