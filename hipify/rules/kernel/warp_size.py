"""`warpSize` is 64 on some AMD GPUs, while the code around it assumes 32.

```diff
kernel.cu:
+ #define LANES_PER_WARP 32  // warpSize is 64 on some AMD GPUs
  __global__ void first_lanes(int *out) {
-   if (threadIdx.x % warpSize == 0) out[threadIdx.x >> 5] = 1;
+   if (threadIdx.x % LANES_PER_WARP == 0) out[threadIdx.x >> 5] = 1;
  }
```

The port has warps of 32 lanes on every GPU, and each half of a 64-lane wave acts as one warp. The
fix uses the constant 32, which is also the value on NVIDIA's GPUs. It replaces `warpSize` in device
code, the device's property and attribute on the host, and PyTorch's `C10_WARP_SIZE` and
`warp_size()`. It does not change a value that is only printed, or code that is already written for
the hardware's width.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, Project
from rocm_migrate.hipify.analysis import device_queries, warps
from rocm_migrate.hipify.analysis.neighbours import build_folder, files_of_build
from rocm_migrate.hipify.api import CudaSource, Layout, Token, kernel_rule
from rocm_migrate.hipify.output.run_time_code import RunTimeCode
from rocm_migrate.hipify.output.selector import WarpLanes, for_hip
from rocm_migrate.languages.cpp.files import SOURCES

_ATTRIBUTES = ("cudaDevAttrWarpSize", "CU_DEVICE_ATTRIBUTE_WARP_SIZE")
_MESSAGE = "The warp size is 64 on some AMD GPUs, and the port uses warps of 32 lanes on all GPUs."


@kernel_rule(trigger=("arpSize", "WARP_SIZE", "warp_size", *warps.TORCH_WHOLE_WAVE))
def warp_size(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda:
        return
    sizes = [*warps.builtin_warp_sizes(source), *_on_host(source), *_from_torch(source)]
    queries = list(device_queries.attribute_queries(source, *_ATTRIBUTES))
    whole_wave = source.calls(*warps.TORCH_WHOLE_WAVE) if source.is_read_by_torch else ()
    calls = [call.name for call in whole_wave if not source.defines(call.name.text)]
    calls += source.search(r"\bcuda_utils\s*::\s*WarpReduce\w*") if source.is_read_by_torch else ()
    answered = {call.arguments[1] for call in queries}
    others = [name for name in source.find(*_ATTRIBUTES) if name not in answered]
    others = [name for name in others if not source.cpp.directive_at(name.start)]
    if not (sizes or queries or calls or others) or warps.follows_hardware(source):
        return
    if not source.has_device_code and source.project.fact(
        _has_kernels_for_waves, build_folder(source)
    ):
        return
    for name in others:
        if not source.branches.is_written_for_hip(name.start):
            yield source.manual(name, f"{_MESSAGE} Under HIP, use 32 in place of this attribute.")
    for size in sizes:
        yield source.mechanical(size, _MESSAGE, _constant(source, size))
    for call in queries:
        yield source.mechanical(
            call.name, _MESSAGE, for_hip(source, *device_queries.answered(call, 32))
        )
    for name in calls:
        yield source.manual(
            name,
            f"PyTorch's {name.text} spans 64 lanes on some AMD GPUs, while other code here works "
            "in warps of 32. Use CUDA's own vote or shuffles, which the port keeps to 32 lanes.",
        )


def _constant(source: CudaSource, size: Token) -> Fix:
    """A generated file or a string gets the number itself, which needs no definition."""
    is_taken = source.project.fact(_has_other_meaning, WarpLanes.name)
    if source.layout is Layout.HIP or isinstance(source, RunTimeCode) or is_taken:
        return Fix([source.edit(size, "32")])
    return Fix([source.edit(size, WarpLanes.name)], [WarpLanes(source.path, size.start)])


def _has_other_meaning(project: Project, name: str) -> bool:
    """Whether the project declares this name, other than as a macro for 32."""
    paths = (
        path for path in project.glob(*SOURCES) if name.encode() in (project.read(path) or b"")
    )
    files = filter(None, (project.source(path, CudaSource) for path in paths))
    return any(file.search(rf"(?<=define ){name}\b(?! 32\b)|\b{name}\s*=(?!=)") for file in files)


def _has_kernels_for_waves(project: Project, folder: str) -> bool:
    """If there are any, the host has to launch them with the hardware's width too."""
    return any(map(warps.follows_hardware, files_of_build(project, folder, b"__global__")))


def _on_host(source: CudaSource) -> Iterator[Token]:
    has_own_field = warps.declares_warp_size_field(source)
    for read in device_queries.property_reads(source, "warpSize"):
        # A field of the project's own gets its value from one of the other reads.
        if not has_own_field or device_queries.is_of_properties(source, read):
            yield read


def _from_torch(source: CudaSource) -> list[Token]:
    found = source.search(r"\bC10_WARP_SIZE\b|\bat\s*::\s*cuda\s*::\s*warp_size\s*\(\s*\)")
    if not found or source.has_macro("C10_WARP_SIZE"):
        return []
    lines = ((use, source.cpp.directive_at(use.start)) for use in found)
    uses = (use for use, line in lines if not line or line.keyword == "define")
    return [use for use in uses if not source.branches.is_only_for_hip(use.start)]
