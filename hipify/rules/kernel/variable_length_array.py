"""clang does not let an array of run-time length have an initialiser, which GCC allows.

```diff
main.cu:
  __global__ void kernel(cudaSurfaceObject_t *surfaces);
! void copy(int planes) { cudaSurfaceObject_t surfaces[planes] = {0}; }
```

nvcc hands the host code of a `.cu` file to GCC, and hipcc to clang. Use `std::vector`, or `memset`.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, Declaration, kernel_rule


@kernel_rule(trigger="__global__")
def variable_length_array(source: CudaSource) -> Iterator[Finding]:
    if "__global__" not in source.cpp.names:
        return
    for length in source.search(r"(?<=\[)[A-Za-z_]\w*(?=\]\s*=\s*\{)"):
        name = source.cpp.before(length.start - 1)
        array = source.declaration_of(name) if source.function_at(name.start) else None
        if array and array.name == name and _varies(source.declaration_of(length)):
            yield source.manual(
                name,
                f"hipcc does not initialise {name.text}, whose length is not a constant. Use "
                "std::vector, or memset.",
            )


def _varies(length: Declaration | None) -> bool:
    if not length:
        return False
    return length.is_parameter or length.qualifiers.isdisjoint(("const", "constexpr"))
