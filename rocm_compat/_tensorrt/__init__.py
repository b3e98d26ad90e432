"""TensorRT's Python API, for both versions 8 and 10, on MIGraphX or ONNX Runtime.

Networks are lowered to ONNX (`layers`, `graph`), stored as ONNX (`engine_file`), and compiled
for each input shape when they first run (`backends`). Nothing here may call PyTorch, because
converters hook its functions while they build a network.
"""

# ruff: noqa: F401, F403
import sys
from typing import Any

from .. import _parts
from .builder import Builder
from .config import (
    IBuilderConfig,
    IOptimizationProfile,
    IRuntimeConfig,
    ISerializationConfig,
    ITimingCache,
)
from .context import IExecutionContext
from .engine import ICudaEngine
from .enums import *
from .foundation import (
    VERSION,
    DataType,
    Dims,
    Dims2,
    Dims3,
    Dims4,
    DimsHW,
    IHostMemory,
    Permutation,
    Weights,
    nptype,
    volume,
)
from .inspector import EngineInspector
from .interfaces import (
    IGpuAllocator,
    IGpuAsyncAllocator,
    IOutputAllocator,
    IProfiler,
    IProgressMonitor,
    IStreamReader,
    IStreamReaderV2,
    IStreamWriter,
    Profiler,
)
from .layers.base import ILayer, ITensor
from .layers.detection import INMSLayer
from .logger import ILogger, Logger
from .network import INetworkDefinition
from .plugins import (
    IPluginRegistry,
    IPluginV2,
    IPluginV2Layer,
    PluginField,
    PluginFieldCollection,
    get_plugin_registry,
    init_libnvinfer_plugins,
)
from .runtime import Runtime

__version__ = VERSION

float32, float16, int8, int32, bool, uint8, fp8, bfloat16, int64 = DataType

# Programs also name classes as they print: tensorrt.tensorrt.Logger.
tensorrt = sys.modules[__name__ + ".tensorrt"] = sys.modules[__name__]

__all__ = [
    name
    for name, value in list(globals().items())
    if getattr(value, "__module__", "").startswith(__name__) and name != "Enumeration"
] + _parts.names_of("tensorrt")


def __getattr__(name: str) -> Any:
    return globals().setdefault(name, _parts.attribute("tensorrt", name))


def __dir__() -> "list[str]":
    return sorted({*globals(), *__all__})
