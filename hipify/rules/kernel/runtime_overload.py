"""CUDA's C++ API takes arguments that HIP's function of the same name does not.

```diff
main.cu:
  void prepare(cudaEvent_t *event) {
!   cudaEventCreate(event, cudaEventBlockingSync);
!   cudaFuncSetAttribute(kernel<float, 4>, attribute, value);
  }
```

The fix adds the overload, so the call stays as it is.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.overloads import OVERLOADED, overload_for
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger=OVERLOADED)
def runtime_overload(source: CudaSource) -> Iterator[Finding]:
    seen = set()
    for call in source.calls(*OVERLOADED):
        shim = overload_for(source, call)
        if (
            shim
            and shim not in seen
            and not source.is_declaration(call.name)
            and not source.has_macro(call.name.text)
        ):
            seen.add(shim)
            message = f"In HIP, {call.name.text} does not take these arguments."
            yield source.mechanical(call.name, message, Fix(needs=[shim]))
