"""The HIP equivalent of a function takes different arguments, so the call does not compile.

```diff
main.cu:
! void start() { cuCtxCreate(&context, &parameters, flags, device); }
```

Usually CUDA 13 changed the function and HIP keeps the form of CUDA 12, or the call belongs to the
old cuBLAS API that has no handle. Write HIP's form of the call under `#if defined(USE_HIP)`.

CUB's `ArgMin` and `ArgMax` with two outputs need ROCm 7.2. That finding does not block.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.cub_calls import device_wide_calls
from rocm_migrate.hipify.analysis.overloads import overload_for
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule
from rocm_migrate.hipify.catalog.names import table

_MAKES_A_POINTER = re.compile(r"^&|pointer_cast|(?:data|begin|get|data_ptr<[^()]*>)\(\)$")


@kernel_rule(trigger=("cu", "nv"))
def argument_count(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda:
        return
    yield from _two_outputs(source)
    known = table()
    for call in source.calls(*(known.argument_counts.keys() & source.cpp.names)):
        name, given = call.name.text, len(call.arguments)
        counts = known.argument_counts[name]
        if given in counts or source.defines(name) or overload_for(source, call):
            continue
        if not any(argument.text.endswith(("...", "__VA_ARGS__")) for argument in call.arguments):
            yield source.manual(
                call.name,
                f"HIP's {known.equivalents[name]} takes {' or '.join(map(str, counts))} "
                f"arguments, not {given}, so this does not compile. Write HIP's form of the call "
                "under an #if for the HIP build.",
            )


def _two_outputs(source: CudaSource) -> Iterator[Finding]:
    """The older form has the number of items where the newer has its second output."""
    if not source.cpp.mentions("ArgMin", "ArgMax"):
        return
    for name, arguments, _ in device_wide_calls(source, "DeviceReduce"):
        if name.text not in ("ArgMin", "ArgMax") or len(arguments) < 6:
            continue
        is_newer = arguments[6].text not in ("true", "false") if arguments[6:] else None
        if is_newer or _is_pointer(source, arguments[4]):
            yield source.manual(
                name,
                f"hipCUB of ROCm 6.4 has no {name.text} with two outputs, so this does not compile "
                "there. Build with ROCm 7.2 or later, or write the result to one KeyValuePair.",
                blocking=False,
            )


def _is_pointer(source: CudaSource, value: Token) -> bool:
    declaration = source.declaration_of(source.cpp.before(value.end))
    return bool(_MAKES_A_POINTER.search(value.text) or (declaration and declaration.pointers))
