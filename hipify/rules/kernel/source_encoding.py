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
from rocm_migrate.hipify.analysis.layouts import Layout
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.languages.cpp.files import SOURCES

# What editors on Windows save, most common first: a short comment often fits several equally well.
_ENCODINGS = ["cp1252", "gb18030", "cp1251", "cp932", "cp949", "cp950"]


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
    encoding = _encoding_of(
        b"\n".join(
            source.code[slice(*source.line_span(source.line_at(run.start())))] for run in runs
        )
    )
    edits = [Edit(*run.span(), run[0].decode(encoding, "replace").encode()) for run in runs]
    reason = f"it guesses that the comments are in {encoding}"
    yield source.mechanical(runs[0].span(), message, Fix(edits, unsafe_because=reason))


def _is_utf8(data: bytes) -> bool:
    return data.decode("utf-8", "replace").encode() == data


def _encoding_of(comments: bytes) -> str:
    import charset_normalizer  # few runs need it, and it is slow to load

    matches = charset_normalizer.from_bytes(comments, cp_isolation=_ENCODINGS)
    chaos = {name: match.chaos for match in matches for name in match.could_be_from_charset}
    return min(_ENCODINGS, key=lambda name: chaos.get(name, 1))
