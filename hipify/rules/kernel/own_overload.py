"""The project defines an overload that CUDA lacks and HIP has, so hipcc sees two definitions.

```diff
kernel.cu:
- __device__ float atomicMax(float *at, float value) {
+ __device__ float atomicMax(float *at, float value) INSTEAD_OF_HIPS {
    return __int_as_float(atomicMax((int *)at, __float_as_int(value)));
  }
```

That is common for atomics on `float`, `double` and `size_t`. The fix adds an attribute that makes
hipcc choose the project's function, so the results stay the same. For nvcc, the macro is empty.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import Call, CudaSource, kernel_rule
from rocm_migrate.hipify.catalog.shim import each
from rocm_migrate.hipify.output.selector import OwnOverload, preferred

_LONG = "unsigned long(?: int)?|(?:std::)?(?:size_t|uint64_t)"
_IN_HIP = {
    **dict.fromkeys(each("atomic{}", "Add Sub Min Max Exch CAS"), f"(?:float|double|{_LONG}) ?\\*"),
    **dict.fromkeys(each("atomic{}", "And Or Xor"), f"(?:{_LONG}) ?\\*"),
    "__lane_id": "(?:void)?$",
}
"""For each function, how the parameters start in the overloads that HIP has."""


@kernel_rule(trigger=tuple(_IN_HIP))
def own_overload(source: CudaSource) -> Iterator[Finding]:
    for call in source.calls(*_IN_HIP):
        # In a named namespace or a class, the project's function hides HIP's without a conflict.
        if _declares_one_of_hips(source, call) and not source.scope_at(call.name.start):
            name, end = call.name, _declarator_end(source, call)
            if source.cpp.after(end).text != OwnOverload.name:
                message = f"HIP also defines this overload of {name.text}, so the two conflict."
                yield source.mechanical(name, message, preferred(source, name.start, end))


def _declarator_end(source: CudaSource, call: Call) -> int:
    """clang accepts the attribute only after `noexcept`."""
    following = source.cpp.after(call.close + 1)
    if following.text != "noexcept":
        return call.close + 1
    condition = source.cpp.call(following)
    return condition.close + 1 if condition else following.end


def _declares_one_of_hips(source: CudaSource, call: Call) -> bool:
    first = " ".join(call.arguments[0].text.split()) if call.arguments else ""
    if not re.match(_IN_HIP[call.name.text], first) or not source.is_declaration(call.name):
        return False
    function = source.function_at(call.name.start)
    return not function or (function.name == call.name and "template" not in function.head.text)
