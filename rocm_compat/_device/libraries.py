"""Loads ROCm's C libraries, with typed functions."""

from __future__ import annotations

import ctypes
import os
from typing import Any, Iterable, Mapping, Sequence


def load(names: Sequence[str], signatures: Mapping[str, Sequence[Any]]) -> ctypes.CDLL | None:
    """The first of these files that loads. `signatures` gives argument types by function name."""
    for path in _candidates(names):
        try:
            library = ctypes.CDLL(path)
        except OSError:
            continue
        for name, argument_types in signatures.items():
            if hasattr(library, name):  # an older release lacks some
                getattr(library, name).argtypes = argument_types
        return library
    return None


def _candidates(names: Sequence[str]) -> Iterable[str]:
    # PyTorch bundles its own HIP, and a second one would not know its pointers and streams.
    if os.path.exists("/proc/self/maps"):
        with open("/proc/self/maps", errors="surrogateescape") as maps:
            loaded = [line.split(None, 5)[-1].strip() for line in maps]
        yield from (path for path in loaded if os.path.basename(path).startswith(tuple(names)))
    chosen = os.environ.get("ROCM_PATH")
    if chosen:
        yield from (os.path.join(chosen, "lib", name) for name in names)
    yield from names
    yield from (os.path.join("/opt/rocm/lib", name) for name in names)
