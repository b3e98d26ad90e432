"""TensorRT on an NVIDIA machine. Anywhere else, its API on MIGraphX or ONNX Runtime."""

from typing import TYPE_CHECKING

from . import _shims

if TYPE_CHECKING:
    from ._tensorrt import *  # noqa: F403

_shims.become(__name__, "tensorrt")
