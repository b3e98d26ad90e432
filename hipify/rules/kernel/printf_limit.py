"""HIP has a name for the size of the `printf` buffer, but refuses to set or read that limit.

```diff
main.cu:
! cudaError_t enlarge() { return cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 24); }
```

AMD GPUs pass each message to the host at once, so the limit is not needed. A call that sets it is
reported only if its status is used.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_LIMITS = ("cudaLimitPrintfFifoSize", "CU_LIMIT_PRINTF_FIFO_SIZE")
_SETTERS = ("cudaDeviceSetLimit", "cudaThreadSetLimit", "cuCtxSetLimit")
_GETTERS = ("cudaDeviceGetLimit", "cudaThreadGetLimit", "cuCtxGetLimit")


@kernel_rule(trigger=_LIMITS)
def printf_limit(source: CudaSource) -> Iterator[Finding]:
    for call in source.calls(*_SETTERS, *_GETTERS):
        if not any(argument.text in _LIMITS for argument in call.arguments):
            continue
        if call.name.text in _GETTERS or not source.cpp.discards_value(call.name.start):
            yield source.manual(
                call.name,
                f'Under HIP, {call.name.text} returns "unsupported limit" for the size of the '
                "printf buffer. AMD GPUs do not need that limit, so leave the call out under "
                "`#if defined(USE_HIP)`.",
            )
