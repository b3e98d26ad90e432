"""A stream callback that calls the runtime can hang on ROCm.

```diff
queue.cu:
! void release(void *buffer) { cudaFree(buffer); }
  void enqueue(cudaStream_t stream, void *buffer) { cudaLaunchHostFunc(stream, release, buffer); }
```

CUDA forbids such calls too, but they usually work there. A smart pointer can hide one, if the
callback drops its last reference. Move the work to one of the program's own threads.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_REGISTRATIONS = ("cudaLaunchHostFunc", "cudaStreamAddCallback", "cuLaunchHostFunc")
_RUNTIME_CALL = r"\bcu(?:da)?(?!GetError)[A-Z]\w+(?=\s*\()"


@kernel_rule(trigger=_REGISTRATIONS)
def host_callback(source: CudaSource) -> Iterator[Finding]:
    reported = set()
    for registration in source.calls(*_REGISTRATIONS):
        if len(registration.arguments) < 3:
            continue
        callback = registration.arguments[1]
        named = source.functions_named(source.cpp.before(callback.end).text)
        bodies = [function.body for function in named] or [callback]
        calls = [call for body in bodies for call in source.search(_RUNTIME_CALL, body)]
        calls = [call for call in calls if not source.defines(call.text)]
        if calls and calls[0] not in reported:
            reported.add(calls[0])
            yield source.manual(
                calls[0],
                f"{calls[0].text} is called from a stream callback, which can hang on ROCm. Move "
                "the work to one of the program's own threads.",
            )
        elif not calls and source.sees("shared_ptr") and source.sees("cudaFree"):
            yield source.manual(
                registration.name,
                "If this callback drops the last reference to GPU memory, the cudaFree that "
                "follows can hang on ROCm. Release such objects on one of your own threads.",
                blocking=False,
            )
