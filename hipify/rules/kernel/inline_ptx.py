"""Inline PTX is NVIDIA's assembly language, which hipcc cannot compile.

    asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" :: "r"(to), "l"(from));

Write the same in C++, or with an AMD builtin, under `defined(__HIP_DEVICE_COMPILE__)`. Reads of
`%laneid` and `%lanemask_lt` have a fix. It is unsafe, because it counts lanes in warps of 32.
"""

import re
from collections.abc import Iterator

from rocm_migrate.hipify.obstacles import Kind, live_obstacles
from rocm_migrate.hipify.repairs import Manual, Repair, Report, kernel_rule
from rocm_migrate.hipify.source import CudaSource

_READS_REGISTER = re.compile(
    r'([ \t]*)\w+\s*\w*\s*\(\s*"\s*mov\.[ubs]32\s+%0\s*,\s*%%?(\w+);?\s*"\s*:\s*"=r"\s*\((\w+)\)\s*\)'
    r"\s*;\s*",
    re.ASCII,
)
_REGISTERS = {"laneid": "__lane_id() % 32", "lanemask_lt": "(1u << __lane_id() % 32) - 1"}


@kernel_rule("asm")
def inline_ptx(source: CudaSource) -> Iterator[Report]:
    cpp = source.cpp
    for _, statement, _ in live_obstacles(source, Kind.PTX):
        start, end = cpp.line_start(statement.start), cpp.line_end(statement.end)
        read = _READS_REGISTER.fullmatch(cpp.text, start, end)
        if read and read[2] in _REGISTERS:
            line = f"{read[1]}{read[3]} = {_REGISTERS[read[2]]};\n"
            yield Repair(
                statement,
                f"hipcc cannot compile this read of PTX's %{read[2]}.",
                source.under_hip(start, end, line),
                unsafe_because="it counts lanes in warps of 32, also on a 64-lane wave",
            )
        else:
            yield Manual(
                statement,
                "hipcc cannot compile inline PTX. Write the same in C++ or with an AMD builtin "
                "under `defined(__HIP_DEVICE_COMPILE__)`, and keep the PTX for NVIDIA.",
            )
