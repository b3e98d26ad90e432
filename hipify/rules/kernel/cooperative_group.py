"""HIP's cooperative groups lack some of CUDA's operations.

```diff
kernel.cu:
  #include <cooperative_groups/reduce.h>
  namespace cg = cooperative_groups;
  __device__ float total(cg::thread_block_tile<32> tile, float value) {
!   return cg::reduce(tile, value, cg::plus<float>());
  }
```

Shims supply `reduce`, the scans, `labeled_partition`, `invoke_one`, tiles of tiles, shuffles of
structs, and `memcpy_async` as a plain copy. They also keep `coalesced_threads` within a warp of 32
lanes. A tile of more than 32 threads has `sync` and `reduce`, if its block has a
`block_tile_memory`. Clusters must be ported by hand.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.device_queries import expression_start
from rocm_migrate.hipify.analysis.obstacles import ObstacleKind, group_names
from rocm_migrate.hipify.analysis.project_file import mentions
from rocm_migrate.hipify.analysis.tiles import nested_partitions, shuffles_of_objects
from rocm_migrate.hipify.api import SHIMS, CudaSource, kernel_rule
from rocm_migrate.hipify.catalog.shim import SELECTOR
from rocm_migrate.hipify.output.selector import for_hip

_SUPPLIED = {
    "group_reduce": frozenset(
        "reduce plus less greater bit_and bit_or bit_xor inclusive_scan exclusive_scan "
        "labeled_partition invoke_one invoke_one_broadcast coalesced_threads".split()
    ),
    "wide_tiles": frozenset(["block_tile_memory"]),
    "group_copy": frozenset(("memcpy_async", "wait", "wait_prior")),
}


@kernel_rule()
def cooperative_group(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda or not source.sees("cooperative_groups"):
        return
    for _, name, advice in source.obstacles(ObstacleKind.GROUP):
        yield source.manual(name, f"HIP's cooperative groups have no {name.text}: {advice}.")
    for shim, names in _SUPPLIED.items():
        for name in source.live(group_names(source, names))[:1]:
            message = f"HIP's cooperative groups have no {name.text}."
            if name.text == "coalesced_threads":
                message = "HIP's coalesced_threads spans 64 lanes on some AMD GPUs."
            yield source.mechanical(name, message, Fix(needs=[SHIMS[shim]]))
    for name in source.live(nested_partitions(source))[:1]:
        message = "Before HIP 7, a tile cannot be split into smaller tiles."
        yield source.mechanical(name, message, Fix(needs=[SHIMS["nested_tiles"]]))
    cpp = source.cpp
    for name in source.live(shuffles_of_objects(source)):
        dot = cpp.before(name.start)
        group = cpp.token(expression_start(cpp, name), dot.start)
        message = f"HIP's cooperative groups have {name.text}() only for numbers."
        if dot.text != ".":
            yield source.manual(name, f"{message} Shuffle each 32-bit word by itself.")
        elif SELECTOR not in group.text:
            fix = for_hip(source, group, f"cuda_to_hip::by_words({group.text})")
            yield source.mechanical(name, message, fix)
    if not _has_own_method(source):
        for call in filter(None, map(cpp.call, source.live(cpp.find(["num_threads"])))):
            name = call.name
            if cpp.before(name.start).text == "." and not call.arguments:
                message = "HIP's groups have size(), CUDA's other name for num_threads()."
                yield source.mechanical(name, message, Fix([source.edit(name, "size")]))


def _has_own_method(source: CudaSource) -> bool:
    files = source.included_where(mentions, "num_threads")
    return any(file.functions_named("num_threads") for file in files)
