"""Prepares a PyTorch extension as PyTorch does on ROCm: with its hipify, headers and flags."""

import json
import re
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rocm_migrate.engine.paths import last_part
from rocm_migrate.hipify.analysis.units import Unit
from rocm_migrate.hipify.engines import torch_hipify
from rocm_migrate.system.process import Runner

NO_TORCH = "PyTorch's hipify and headers are needed. Install PyTorch beside rocm-migrate."
TRANSLATED_HEADERS = (
    "The installed PyTorch is not a ROCm build, so its CUDA headers were translated with its own "
    "hipify to compile the extension."
)
# As torch.utils.cpp_extension passes them.
HIP_FLAGS = (
    "-D__HIP_PLATFORM_AMD__=1 -DUSE_ROCM=1 -DHIPBLAS_V2 -DCUDA_HAS_FP16=1 "
    "-DHIP_ENABLE_WARP_SYNC_BUILTINS=1"
).split()
_HALF_SWITCHES = ("NO_HALF_OPERATORS__", "NO_HALF_CONVERSIONS__")
_HIPIFY = """
import json, os, shutil
torch, root, overlay, sources, folders = json.load(sys.stdin)
if overlay and not os.path.exists(overlay):
    parts = {"c10/cuda": "c10/cuda", "ATen/cuda": "aten/src/ATen/cuda",
             "ATen/native/cuda": "aten/src/ATen/native/cuda", "THC": "aten/src/THC"}
    for installed, in_source in parts.items():
        if os.path.isdir(f"{torch}/include/{installed}"):
            shutil.copytree(f"{torch}/include/{installed}", f"{overlay}/{in_source}")
    hipify(project_directory=overlay, output_directory=overlay, includes=[overlay + "/*"],
           show_progress=False, hip_clang_launch=True)
    # PyTorch's own build writes these two.
    open(overlay + "/c10/hip/impl/hip_cmake_macros.h", "w").close()
    with open(overlay + "/aten/src/ATen/hip/HIPConfig.h", "w") as config:
        config.write("#define AT_ROCM_ENABLED() 1\\n")
        for name in ("CUDNN", "CUSPARSELT", "HIPSPARSELT", "MAGMA"):
            config.write(f"#define AT_{name}_ENABLED() 0\\n")
results = hipify(
    project_directory=root, output_directory=root, includes=[root + "/*"], extra_files=sources,
    header_include_dirs=folders, is_pytorch_extension=True, hipify_extra_files_only=True,
    show_progress=False,
)
json.dump({path: result.hipified_path for path, result in results.items()}, sys.__stdout__)
"""


class Torch(NamedTuple):
    folder: Path

    @classmethod
    def find(cls) -> "Torch | None":
        folder = torch_hipify.find("torch")
        return cls(folder.parents[1]) if folder else None

    @property
    def is_for_rocm(self) -> bool:
        return (self.folder / "include/c10/hip").is_dir()

    def flags(self, vendor: str, build_text: str) -> list[str]:
        folders = [self.folder / "include", self.folder / "include/torch/csrc/api/include"]
        folders.append(Path(sysconfig.get_path("include")))
        halves = [f"-D__{vendor}_{name}" for name in _HALF_SWITCHES if name not in build_text]
        includes = [word for folder in folders for word in ("-isystem", str(folder))]
        if vendor == "CUDA":  # PyTorch's headers need libraries that a bare nvcc lacks
            wheels = sorted(self.folder.parent.glob("nvidia/*/include"))
            includes += (f"-Xcompiler=-idirafter,{folder}" for folder in wheels)
        return [*includes, *halves, "-DTORCH_EXTENSION_NAME=verified", "-std=c++20"]


class Hipified(NamedTuple):
    root: Path
    translations: dict[str, str]
    flags: list[str]
    failure: str | None = None


def hipify(
    torch: Torch, root: Path, units: Sequence[Unit], runner: Runner, limit: float
) -> Hipified:
    """Translates in `root`, which must be a copy of its own."""
    overlay = None if torch.is_for_rocm else root.with_name("torch-headers")
    sources = [str(root / unit.hip) for unit in units]
    folders = sorted({folder for unit in units for folder in _include_dirs(unit)})
    request = json.dumps([torch.folder, root, overlay, sources, folders], default=str)
    command = torch_hipify.command(torch.folder / "utils/hipify", _HIPIFY)
    outcome = runner.run(command, limit, stdin=request.encode())
    if not outcome.succeeded:
        return Hipified(root, {}, [], f"PyTorch's hipify {outcome.complaint}")
    translations = {
        Path(path).relative_to(root).as_posix(): Path(root, made).relative_to(root).as_posix()
        for path, made in json.loads(outcome.stdout).items()
        if made and Path(path).is_relative_to(root)
    }
    borrowed = [overlay, overlay / "aten/src"] if overlay else []
    return Hipified(root, translations, [*HIP_FLAGS, *(f"-isystem{f}" for f in borrowed)])


def _include_dirs(unit: Unit) -> list[str]:
    """PyTorch does not translate the headers in a folder that only a `-I` flag names."""
    flags = " ".join(re.findall(r"""["']-I[^\n\]]*""", unit.build_text))
    listed = " ".join(re.findall(r"include_dirs[^\]]*", unit.build_text))

    def names(text: str, folder: str) -> bool:
        return bool(folder and re.search(rf"(?:\W|-I){re.escape(last_part(folder))}\b", text))

    return [folder for folder in unit.folders if names(listed, folder) or not names(flags, folder)]
