"""HIP's vector types have one member, a union, so a structured binding of one does not compile.

```diff
kernel.cu:
  __device__ float area(float2 size, float2 *others) {
-   const auto [width, height] = size;
+   const auto width = size.x, height = size.y;
!   auto [x, y] = *others;
    return width * height;
  }
```

The fix names each component, which means the same to nvcc. It is made where the value is a
variable, a member or an element. Change any other by hand.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.expression_types import can_be_repeated, type_of
from rocm_migrate.hipify.api import CudaSource, kernel_rule
from rocm_migrate.hipify.catalog.names import VECTOR_TYPES

_BINDING = r"\bauto\s*(?:const\s*)?(&*)\s*\[([\w\s,]+)\]\s*([=:])\s*([^;{}]{1,400})"


@kernel_rule(trigger=("auto [", "auto[", "& [", "&[", "const ["), narrow=r"\[\s*\w+\s*,")
def vector_binding(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    for binding in source.search(_BINDING) if source.may_use_cuda else ():
        parts = re.compile(_BINDING).match(cpp.masked, binding.start, binding.end)
        assert parts
        reference, names, sign = parts[1], re.findall(r"\w+", parts[2]), parts[3]
        value = cpp.token(*parts.span(4))
        kind = type_of(source, value) if sign == "=" else _element_type(source, value.start)
        if kind not in VECTOR_TYPES or len(names) < 2 or source.defines(kind):
            continue
        message = f"HIP's {kind} cannot be split by a structured binding, so this does not compile."
        if sign == "=" and can_be_repeated(value) and len(reference) < 2:
            pairs = zip(names, "xyzw", strict=False)
            text = ", ".join(f"{reference}{name} = {value.text}.{axis}" for name, axis in pairs)
            start = cpp.before(parts.start(1)).end
            fix = Fix([source.edit((start, value.end), f" {text}")])
            yield source.mechanical(cpp.after(binding.start), message, fix)
        else:
            advice = "Keep the vector in a variable, and use its components by name."
            yield source.manual(cpp.after(binding.start), f"{message} {advice}")


def _element_type(source: CudaSource, offset: int) -> str | None:
    """The type of the elements of the array or standard container in a range-based `for`."""
    name = source.cpp.after(offset)
    declaration = source.declaration_of(name) if source.cpp.after(name.end).text == ")" else None
    if not declaration or declaration.pointers:
        return None
    container = re.match(r"(?:\w+::)*(?:\w*vector|array|span)<\s*(\w+)\s*[,>]", declaration.type)
    return container[1] if container else declaration.type if declaration.lengths else None
