"""HIP's cooperative groups lack some of CUDA's operations.

    float total = cg::reduce(tile, value, cg::plus<float>());

`reduce` on a tile is supplied, with shuffles. Labelled partitions, scans, `memcpy_async`, clusters
and tiles wider than a wave need a person.
"""

from collections.abc import Iterator

from rocm_migrate.hipify.obstacles import Kind, group_names, live_obstacles
from rocm_migrate.hipify.repairs import Manual, Repair, Report, kernel_rule
from rocm_migrate.hipify.source import CudaSource

_SUPPLIED = frozenset(("reduce", "plus", "less", "greater", "bit_and", "bit_or", "bit_xor"))


@kernel_rule()
def cooperative_group(source: CudaSource) -> Iterator[Report]:
    if not source.may_use_cuda:
        return
    for _, name, advice in live_obstacles(source, Kind.GROUP):
        yield Manual(name, f"HIP's cooperative groups have no {name.text}: {advice}.")
    for name in source.live(group_names(source, _SUPPLIED))[:1]:
        yield Repair(name, "HIP's cooperative groups have no reduce().", shims=["group_reduce"])
