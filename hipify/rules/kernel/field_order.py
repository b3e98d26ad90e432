"""Some of HIP's structs have CUDA's fields in another order, so a list of values fills other ones.

```diff
graph.cu:
  void describe(void *buffer, size_t count) {
!   cudaMemsetParams by_position = {buffer, 0, 0, 4, count, 1};
    cudaMemsetParams by_name = {.dst = buffer, .elementSize = 4, .width = count, .height = 1};
    cudaKernelNodeParams cleared = {0};
  }
```

Such a list does not compile, or silently gives the wrong values. Assign the fields by name.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.expression_types import type_of
from rocm_migrate.hipify.api import CudaSource, kernel_rule

# How many fields at the start have the same order in both, from the headers of HIP 6.4 and 7.2.
_FIELDS_IN_ORDER = {
    "cudaKernelNodeParams": 0,
    "CUDA_KERNEL_NODE_PARAMS": 0,
    "cudaGraphInstantiateParams": 0,
    "CUDA_GRAPH_INSTANTIATE_PARAMS": 0,
    "cudaFuncAttributes": 0,
    "cudaMemsetParams": 1,
    "CUDA_MEMSET_NODE_PARAMS": 1,
    "cudaAccessPolicyWindow": 1,
    "CUaccessPolicyWindow": 1,
    "cudaGraphEdgeData": 1,
    "CUgraphEdgeData": 1,
    "CUDA_MEMCPY3D": 8,
}
_OPENS_A_LIST = re.compile(r"\s*(?:const\b\s*)?\w*\s*=?\s*\{")
_BEFORE_A_BODY = ("->", ":", "public", "protected", "private")
_HARMLESS = re.compile(r"0[0.uUlLfF]*|NULL|nullptr|\{\s*\}|\.[A-Za-z].*|", re.DOTALL)


@kernel_rule(trigger=tuple(_FIELDS_IN_ORDER))
def field_order(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    for kind in source.find(*_FIELDS_IN_ORDER):
        opening = _OPENS_A_LIST.match(cpp.masked, kind.end)
        if (
            not opening
            or source.defines(kind.text)
            or cpp.before(kind.start).text in _BEFORE_A_BODY
        ):
            continue
        values, _ = cpp.listed(cpp.after(opening.end() - 1)) or ([], 0)
        moved = values[_FIELDS_IN_ORDER[kind.text] :]
        is_copy = len(values) == 1 and type_of(source, values[0]) == kind.text
        if not is_copy and not all(_HARMLESS.fullmatch(value.text) for value in moved):
            yield source.manual(
                kind,
                f"The fields of {kind.text} have another order in HIP, so this list does not "
                "compile or fills the wrong ones. Assign the fields by name.",
            )
