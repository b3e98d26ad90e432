"""hipcc does not read UTF-16, and PyTorch's hipify reads nothing but UTF-8.

```diff
$ rocm-migrate apply --layout auto
setup.py:
  from torch.utils.cpp_extension import CUDAExtension
  CUDAExtension("ops", ["ops.cu"])
ops.cu (latin-1):
! // durée en µs
```

For a PyTorch extension, the fix converts the file's comments to UTF-8. It is unsafe, because their
encoding is a guess.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Edit, Finding, Fix, file_rule
from rocm_migrate.hipify.analysis.includes import SOURCES
from rocm_migrate.hipify.analysis.layouts import Layout
from rocm_migrate.hipify.analysis.source import CudaSource


@file_rule(SOURCES, model=CudaSource)
def source_encoding(source: CudaSource) -> Iterator[Finding]:
    if source.data.isascii():
        return
    if source.encoding != "utf-8":
        if source.may_use_cuda and source.layout is not Layout.HIP:
            yield source.manual((0, 0), "hipcc does not read UTF-16. Save this file as UTF-8.")
        return
    runs = [
        run for run in re.finditer(rb"[\x80-\xff][^\r\n]*", source.data) if not _is_utf8(run[0])
    ]
    if not runs or source.layout is not Layout.TORCH_EXTENSION:
        return
    message = "PyTorch's hipify stops at this byte, which is not UTF-8."
    masked = source.cpp.masked
    if any(masked[run.start() : run.end()].strip() for run in runs):
        yield source.manual(runs[0].span(), f"{message} Save the file as UTF-8, and check strings.")
        return
    # Accented letters stand alone among ASCII ones, while GBK takes two high bytes a character.
    is_gbk = not any(re.search(rb"(?<![\x80-\xff])[\x80-\xff](?![\x80-\xff])", r[0]) for r in runs)
    encoding = "gb18030" if is_gbk else "cp1252"
    edits = [Edit(*run.span(), run[0].decode(encoding, "replace").encode()) for run in runs]
    reason = f"it guesses that the comments are in {encoding}"
    yield source.mechanical(runs[0].span(), message, Fix(edits, unsafe_because=reason))


def _is_utf8(data: bytes) -> bool:
    return data.decode("utf-8", "replace").encode() == data
