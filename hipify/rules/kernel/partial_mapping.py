"""HIP refuses to set the access rights of only the later part of a reserved address range.

```diff
arena.cu:
  void grow(CUdeviceptr base, size_t used, size_t more, CUmemAccessDesc *access) {
!   cuMemSetAccess(base + used, more, access, 1);
  }
```

The call has returned "invalid value" with ROCm 7.2. Other versions may accept it, so this does not
block.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger="cuMemSetAccess")
def partial_mapping(source: CudaSource) -> Iterator[Finding]:
    for call in source.calls("cuMemSetAccess"):
        if len(call.arguments) == 4 and "+" in call.arguments[0].text:
            yield source.manual(
                call.name,
                'This range starts inside a reservation, so HIP may return "invalid value". Set '
                "the access for all that is mapped, from the start of the reservation.",
                blocking=False,
            )
