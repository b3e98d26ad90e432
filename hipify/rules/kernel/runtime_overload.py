"""CUDA's C++ API takes arguments that HIP's function of the same name does not.

```diff
main.cu:
  void prepare(cudaEvent_t *event) {
!   cudaEventCreate(event, cudaEventBlockingSync);
!   cudaFuncSetAttribute(kernel<float, 4>, attribute, value);
  }
```

The fix adds the overload, so the call stays as it is. With `--default-stream per-thread`, HIP also
lacks the overloads that take a symbol or a kernel by its name.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.overloads import OVERLOADED, overload_for, overload_per_thread
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger=OVERLOADED)
def runtime_overload(source: CudaSource) -> Iterator[Finding]:
    seen = set()
    for call in source.calls(*OVERLOADED):
        for shim in filter(None, (overload_for(source, call), overload_per_thread(source, call))):
            if shim in seen or source.is_declaration(call.name) or source.has_macro(call.name.text):
                continue
            seen.add(shim)
            message = f"In HIP, {call.name.text} does not take these arguments."
            yield source.mechanical(call.name, message, Fix(needs=[shim]))
