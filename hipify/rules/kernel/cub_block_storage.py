"""Two block-wide CUB operations that share their storage race on AMD GPUs.

```diff
sums.cu:
  using BlockReduce = cub::BlockReduce<float, 64>;
  __global__ void sums(float *a, float *b) {
    __shared__ BlockReduce::TempStorage storage;
    *a = BlockReduce(storage).Sum(a[threadIdx.x]);
!   *b = BlockReduce(storage).Sum(b[threadIdx.x]);
  }
```

CUB also requires `__syncthreads()` between them, but its own barriers often hide a missing one. A
block sort whose storage is in a union with the kernel's own data is reported as well.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule

_OPERATION = r"(?<=\()\s*\w+(?:\.\w+)?(?=\s*\)\s*\.\s*[A-Z]\w*\s*\()"
_SEPARATES = r"(?i)sync|barrier|\b(?:else|return|break|continue)\b|#"
_UNION = r"\bunion\b[\w\s]*\{[^{}]*\}"


@kernel_rule(trigger="TempStorage")
def cub_block_storage(source: CudaSource) -> Iterator[Finding]:
    if any(name.startswith("Block") for name in source.cpp.names):
        for storage in source.first_in_each_function(_reused_storage(source)):
            yield source.manual(
                storage,
                f"{storage.text} is used again with no barrier in between, which races on AMD "
                "GPUs. Put __syncthreads() before this operation.",
            )
    for union in source.search(_UNION):
        members = union.text.split(";")[:-1]
        if re.search(r"Sort\w*\s*::\s*TempStorage", union.text) and any(
            "[" in member and "TempStorage" not in member for member in members
        ):
            yield source.manual(
                source.cpp.after(union.start),
                "A block sort shares its storage with an array here, which has corrupted shared "
                "memory with rocPRIM. Give the sort a __shared__ variable of its own.",
                blocking=False,
            )


def _reused_storage(source: CudaSource) -> Iterator[Token]:
    for function in source.functions:
        previous: Token | None = None
        for use in source.search(_OPERATION, function.body):
            declaration = source.declaration_of(source.cpp.after(use.start))
            if not declaration or "__shared__" not in declaration.qualifiers:
                continue
            if previous and previous.text == use.text and "Warp" not in declaration.type:
                barriers = source.cpp.search(_SEPARATES, previous.end, use.start)
                if not any(barriers):
                    yield use
            previous = use
