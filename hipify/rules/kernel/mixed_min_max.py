"""HIP's `min` and `max` of a signed and an unsigned integer give a `double`.

```diff
kernel.cu:
  __global__ void pick(float *values, int count) {
!   values[0] = values[min(count - 1, blockIdx.x)];
  }
```

```diff
kernel.cu:
! __device__ unsigned at_most_two(int count) { return min(count, 2u); }
```

That does not compile where an integer is needed. Elsewhere it silently gives another result for a
negative number, which CUDA converts to unsigned. The fix adds CUDA's overloads.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import SHIMS, CudaSource, Token, kernel_rule

_INDICES = ("threadIdx", "blockIdx", "blockDim", "gridDim")
_UNSIGNED = ("unsigned", "unsigned int", "uint", "uint32_t", "std::uint32_t")
_UNSIGNED_LITERAL = r"\b\d\w*[uU]\b"


@kernel_rule(trigger=("min", "max"))
def mixed_min_max(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    if "__device__" not in cpp.names and "__global__" not in cpp.names:
        return
    for call in source.calls("min", "max"):
        if source.defines(call.name.text):
            continue
        if len({_is_unsigned(source, argument) for argument in call.arguments}) == 2:
            message = f"HIP's {call.name.text} of a signed and an unsigned integer is a double."
            yield source.mechanical(call.name, message, Fix(needs=[SHIMS["mixed_min_max"]]))
            return


def _is_unsigned(source: CudaSource, expression: Token) -> bool:
    words = source.cpp.search(r"\b[A-Za-z_]\w*", expression.start, expression.end)
    names = [word for word in words if source.may_have_type(word.text, (*_UNSIGNED, "auto"))]
    declarations = list(filter(None, map(source.declaration_of, names)))
    deduced = " ".join(d.value.text for d in declarations if d.type == "auto" and d.value)
    is_index = any(index in f"{expression.text} {deduced}" for index in _INDICES)
    has_literal = any(source.cpp.search(_UNSIGNED_LITERAL, expression.start, expression.end))
    return (
        is_index or has_literal or any(declaration.is_a(*_UNSIGNED) for declaration in declarations)
    )
