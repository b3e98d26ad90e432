"""In device code, HIP's `min` and `max` of a signed and an unsigned integer return a `double`.

```diff
kernel.cu:
  __global__ void pick(float *values, int count) {
!   values[0] = values[min(count - 1, blockIdx.x)];
  }
```

```diff
kernel.cu:
  __device__ float larger(float *values, unsigned at) { return max(values[at], values[0]); }
  unsigned on_the_host(unsigned length) { return max(length, 2); }
! __device__ unsigned at_most_two(int count) { return min(count, 2u); }
```

```diff
kernel.cu:
! __device__ size_t last(size_t size, int64_t wanted) { return min(size - 1, wanted); }
```

That does not compile where an integer is needed. Elsewhere it silently gives a different result for
a negative number, which CUDA converts to unsigned. The fix adds CUDA's overloads. The rule
`host-min-max` covers host code.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.host_calls import is_on_host
from rocm_migrate.hipify.api import SHIMS, Call, CudaSource, Token, kernel_rule

_INDICES = ("threadIdx", "blockIdx", "blockDim", "gridDim")
_KIND_OF_TYPE = {
    **dict.fromkeys(("unsigned", "unsigned int", "uint", "uint32_t"), "u32"),
    **dict.fromkeys(("size_t", "uint64_t", "unsigned long", "unsigned long long"), "u64"),
    **dict.fromkeys(("ptrdiff_t", "int64_t", "long", "long long"), "s64"),
    **dict.fromkeys(("float", "double"), "float"),
}
_KIND_OF_LITERAL = {r"\b\d\w*[uU]\b": "u32", r"\b\d+\.": "float"}
# An index or a function's argument says nothing about the type of the value.
_INNER = re.compile(r"\[[^][]*\]|(?<=\w)\([^()]*\)")


@kernel_rule(trigger=("min", "max"))
def mixed_min_max(source: CudaSource) -> Iterator[Finding]:
    if not source.cpp.mentions("__device__", "__global__"):
        return
    for call in source.calls("min", "max"):
        name = call.name.text
        if not source.defines(name) and not is_on_host(source, call) and _is_mixed(source, call):
            message = f"HIP's {name} of a signed and an unsigned integer returns a double."
            yield source.mechanical(call.name, message, Fix(needs=[SHIMS["mixed_min_max"]]))
            return


def _is_mixed(source: CudaSource, call: Call) -> bool:
    kinds = {_kind(source, argument) for argument in call.arguments}
    return kinds in ({"u32", None}, {"u64", "s64"})


def _kind(source: CudaSource, expression: Token) -> str | None:
    """The kind of number that an expression gives. None stands for an `int` or an unknown type."""
    text = _INNER.sub(lambda inner: " " * len(inner[0]), expression.text)
    kinds = {kind for pattern, kind in _KIND_OF_LITERAL.items() if re.search(pattern, text)}
    for word in re.finditer(r"\b[A-Za-z_]\w*", text):
        use = source.cpp.after(expression.start + word.start())
        is_typed = source.may_have_type(use.text, (*_KIND_OF_TYPE, "auto"))
        declaration = source.declaration_of(use) if is_typed else None
        written = declaration.type.removeprefix("std::") if declaration else word[0]
        deduced = declaration.value.text if declaration and declaration.value else ""
        if any(index in (deduced if written == "auto" else written) for index in _INDICES):
            kinds.add("u32")
        kinds.add(_KIND_OF_TYPE.get(written, ""))
    # This is the order of C++'s arithmetic conversions.
    return next((kind for kind in ("float", "u64", "s64", "u32") if kind in kinds), None)
