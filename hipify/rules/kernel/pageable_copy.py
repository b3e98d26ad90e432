"""An asynchronous copy to or from a local variable can still be running when HIP's call returns.

```diff
upload.cu:
  void clear(char *image, size_t pitch, cudaStream_t stream) {
    std::vector<char> zeros(64 * 64);
!   cudaMemcpy2DAsync(image, pitch, zeros.data(), 64, 64, 64, cudaMemcpyHostToDevice, stream);
  }
```

CUDA has finished with pageable memory when the call returns. HIP's 2-D copy has not. HIP documents
that its 1-D copy has, but a stale result has been seen there too. That finding does not block.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import Call, CudaSource, Token, kernel_rule

_ADDRESS = re.compile(r"(?:\([\w\s*]+\)\s*)?(&?)\s*(\w+)(\s*\.\s*data\s*\(\s*\)|\[0\])?")
_PAGEABLE_TYPE = re.compile(r"(?:std::)?(?:vector<[^,]*>|array<.*>)|[\w ]+")
_WAITS = r"(?i:(?<!a)sync|wait|finish|EndCapture)|\bcuda(?:Memcpy(?:2D)?|Free)\b"


@kernel_rule(trigger=("cudaMemcpyAsync", "cudaMemcpy2DAsync"))
def pageable_copy(source: CudaSource) -> Iterator[Finding]:
    for call in source.calls("cudaMemcpyAsync", "cudaMemcpy2DAsync"):
        is_2d = "2D" in call.name.text
        if len(call.arguments) < 4:
            continue
        if is_2d and (local := _local_buffer(source, call.arguments[2])):
            name, scope_end = local
            if not any(source.cpp.search(_WAITS, call.close, scope_end)):
                yield source.manual(
                    call.name,
                    f"{name} goes out of scope while this copy may still read it on AMD. "
                    "Synchronize the stream first.",
                )
        if (local := _local_buffer(source, call.arguments[0])) and _is_read(source, call, *local):
            yield source.manual(
                call.name,
                f"{local[0]} is read before the stream is synchronized, so it may have its old "
                "value on AMD. Synchronize the stream after this copy.",
                blocking=is_2d,
            )


def _local_buffer(source: CudaSource, address: Token) -> tuple[str, int] | None:
    """The name of the local variable whose own memory this is, and the end of its scope."""
    parts = _ADDRESS.fullmatch(address.text)
    if not parts:
        return None
    variable = source.local_declaration_of(source.cpp.after(address.start + parts.start(2)))
    if (
        variable
        and not (variable.pointers or variable.is_parameter or "static" in variable.qualifiers)
        and source.cpp.before(variable.name.start).text != "&"
        and _PAGEABLE_TYPE.fullmatch(variable.type)
        and (variable.lengths or "<" in variable.type or (parts[1] and not parts[3]))
    ):
        return parts[2], variable.scope_end
    return None


def _is_read(source: CudaSource, copy: Call, name: str, scope_end: int) -> bool:
    first = next(source.cpp.search(rf"{_WAITS}|\b{name}\b", copy.close, scope_end), None)
    return bool(first and first.text == name)
