"""What each concern's commit says, for a reader who knows nothing of this tool."""

from collections.abc import Iterable
from typing import NamedTuple

from rocm_migrate.engine.findings import Concern, Finding


class Wording(NamedTuple):
    label: str
    subject: str
    why: str


WORDING = {
    Concern.HELPER: Wording(
        "helper",
        "Add rocm_compat, a helper for NVIDIA and AMD GPUs",
        "To run on AMD GPUs as well as NVIDIA's, the project needs one module that knows which it "
        "has. `rocm_compat` is plain Python that lives in the project, with only the modules that "
        "it uses. These files are generated, and are the same in every project, so they have a "
        "commit of their own: the edits to review are in the others. The tool that wrote them, "
        "rocm-migrate, is not needed to run them. It updates them unless they have been edited.",
    ),
    Concern.DEVICES: Wording(
        "devices",
        "Make the Python code independent of the GPU vendor",
        "PyTorch's builds for ROCm, AMD's counterpart of CUDA, call an AMD GPU \"cuda\" too, so "
        "most device code works there as it is. What it cannot do is run where there is no GPU, "
        "or without NVIDIA's own tools. This code now adapts to the machine; on an NVIDIA GPU "
        "it is meant to do what it did before.",
    ),
    Concern.TENSORRT: Wording(
        "TensorRT",
        "Run the TensorRT code on AMD GPUs too",
        "TensorRT and CUDA's Python bindings exist only for NVIDIA GPUs. They are now imported "
        "through `rocm_compat`, which gives the real packages on an NVIDIA machine, and elsewhere "
        "an adapter with their interface, on AMD's MIGraphX or on ONNX Runtime. An engine that "
        "TensorRT built has to be built again there.",
    ),
    Concern.KERNELS: Wording(
        "kernels",
        "Port the CUDA C++ sources to HIP",
        "AMD GPUs are programmed in HIP, which is CUDA C++ under other names, with a few real "
        "differences, such as warps of 64 threads. What HIP needs is behind a preprocessor guard "
        "or in a file of its own, so the build for NVIDIA is meant to stay as it was.",
    ),
    Concern.BUILD: Wording(
        "build",
        "Let the project build for ROCm",
        "The build depends on NVIDIA's compiler, its flags or its libraries, and ROCm has its own. "
        "This adds those of ROCm, for use only in a build for AMD GPUs; the build for NVIDIA keeps "
        "its settings.",
    ),
    Concern.DEPENDENCIES: Wording(
        "dependencies",
        "Describe the project's set-up on ROCm",
        "CUDA wheels, NVIDIA's images and its command-line tools are of no use on a machine with "
        "an AMD GPU. This adds their ROCm counterparts, and keeps the set-up for NVIDIA.",
    ),
}
HELPER_UPDATE_SUBJECT = "Update rocm_compat, the helper for NVIDIA and AMD GPUs"

_BINDINGS_RULES = ("cuda-python-import", "cudart-library", "pycuda-import")
_BINDINGS = Wording(
    "CUDA bindings",
    "Run the code that uses CUDA's Python bindings on AMD GPUs too",
    "PyCUDA, cuda-python and libcudart exist only for NVIDIA GPUs. They are now loaded through "
    "`rocm_compat`, which gives the real ones on an NVIDIA machine, and elsewhere an adapter with "
    "their interface, on HIP, AMD's counterpart of CUDA.",
)


def wording_for(concern: Concern, fixed: Iterable[Finding]) -> Wording:
    """PyCUDA shares TensorRT's concern, but a project that has only PyCUDA must not read that."""
    rules = {finding.rule for finding in fixed if finding.concern is concern}
    return _BINDINGS if rules and rules.issubset(_BINDINGS_RULES) else WORDING[concern]
