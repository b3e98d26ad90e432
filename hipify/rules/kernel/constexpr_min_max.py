"""PyTorch's hipify turns `std::min(` and `std::max(` into HIP's own, which are not `constexpr`.

```diff
$ rocm-migrate apply --layout auto
setup.py:
  from torch.utils.cpp_extension import CUDAExtension
  CUDAExtension("ops", ["ops.cu"])
ops.cu:
- constexpr int width = std::min(threads, 32);
+ constexpr int width = (std::min)(threads, 32);
```

hipify does not recognise the name in parentheses, and they change nothing for a compiler.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger=("constexpr", "static_assert"))
def constexpr_min_max(source: CudaSource) -> Iterator[Finding]:
    if not source.path.endswith((".cu", ".cuh")) or not source.is_read_by_torch:
        return
    for statement in source.search(r"\b(?:constexpr|static_assert)\b[^;{}]*"):
        if re.match(r"constexpr\s*\(", statement.text):  # if constexpr: only its condition counts
            call = source.cpp.call(source.cpp.after(statement.start))
            statement = call.inside if call else statement
        for name in source.search(r"\bstd::m(?:in|ax)(?=\()", statement):
            yield source.mechanical(
                name,
                f"PyTorch's hipify replaces {name.text} with a function that is not constexpr.",
                Fix([source.insert(name.start, "("), source.insert(name.end, ")")]),
            )
