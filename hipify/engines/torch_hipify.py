"""Runs Python code with PyTorch's hipify, in a process of its own."""

import importlib.util
import sys
from pathlib import Path

# Loads the package by its path, because `import torch` takes seconds and is not needed.
_LOADER = """
import importlib, importlib.util, sys
spec = importlib.util.spec_from_file_location("hipify_torch", sys.argv.pop(1))
sys.modules["hipify_torch"] = package = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
hipify = importlib.import_module("hipify_torch.hipify_python").hipify
sys.stdout = sys.stderr
"""


def find(package: str) -> Path | None:
    """The folder of hipify in an installed `torch` or `hipify_torch`."""
    spec = importlib.util.find_spec(package)
    inside = "utils/hipify" if package == "torch" else ""
    folders = (Path(top, inside) for top in (spec and spec.submodule_search_locations) or ())
    return next((f.absolute() for f in folders if (f / "hipify_python.py").is_file()), None)


def command(folder: Path, script: str) -> tuple[str, ...]:
    """The script can call `hipify`. That prints, so the script writes to `sys.__stdout__`."""
    return (sys.executable, "-I", "-c", _LOADER + script, str(folder / "__init__.py"))
