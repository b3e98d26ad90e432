"""Finds the manual work that is left in a Dockerfile instruction after its installs are ported."""

import re
from collections.abc import Iterator

from rocm_migrate.api import TextFile
from rocm_migrate.codemods.environments.installs import CUDA_BUILD_OPTION
from rocm_migrate.facts.containers import RocmImage

TOOLKIT_FOLDER = r"/usr/local/cuda[\d.-]*(?:(/lib)64)?"
_NVIDIA_PATTERNS = {
    r"(?<![\w-])(?:nvcc|nvidia-smi)(?![\w-])": "A ROCm image has `hipcc` and `amd-smi` instead.",
    TOOLKIT_FOLDER: "A ROCm image has no CUDA toolkit. ROCm is in `/opt/rocm`.",
    r"(?<![\w.-])[\w.-]*(?:\.nvidia\.com|[+/]cu\d{2,3}(?!\d))|(?:nvcr\.io/|--from=)nvidia/\S+": (
        "This fetches software that is built for NVIDIA GPUs. Remove it, or use its ROCm build."
    ),
    r"sources\.list\.d/(?:cuda|nvidia)[\w.-]*": "A ROCm image has no such file.",
    CUDA_BUILD_OPTION: "Use this build's option for HIP or ROCm instead.",
}


def leftovers(
    instruction: str, dockerfile: TextFile, image: RocmImage | None
) -> Iterator[tuple[str, str]]:
    """The words that need manual work, each with advice. `image` is the new base image."""
    patterns = dict(_NVIDIA_PATTERNS)
    if image:
        patterns[r"\b(?:yum|dnf|microdnf|zypper)\b"] = "This image is Ubuntu: use `apt-get`."
    if image and image.torch and not dockerfile.has("(?i)miniconda|miniforge|anaconda3"):
        patterns[r"(?<![\w-])conda\b"] = "This image may have no conda. Use pip, or install conda."
    is_fetched = re.search(r"\b(?:clone|wget|curl|apt|apt-get)\b", instruction)
    if image and not is_fetched and dockerfile.project.glob("*.cu"):
        patterns[r"(?<![\w./-])c?make(?= +-|\s*(?:$|&&|;|\.))"] = (
            "If this builds the project's CUDA sources, pass `-DUSE_HIP=ON` to CMake, or "
            "`USE_HIP=1` to Make."
        )
    for pattern, advice in patterns.items():
        if found := re.search(pattern, instruction):
            yield found[0], advice
