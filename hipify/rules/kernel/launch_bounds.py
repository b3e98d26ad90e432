"""HIP reads the second launch bound as waves per execution unit, not blocks per multiprocessor.

```diff
kernel.cu:
- __global__ void __launch_bounds__(512, 2) kernel() {}
+ __global__ void __launch_bounds__(512, HIP_OR_CUDA(4, 2)) kernel() {}
```

Results stay right, but the kernel may be slower. The fix asks for as many resident threads as CUDA
does. It assumes a compute unit with four execution units and waves of 64 lanes.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule
from rocm_migrate.hipify.catalog.shim import SELECTOR
from rocm_migrate.hipify.output.selector import for_hip


@kernel_rule(trigger="__launch_bounds__")
def launch_bounds(source: CudaSource) -> Iterator[Finding]:
    for call in source.calls("__launch_bounds__"):
        if len(call.arguments) != 2 or source.has_macro(call.name.text):
            continue
        threads, blocks = (" ".join(argument.text.split()) for argument in call.arguments)
        # A comma between template arguments would split the selector's arguments.
        if blocks in ("0", "1") or SELECTOR in blocks or "," in threads + blocks:
            continue
        if source.branches.is_written_for_hip(call.close):
            continue
        if threads.isdecimal() and blocks.isdecimal():
            waves = str(-(-int(threads) * int(blocks) // 256))
        else:  # a macro may expand to a sum
            waves = f"(({threads}) * ({blocks}) + 255) / 256"
        if waves != blocks:
            yield source.mechanical(
                call.name,
                "HIP reads the second bound as waves per execution unit, which may cost speed.",
                for_hip(source, call.arguments[1], waves),
            )
