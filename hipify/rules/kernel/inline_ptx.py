"""Inline PTX is NVIDIA's assembly language, which hipcc cannot compile.

```diff
kernel.cu:
  __device__ void load(int to, void *from) {
!   asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" :: "r"(to), "l"(from));
  }
```

Write the same in C++, or with an AMD builtin, under `defined(__HIP_DEVICE_COMPILE__)`. The bit
instructions `bfind`, `brev`, `clz` and `popc` have a fix, and so have `%laneid` and
`%lanemask_lt`. That counts lanes in warps of 32, so it is unsafe in code that reads `warpSize`.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.obstacles import ObstacleKind
from rocm_migrate.hipify.analysis.warps import reads_warp_size
from rocm_migrate.hipify.api import (
    CudaSource,
    kernel_rule,
)

_ONE_INSTRUCTION = (
    r'(?a)(?P<indent>[ \t]*)\w+\s*\w*\s*\(\s*"\s*(?P<operation>[\w.]+)\s+%0\s*,\s*'
    r'%%?(?P<from>\w+);?\s*"\s*:\s*"=r"\s*\((?P<result>\w+)\)\s*'
    r'(?::\s*"r"\s*\((?P<value>\w+)\)\s*)?\)\s*;\s*'
)
_EXACT = {
    "bfind.u32": "31 - __clz((int){})",
    "brev.b32": "__brev({})",
    "clz.b32": "__clz((int){})",
    "popc.b32": "__popc({})",
}
_REGISTERS = {"laneid": "__lane_id() % 32", "lanemask_lt": "(1u << __lane_id() % 32) - 1"}


@kernel_rule(trigger="asm")
def inline_ptx(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    for _, statement, _ in source.obstacles(ObstacleKind.PTX):
        start, end = cpp.line_start(statement.start), cpp.line_end(statement.end)
        parts = re.compile(_ONE_INSTRUCTION).fullmatch(cpp.text, start, end)
        if parts and parts["value"] and parts["operation"] in _EXACT:
            value, reason = _EXACT[parts["operation"]].format(parts["value"]), None
        elif parts and parts["operation"].startswith("mov.") and parts["from"] in _REGISTERS:
            value = _REGISTERS[parts["from"]]
            reason = "it counts lanes in warps of 32" if reads_warp_size(source) else None
        else:
            yield source.manual(
                statement,
                "hipcc cannot compile inline PTX. Write the same in C++ or with an AMD builtin "
                "under `defined(__HIP_DEVICE_COMPILE__)`, and keep the PTX for NVIDIA.",
            )
            continue
        edits = source.under_hip((start, end), f"{parts['indent']}{parts['result']} = {value};\n")
        yield source.mechanical(
            statement, "hipcc cannot compile this PTX.", Fix(edits, unsafe_because=reason)
        )
