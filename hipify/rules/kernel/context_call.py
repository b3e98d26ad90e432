"""Several of HIP's context functions compile, do nothing, and return "not supported".

```diff
driver.cu:
! void wait() { cuCtxSynchronize(); }
```

A program that ignores the status of `cuCtxSynchronize` goes on while its kernels still run, so the
fix calls `hipDeviceSynchronize` in its place. The others are reported where their status is used.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, Readers, Shim, kernel_rule

_WAIT = "cuCtxSynchronize"
_WAITS_FOR_THE_DEVICE = Shim(
    "context_wait",
    "// hipCtxSynchronize returns hipErrorNotSupported, and does not wait.\n"
    "#define hipCtxSynchronize hipDeviceSynchronize\n",
    Readers.ALL,
)
_QUERIES = ("cuCtxGetApiVersion", "cuCtxGetCacheConfig", "cuCtxGetFlags")
_HINTS = ("cuCtxSetCacheConfig", "cuCtxSetSharedMemConfig")


@kernel_rule(trigger=(_WAIT, *_QUERIES, *_HINTS))
def context_call(source: CudaSource) -> Iterator[Finding]:
    for call in source.calls(_WAIT, *_QUERIES, *_HINTS):
        name = call.name
        if source.defines_for_hip(name.text):
            continue
        ignores_status = source.cpp.discards_value(name.start)
        if name.text == _WAIT:
            message = f'Under HIP, {_WAIT} returns "not supported" and does not wait for the GPU.'
            yield source.mechanical(name, message, Fix(needs=[_WAITS_FOR_THE_DEVICE]))
        elif name.text in _QUERIES or not ignores_status:
            yield source.manual(
                name,
                f'Under HIP, {name.text} does nothing and returns "not supported". Leave the call '
                "out under `#if defined(USE_HIP)`.",
            )
