"""Code computes a pitch of its own that matches what `cudaMallocPitch` returns on NVIDIA only.

```diff
image.cu:
  void allocate(float **image, size_t *pitch, int width, int height, int *stride) {
!   cudaMallocPitch((void **)image, pitch, width * sizeof(float), height);
    *stride = iAlignUp(width, 128);
  }
```

NVIDIA rounds a row up to 512 bytes, and AMD to 256. Code that uses one pitch for both kinds of
buffer then reads the wrong rows, or outside the allocation. The finding is given where the same
build rounds a number up to 128 or 512. If the two are never mixed, add an ignore comment.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Project
from rocm_migrate.hipify.analysis.neighbours import build_folder, files_of_build
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_CALLS = ("cudaMallocPitch", "cuMemAllocPitch")
_ROUNDS_UP = r"(?i)(?:align|round)_?(?:up|to)?\s*\([^;(){}]{1,80},\s*(?:128|512)\s*\)"


@kernel_rule(trigger=_CALLS)
def assumed_pitch(source: CudaSource) -> Iterator[Finding]:
    name = next(iter(source.find(*_CALLS)), None)
    if name and (other := source.project.fact(_rounds_up, build_folder(source))):
        yield source.manual(
            name,
            f"{name.text} rounds a row up to 256 bytes on AMD, and to 512 on NVIDIA. {other} "
            "rounds a size itself: if that is used as this buffer's pitch, kernels read the wrong "
            "rows. Use the returned pitch, or ask for a width that is a multiple of 512 bytes.",
        )


def _rounds_up(project: Project, folder: str) -> str | None:
    """The first location in a build that rounds up to 512 bytes, or to 128 floats."""
    for file in files_of_build(project, folder, b""):
        for call in file.cpp.search(_ROUNDS_UP):
            return f"{file.path}:{file.line_at(call.start)}"
    return None
