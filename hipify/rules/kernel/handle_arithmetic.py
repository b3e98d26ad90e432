"""HIP's texture objects and driver addresses are pointers, where CUDA's are integers.

```diff
main.cu:
  CUdeviceptr second_half(CUdeviceptr first, size_t bytes) {
!   return first + bytes / 2;
  }
```

Cast to `uintptr_t` for the arithmetic, and back. That also works with nvcc.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule

_HANDLES = ("CUdeviceptr", "cudaTextureObject_t", "cudaSurfaceObject_t", "CUtexObject")
_OPERAND = r"\b[A-Za-z_]\w*(?=\s*(?:[+%^]|-(?!>)|&(?!&)|\|(?!\|)|>>(?!\s*>)|<<))"


@kernel_rule(trigger=_HANDLES)
def handle_arithmetic(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    # GCC allows arithmetic on a void pointer, and it is GCC that reads host files.
    handles = [name for name in _HANDLES if source.has_device_code or name != "CUdeviceptr"]
    mentions = source.find(*(name for name in handles if not source.defines(name)))
    kinds: dict[Token, str] = {}
    for function in dict.fromkeys(filter(None, (source.function_at(m.start) for m in mentions))):
        local = source.tree.locals(function)
        for use in source.search(_OPERAND, function.body):
            if use.text not in local or cpp.before(use.start).text == ")" or cpp.is_member(use):
                continue
            declaration = source.declaration_of(use)
            if declaration and declaration.is_a(*handles):
                kinds[use] = declaration.type
    for use in source.first_in_each_function(kinds):
        message = (
            f"{kinds[use]} is a pointer in HIP, so this does not compile. Cast it to uintptr_t."
        )
        yield source.manual(use, message)
