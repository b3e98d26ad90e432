"""ROCm does not come with libcu++, NVIDIA's C++ library for device code.

```diff
kernel.cu:
  #include <cuda/atomic>
  __global__ void count(int *total) {
!   cuda::atomic_ref<int, cuda::thread_scope_device>(*total).fetch_add(1);
  }
```

`cuda::std` becomes the standard library, whose constexpr functions clang lets device code call.
Shims supply the atomics, barriers and pipelines, and `memcpy_async` as a plain copy. Where some
threads produce and others consume, the two kinds must not share a wave, so the finding is manual.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.obstacles import libcudacxx_names
from rocm_migrate.hipify.api import SHIMS, CudaSource, Token, kernel_rule
from rocm_migrate.hipify.shims import SUPPLIER

_ARRIVES_ONLY = r"(?:[;{})]|\belse)\s*[\w\[\]%&+ -]+(?:\.|->)\s*arrive\s*\("


@kernel_rule(trigger=("cuda::", "cuda/"))
def libcudacxx(source: CudaSource) -> Iterator[Finding]:
    names = source.live(libcudacxx_names(source))
    firsts = {SUPPLIER[name.text]: name for name in reversed(names) if name.text in SUPPLIER}
    for name in source.search(r"\bcuda::std::atomic")[:1] if names else ():
        firsts.setdefault(SHIMS["cuda_atomic"], name)
    if names and any(include.header.text == "cuda/std/atomic" for include in source.cpp.includes):
        firsts.setdefault(SHIMS["cuda_atomic"], names[0])  # it may be named through an alias
    for shim, name in firsts.items():
        yield source.mechanical(name, f"ROCm has no {name.text}.", Fix(needs=[shim]))
    if SHIMS["cuda_barrier"] in firsts:
        for use in _roles(source, names):
            yield source.manual(
                use,
                "Producer and consumer threads wait for each other here, which hangs if both "
                "kinds are in one wave. Give each role a multiple of 64 adjacent threads.",
            )


def _roles(source: CudaSource, names: list[Token]) -> Iterator[Token]:
    for name in names:
        call = source.cpp.call(name) if name.text == "cuda::make_pipeline" else None
        yield from [name] if call and len(call.arguments) == 3 else []
    yield from (source.cpp.before(use.end - 1) for use in source.search(_ARRIVES_ONLY)[:1])
