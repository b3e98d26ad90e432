"""The registry of the standard plugins that are lowered to ONNX operators."""

from __future__ import annotations

from typing import Any, Callable, Iterable, List, Mapping

from .._packages import np
from .._unsupported import PLUGIN
from .enums import PluginFieldType
from .foundation import Sealed
from .graph import Graph, GraphError, Value
from .layers import detection
from .layers.base import ILayer
from .logger import ILogger, Logger, fails_with, log_error

_BATCHED_FIELDS = "topK keepTopK scoreThreshold iouThreshold"
# By name: the lowering, the numbers of inputs that it takes, and the fields that it needs.
PLUGINS: dict[str, tuple[Callable[..., list[Value]], tuple[int, ...], str]] = {
    "EfficientNMS_TRT": (
        detection.efficient_nms,
        (2, 3),
        "score_threshold iou_threshold max_output_boxes",
    ),
    "BatchedNMS_TRT": (detection.batched_nms, (2,), _BATCHED_FIELDS),
    "BatchedNMSDynamic_TRT": (detection.batched_nms_dynamic, (2,), _BATCHED_FIELDS),
}


class PluginField(Sealed):
    name = ""
    data: Any = None
    type = PluginFieldType.UNKNOWN
    size = property(lambda self: 0 if self.data is None else np.size(self.data))

    def __init__(self, name: str = "", data: Any = None, type: Any = None) -> None:
        self.name, self.data, self.type = name, data, type or PluginFieldType.UNKNOWN


class PluginFieldCollection(List[PluginField]):
    pass


class IPluginV2(Sealed):
    plugin_version = "1"
    plugin_namespace = ""
    num_outputs = 4
    plugin_type = property(lambda self: self._type)

    def __init__(self, plugin_type: str, fields: Mapping[str, Any]) -> None:
        missing = [name for name in PLUGINS[plugin_type][2].split() if name not in fields]
        if missing:
            raise GraphError(f"{plugin_type} needs {', '.join(missing)}")
        self._type = plugin_type
        self._fields = fields


class IPluginV2Layer(ILayer):
    _kind = "PLUGIN_V2"
    _output_count = 4
    plugin: Any = None

    def _lower(self, g: Graph, *inputs: Value) -> list[Value]:
        lower, input_counts, _ = PLUGINS[self.plugin.plugin_type]
        if len(inputs) not in input_counts:
            raise GraphError(f"{self.plugin.plugin_type} cannot take {len(inputs)} inputs")
        return lower(g, self.plugin._fields, *inputs)


class _PluginCreator(Sealed):
    plugin_version = "1"
    plugin_namespace = ""
    name = property(lambda self: self._name)
    _logger = property(lambda self: _registry._logger)

    def __init__(self, name: str) -> None:
        self._name = name

    @property
    def field_names(self) -> PluginFieldCollection:
        return PluginFieldCollection(map(PluginField, PLUGINS[self._name][2].split()))

    @fails_with(None)
    def create_plugin(
        self, name: str, field_collection: Iterable[PluginField], phase: Any = None
    ) -> IPluginV2:
        fields = {f.name: np.ravel(f.data)[0].item() for f in field_collection if f.size}
        return IPluginV2(self._name, fields)


class IPluginRegistry(Sealed):
    _logger: ILogger = Logger()
    plugin_creator_list = all_creators = property(lambda self: list(map(_PluginCreator, PLUGINS)))

    def get_plugin_creator(
        self, type: str, version: str, plugin_namespace: str = ""
    ) -> _PluginCreator | None:
        if type in PLUGINS and version == "1":
            return _PluginCreator(type)
        log_error(self._logger, f"There is no plugin {type} version {version}: {PLUGIN}")
        return None

    def get_creator(
        self, name: str, version: str = "1", namespace: str = ""
    ) -> _PluginCreator | None:
        return self.get_plugin_creator(name, version, namespace)


_registry: IPluginRegistry = IPluginRegistry()


def get_plugin_registry() -> IPluginRegistry:
    return _registry


def init_libnvinfer_plugins(logger: ILogger | None, namespace: str) -> bool:
    _registry._logger = logger or Logger()
    return True
