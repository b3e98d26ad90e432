"""HIP has one type where CUDA's driver and runtime have two, so overloads on them collide.

```diff
errors.cu:
  const char *describe(cudaError_t error) { return cudaGetErrorName(error); }
+ #if !defined(USE_HIP) && !defined(__HIPCC__)
! const char *describe(CUresult error) { return error ? "failed" : "done"; }
+ #endif
```

The later one is left out under HIP. That is safe where both only turn a value into text, and
unsafe otherwise, since the two may do different things.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, Function, kernel_rule
from rocm_migrate.hipify.catalog.names import table

_DRIVER_TYPES = ("CUresult", "CUstream", "CUevent", "CUgraph")


@kernel_rule(trigger=_DRIVER_TYPES)
def merged_overload(source: CudaSource) -> Iterator[Finding]:
    firsts: dict[tuple[str, ...], Function] = {}
    equivalents = table().equivalents
    for function in source.functions:
        spelled = _signature(source, function)
        if not source.branches.is_live(function.name.start):
            continue
        first = firsts.setdefault(tuple(equivalents.get(word, word) for word in spelled), function)
        if first is function or _signature(source, first) == spelled:
            continue
        name = function.name
        message = f"Under HIP, this {name.text} takes the same types as an earlier one."
        lines = source.own_lines(function)
        if not lines or not source.branches.is_read_before(first.name.start, name.start):
            yield source.manual(name, f"{message} Keep only one of the two in the HIP build.")
            continue
        returned = source.cpp.masked[function.head.start : name.start]
        reason = None if re.search(r"char\s*\*|string", returned) else "the two may differ"
        yield source.mechanical(
            name, message, Fix(source.under_hip(lines, ""), unsafe_because=reason)
        )


def _signature(source: CudaSource, function: Function) -> tuple[str, ...]:
    """The words of its scope, its name and its parameters' types."""
    call = source.cpp.call(function.name)
    words = [*source.scope_at(function.name.start), function.name.text]
    for parameter in call.arguments if call else ():
        declared = re.findall(r"\w+|\S", parameter.text.partition("=")[0])
        is_named = len(declared) > 1 and declared[-1].isidentifier() and declared[-2] != "const"
        words += [*(declared[:-1] if is_named else declared), ","]
    if source.cpp.is_member(function.name):
        words.append(source.cpp.before(source.cpp.before(function.name.start).start).text)
    return tuple(words)
