"""HIP has no conversion between `half` and bfloat16, so a cast from one to the other is ambiguous.

```diff
kernel.cu:
  #include <cuda_bf16.h>
  __global__ void narrow(const half *in, __nv_bfloat16 *out) {
-   out[0] = (__nv_bfloat16)in[0];
+   out[0] = (__nv_bfloat16)__half2float(in[0]);
  }
```

The fix converts through `float`, which holds every value of both types, so nvcc gives the same
result as before. If the cast is between two parameters of a template, the finding is manual, and
is given where the same file uses the template with both types.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.expression_types import casts, type_of
from rocm_migrate.hipify.api import CudaSource, Function, Token, kernel_rule

_HALVES = ("half", "__half", "nv_half", "__nv_half")
_BFLOAT16S = ("nv_bfloat16", "__nv_bfloat16")
_TO_FLOAT = {
    **dict.fromkeys(_HALVES, "__half2float"),
    **dict.fromkeys(_BFLOAT16S, "__bfloat162float"),
}
_HALF, _BFLOAT16 = "|".join(_HALVES), "|".join(_BFLOAT16S)
_WITH_BOTH_TYPES = (
    rf"\b\w+\s*<\s*(?:(?:{_HALF})\s*,\s*(?:{_BFLOAT16})|(?:{_BFLOAT16})\s*,\s*(?:{_HALF}))\s*>"
)
_MESSAGE = "HIP cannot cast between half and bfloat16, so this does not compile."


@kernel_rule(trigger="nv_bfloat16")
def half_cast(source: CudaSource) -> Iterator[Finding]:
    if not source.cpp.mentions(*_HALVES) or source.defines("half"):
        return
    for value, to in casts(source, *_TO_FLOAT):
        widening = _TO_FLOAT.get(type_of(source, value) or "")
        if widening and widening != _TO_FLOAT[to]:
            edits = [source.insert(value.start, f"{widening}("), source.insert(value.end, ")")]
            yield source.mechanical(value, _MESSAGE, Fix(edits))
    for use in source.first_in_each_function(_uses_of_casting_templates(source)):
        advice = f"Make {use.text} convert through float for these two types."
        yield source.manual(use, f"{_MESSAGE} {advice}")


def _uses_of_casting_templates(source: CudaSource) -> Iterator[Token]:
    for use in source.search(_WITH_BOTH_TYPES):
        name = source.cpp.after(use.start)
        for template in source.functions_named(name.text):
            words = set(re.findall(r"\w+", template.body.text))
            called = (function for word in words for function in source.functions_named(word))
            if any(source.fact(_casts_its_parameters, each) for each in (template, *called)):
                yield name


def _casts_its_parameters(source: CudaSource, function: Function) -> bool:
    """False if a specialization or `if constexpr` may have other code for this pair of types."""
    if "constexpr" in function.body.text or len(source.functions_named(function.name.text)) > 1:
        return False
    parameters = function.template_parameters
    return any(
        function.contains(value.start) and type_of(source, value) in parameters - {to}
        for value, to in casts(source, *parameters)
    )
