"""Points each shim at NVIDIA's package on an NVIDIA machine, and at our own anywhere else."""

from __future__ import annotations

import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Callable, Iterable

from . import _parts

VERSION = "0.1.0"
_REVISION = 3  # copies share their private packages only if these fit each other
BACKENDS = ("tensorrt", "migraphx", "onnxruntime", "cpu")

_NVIDIA_DRIVER_FILES = (
    "/dev/nvidiactl",
    "/proc/driver/nvidia/gpus",
    "/etc/nv_tegra_release",  # Jetson
    "/dev/nvhost-ctrl",  # a container on Jetson
    "/usr/lib/wsl/lib/libcuda.so.1",
    os.path.join(os.environ.get("SYSTEMROOT", "/"), "System32", "nvcuda.dll"),
)


def forced_backend() -> str:
    """The back end that the user asked for, or "" to choose one."""
    name = os.environ.get("ROCM_COMPAT_TRT_BACKEND", "").strip().lower()
    if name and name not in BACKENDS:
        raise ValueError(f"ROCM_COMPAT_TRT_BACKEND is {name!r}: use one of {', '.join(BACKENDS)}")
    if not name and os.environ.get("ROCM_COMPAT_MIGRAPHX_TARGET"):
        return "migraphx"
    return name


def forced_device() -> str:
    return os.environ.get("ROCM_COMPAT_DEVICE", "").strip().lower()


def uses_nvidia() -> bool:
    if forced_backend():
        return forced_backend() == "tensorrt"
    if forced_device() in ("cpu", "mps", "rocm"):  # NVIDIA's code cannot read those tensors
        return False
    # Files are tested because a driver call would start the runtime, and break a later fork.
    return any(map(os.path.exists, _NVIDIA_DRIVER_FILES))


def tensorrt_version() -> str:
    """The version that the user or the project's requirements ask for, or ""."""
    if chosen := os.environ.get("ROCM_COMPAT_TRT_VERSION", "").strip():
        return chosen
    try:
        return str(importlib.import_module("._project", __package__).TENSORRT_VERSION)
    except ModuleNotFoundError:  # `rocm-migrate apply` writes it only if there is a requirement
        return ""


def trtexec_hint() -> str:
    """A command for this copy's trtexec, which may be inside one of the project's packages."""
    for name, module in list(sys.modules.items()):
        folders = vars(module).get("__path__", ()) if name.endswith("rocm_compat") else ()
        if any(os.path.exists(os.path.join(folder, "trtexec.py")) for folder in folders):
            return f"python -m {name}.trtexec"
    return "python -m rocm_migrate.rocm_compat.trtexec"


def shared(name: str) -> ModuleType:
    """Imports one of our private packages, once for all the copies of this version.

    Two migrated packages each bring a copy, and must be able to pass each other their objects.
    """
    root = f"_rocm_compat_{VERSION.replace('.', '_')}_{_REVISION}"
    package = ModuleType(root)
    package.__spec__ = ModuleSpec(root, None, is_package=True)
    package.__path__ = []
    folders = sys.modules.setdefault(root, package).__path__
    if folders is package.__path__:
        sys.meta_path.append(_PartFinder(root, folders))
    here = os.path.dirname(os.path.abspath(__file__))
    if here not in folders:
        folders.append(here)
    return importlib.import_module(f"{root}.{name}")


def become(shim: str, package: str) -> None:
    """Replaces the module called `shim` by `package`, or by our adapter for it."""
    module = importlib.import_module(package) if uses_nvidia() else shared("_" + package)
    alias_submodules(shim, lambda name: importlib.import_module(f"{module.__name__}.{name}"))
    sys.modules[shim] = module


def alias_submodules(parent: str, load: Callable[[str], ModuleType]) -> None:
    """Makes `import parent.name` give `load("name")`, rather than a second copy of it."""
    sys.meta_path.insert(0, _AliasFinder(parent + ".", load))


def stand_in_for(package: str, on_import: Callable[[], None] = lambda: None) -> None:
    """Makes `import package` give our adapter in the whole process, unless on NVIDIA."""

    def load(rest: str) -> ModuleType:
        on_import()
        return shared(f"_{package}{rest}")

    if not uses_nvidia():
        sys.modules.pop(package, None)  # NVIDIA's may be installed, and imports with no GPU
        sys.meta_path.insert(0, _AliasFinder(package, load))


class _PartFinder:
    """Looks in every copy for a module that the first copy lacks."""

    def __init__(self, root: str, folders: Iterable[str]) -> None:
        self._root = root
        self._folders = folders

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        root, _, module = name.partition(".")
        if root != self._root:
            return None
        packages = module.split(".")[:-1]
        spec = PathFinder.find_spec(name, [os.path.join(f, *packages) for f in self._folders])
        if spec is None and _parts.is_optional(module):
            raise ModuleNotFoundError(
                f"This copy of rocm_compat has no {module.replace('.', '/')}.py, because the "
                "project did not use it. To add it, run `rocm-migrate apply` again."
            )
        return spec


class _AliasFinder:
    def __init__(self, prefix: str, load: Callable[[str], ModuleType]) -> None:
        self._prefix = prefix
        self._load = load

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_ours = name == self._prefix or name.startswith(self._prefix.rstrip(".") + ".")
        return ModuleSpec(name, self) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = self._load(module.__name__[len(self._prefix) :])
