"""On gfx90a, an integer `atomicMin` or `atomicMax` on managed memory is silently lost.

```diff
kernel.cu:
  __managed__ int best;
! __global__ void nearest(int distance) { atomicMin(&best, distance); }
```

Use a compare-and-swap loop, or keep the value in device memory. The finding blocks only where the
address can be followed to managed memory.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.callers import passed_for
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule

_ATOMICS = ("atomicMin", "atomicMax", "atomicMin_system", "atomicMax_system")
_MANAGED = ("cudaMallocManaged", "cuMemAllocManaged")
_UNMANAGED = ("cudaMalloc", "cudaMallocAsync", "cudaMallocPitch", "cuMemAlloc")
_MAX_STEPS = 4


@kernel_rule(trigger=("atomicMin", "atomicMax"))
def managed_atomic(source: CudaSource) -> Iterator[Finding]:
    if not source.has_user(_sees_managed):
        return
    states = {
        call.name: _is_managed(source, call.arguments[0], _MAX_STEPS)
        for call in source.calls(*_ATOMICS)
        if call.arguments and not source.is_declaration(call.name)
    }
    surest_first = sorted(states, key=lambda name: not states[name])
    for name in source.first_in_each_function(n for n in surest_first if states[n] is not False):
        opening = (
            "This {} is on managed memory, so"
            if states[name]
            else "If this {} is on managed memory,"
        )
        yield source.manual(
            name,
            f"{opening.format(name.text)} gfx90a silently loses the update. Use a "
            "compare-and-swap loop, or device memory.",
            blocking=bool(states[name]),
        )


def _sees_managed(source: CudaSource) -> bool:
    return source.sees(*_MANAGED, "__managed__")


def _is_managed(source: CudaSource, address: Token, steps: int) -> bool | None:
    """None where the address cannot be followed to its allocation."""
    name = source.tree.root_of(address) if steps else None
    if not name:
        return None
    for allocators, answer in ((_MANAGED, True), (_UNMANAGED, False)):
        if name.text in source.fact(_allocated_by, allocators) and not _runs_on_gpu(source, name):
            return answer
    declaration, function = source.declaration_of(name), source.function_at(name.start)
    if not declaration:
        return None
    if (
        declaration.qualifiers & {"__managed__", "__shared__", "__device__"}
        and not declaration.pointers
    ):
        return "__managed__" in declaration.qualifiers
    if declaration.is_parameter and function:
        passed = passed_for(source, function, declaration.name)
        answers = {_is_managed(file, argument, steps - 1) for file, argument in passed}
        return True if True in answers else False if answers == {False} else None
    is_local = function and function.contains(declaration.name.start) and not declaration.is_member
    return (
        _is_managed(source, declaration.value, steps - 1)
        if is_local and declaration.value
        else None
    )


def _runs_on_gpu(source: CudaSource, name: Token) -> bool:
    """In device code a name is a different variable from the host's, unless it is a member."""
    function = source.function_at(name.start)
    return bool(function and function.is_device_code and not source.cpp.is_member(name))


def _allocated_by(source: CudaSource, allocators: tuple[str, ...]) -> set[str]:
    firsts = (call.arguments[0] for call in source.calls(*allocators) if call.arguments)
    return {name.text for name in map(source.tree.root_of, firsts) if name}
