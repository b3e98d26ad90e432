"""Loads ROCm's C libraries, with typed functions."""

from __future__ import annotations

import ctypes
import os
from typing import Any, Iterable, Mapping, Sequence

_USUAL_FOLDERS = ("/opt/rocm/lib", "/opt/rocm/core/lib")


def load(names: Sequence[str], signatures: Mapping[str, Sequence[Any]]) -> ctypes.CDLL:
    """The first of these files that loads. `signatures` gives argument types by function name."""
    reason = f"{names[0]} was not found"
    for path in _candidates(names):
        try:
            library = ctypes.CDLL(path)
        except OSError as error:
            if not str(error).startswith(path + ":") or os.path.exists(path):
                reason = f"{path} does not load ({error})"  # it is there, but a part is missing
            continue
        for name, argument_types in signatures.items():
            if hasattr(library, name):  # an older release lacks some
                getattr(library, name).argtypes = argument_types
        return library
    raise OSError(reason)


def _candidates(names: Sequence[str]) -> Iterable[str]:
    # PyTorch bundles its own HIP, and a second one would not know its pointers and streams.
    if os.path.exists("/proc/self/maps"):
        with open("/proc/self/maps", errors="surrogateescape") as maps:
            loaded = [line.split(None, 5)[-1].strip() for line in maps]
        yield from (path for path in loaded if os.path.basename(path).startswith(tuple(names)))
    for chosen in filter(None, map(os.environ.get, ("ROCM_PATH", "HIP_PATH"))):
        for folder in ("lib", "core/lib", "bin"):
            yield from (os.path.join(chosen, folder, name) for name in names)
    yield from names
    yield from (os.path.join(folder, name) for folder in _USUAL_FOLDERS for name in names)
