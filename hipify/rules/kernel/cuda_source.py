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

from rocm_migrate.api import Edit, Finding, Fix
from rocm_migrate.hipify.analysis.include_site import include_site
from rocm_migrate.hipify.analysis.layouts import hip_name
from rocm_migrate.hipify.api import Alias, CudaSource, Layout, kernel_rule
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.names import table
from rocm_migrate.hipify.engines.translator import Translator
from rocm_migrate.hipify.output.hip_files import needs_hip_file, renamed_includes


@kernel_rule()
def cuda_source(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda:
        return
    site = include_site(source)
    if source.layout is Layout.HIP:
        if needs_hip_file(source):
            includes = [include.header.start for include in renamed_includes(source)]
            where = source.cpp.after(site.first_need or min(includes, default=0))
            message = f"{_uses(source)} Its translation is {hip_name(source.name)}."
            yield source.mechanical(where, message, Fix())
        return
    if site.first_need is None:
        return
    where = source.cpp.after(site.first_need)
    names = {use.text for use in source.api_uses}
    if source.layout is Layout.SINGLE_SOURCE:
        message = f"{_uses(source)} Under HIP, {site.alias_include} replaces CUDA's headers."
        yield source.mechanical(where, message, _fix(source, names))
        return
    missed = names - table().renamed_by_torch if source.is_read_by_torch else names
    if missed or site.runs:
        left = [include.header.text for run in site.runs for include in run] + sorted(missed)
        message = (
            f"PyTorch's hipify does not translate {', '.join(left)}, which ROCm does not have."
        )
        yield source.mechanical(where, message, _fix(source, missed))
    else:
        message = "PyTorch translates this file's CUDA names when it builds on ROCm."
        yield source.works(where, message)


def _uses(source: CudaSource) -> str:
    names = list(dict.fromkeys(use.text for use in source.api_uses))
    if not names:
        return "This file is written for CUDA's headers."
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    engine = source.project.fact(Translator).engine
    return f"This file uses CUDA's {', '.join(names[:3])}{more} (engine: {engine})."


def _fix(source: CudaSource, names: set[str]) -> Fix:
    equivalents = source.project.fact(Translator).equivalents
    return Fix(list(_guards(source)), [Alias(name, equivalents[name]) for name in sorted(names)])


def _guards(source: CudaSource) -> Iterator[Edit]:
    site, is_extension = include_site(source), source.layout is Layout.TORCH_EXTENSION
    runtime = f"<{headers.RUNTIME}>" if is_extension else f'"{site.alias_include}"'
    if site.insertion is not None:
        yield site.inserted(f"#if {source.layout.condition}\n#include {runtime}\n#endif\n")
    for run in site.runs:
        start, end = run[0].directive.start, run[-1].directive.end
        lines = f"#include {runtime}\n" * (start in site.carriers) + headers.includes_for(run)
        yield from source.under_hip((start, end), lines)
