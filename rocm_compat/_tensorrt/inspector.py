"""Describes the contents of an engine."""

from __future__ import annotations

import json
from typing import Any

from .context import IExecutionContext
from .enums import LayerInformationFormat
from .foundation import Sealed


class EngineInspector(Sealed):
    """Describes the ONNX operators of an engine, before a back end fuses them."""

    execution_context: IExecutionContext | None = None
    error_recorder = None

    def __init__(self, graph: Any) -> None:
        self._layers = [{"Name": node.name, "LayerType": node.op_type} for node in graph.node]
        self._bindings = [item.name for item in (*graph.input, *graph.output)]

    def get_layer_information(self, layer_index: int, format: Any) -> str:
        layer = self._layers[layer_index]
        if format == LayerInformationFormat.JSON:
            return json.dumps(layer)
        return ", ".join(f"{key}: {value}" for key, value in layer.items())

    def get_engine_information(self, format: Any) -> str:
        if format == LayerInformationFormat.JSON:
            return json.dumps({"Layers": self._layers, "Bindings": self._bindings})
        lines = [self.get_layer_information(index, format) for index in range(len(self._layers))]
        return "\n".join(["Layers:", *lines, "", "Bindings:", *self._bindings])
