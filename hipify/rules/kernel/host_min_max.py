"""On the host, HIP's `min` and `max` take only `int`, and silently truncate other types.

```diff
main.cu:
! float larger(float a, float b) { return max(a, b); }
cuda_to_hip.h:
+ #define CUDA_TO_HIP_HOST_MIN_MAX
```

The fix adds CUDA's overloads. In an extension's `.cu` and `.cuh` files, PyTorch's hipify also turns
`std::min(` and `std::max(` into these two. There the fix writes `(std::min)(`, which it ignores.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import SHIMS, Call, CudaSource, Token, kernel_rule
from rocm_migrate.languages.cpp.files import has_cuda_suffix

_NARROW = ("int", "short", "char", "bool", "int32_t", "std::int32_t")


@kernel_rule(trigger=("min", "max"))
def host_min_max(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda or not source.cpp.mentions("min", "max"):
        return
    if not source.is_read_by_hipcc:
        return
    names = [name for name in ("min", "max") if not source.has_macro(name)]
    call = next((call for call in source.calls(*names) if _may_be_truncated(source, call)), None)
    if call:
        message = f"On the host, HIP's {call.name.text} silently converts its arguments to int."
        yield source.mechanical(call.name, message, Fix(needs=[SHIMS["host_min_max"]]))
    if not has_cuda_suffix(source.path) or not source.is_read_by_torch:
        return
    for name in source.search(r"(?:::)?\bstd::m(?:in|ax)(?=\()"):
        call = source.cpp.call(source.cpp.before(name.end))
        # Both arguments of std::min have one type.
        if (
            call
            and _may_be_truncated(source, call)
            and not any(_is_int(source, a) for a in call.arguments)
        ):
            yield source.mechanical(
                name,
                f"PyTorch's hipify replaces {name.text} with HIP's, which on the host silently "
                "converts its arguments to int.",
                Fix([source.insert(name.start, "("), source.insert(name.end, ")")]),
            )


def _may_be_truncated(source: CudaSource, call: Call) -> bool:
    function = source.function_at(call.close)
    if len(call.arguments) != 2 or source.is_declaration(call.name):
        return False
    if function and call.name.start < function.body.start:  # a member that is initialised
        return False
    if function and function.is_device_code and "__host__" not in function.head.text:
        return False
    return not all(_is_int(source, argument) for argument in call.arguments)


def _is_int(source: CudaSource, expression: Token) -> bool:
    words = source.cpp.search(r"[\w.]+", expression.start, expression.end)
    return all(
        re.fullmatch(r"\d{1,9}", word.text) or source.has_type(word, *_NARROW) for word in words
    )
