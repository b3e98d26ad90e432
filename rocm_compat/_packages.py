"""Third-party packages, imported on first use: a setup.py imports the shims without them."""

import importlib
from typing import Any


class _LazyPackage:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        try:
            package = importlib.import_module(self._name)
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                f"rocm_compat needs {self._name} here ({error}): pip install {self._name}",
                name=error.name,
            ) from None
        value = getattr(package, attribute)
        setattr(self, attribute, value)
        return value


np: Any = _LazyPackage("numpy")
onnx: Any = _LazyPackage("onnx")
onnxruntime: Any = _LazyPackage("onnxruntime")

Array = Any  # a numpy.ndarray
