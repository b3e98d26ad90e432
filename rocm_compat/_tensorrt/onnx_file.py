"""Reads an ONNX file, and keeps its weights separate from the model."""

from __future__ import annotations

import contextlib
import importlib
import os
from typing import Any

from .._packages import onnx
from .graph import GraphError, Model, Value
from .graph.model import opset_of

_OLDEST_OPSET = 11  # the layers are lowered to this one or any later one
_FIRST_PACKED_TYPE = 21  # UINT4. From here on, an element may take less than a byte


class UnreadableModel(GraphError):
    pass


def read_file(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise UnreadableModel(str(error)) from None


def read_model(content: Any, path: str | None) -> Model:
    """External data is looked for beside `path`."""
    proto, folder = onnx.ModelProto(), os.path.dirname(path or "")
    content = content if isinstance(content, bytes) else bytes(memoryview(content))
    try:
        proto.ParseFromString(content)
        weights = _take_external_weights(proto.graph, folder)
        onnx.load_external_data_for_model(proto, folder)  # of attributes and subgraphs
    except Exception as error:  # protobuf, onnx and the disk each have their own
        raise UnreadableModel(f"cannot read the ONNX model: {error}") from None
    if not proto.graph.output:
        raise UnreadableModel("the model is empty, or not ONNX")
    if opset_of(proto) > onnx.defs.onnx_opset_version():
        raise GraphError(f"operator set {opset_of(proto)} needs a newer onnx package")
    if proto.functions:
        proto = importlib.import_module("onnx.inliner").inline_local_functions(proto)
    if opset_of(proto) < _OLDEST_OPSET:
        # A model that cannot be converted may well still run as it is.
        with contextlib.suppress(RuntimeError, onnx.version_converter.ConvertError):
            proto = onnx.version_converter.convert_version(proto, _OLDEST_OPSET)
    model = Model.from_proto(proto, memoryview(b""))
    model.weights.update(weights)
    return model


def _take_external_weights(graph: Any, folder: str) -> dict[str, Value]:
    """They become inputs of the graph, so that protobuf never loads them."""
    weights, inputs = {}, {item.name for item in graph.input}
    for index, tensor in reversed(list(enumerate(graph.initializer))):
        if tensor.data_location != onnx.TensorProto.EXTERNAL:
            tensor.ClearField("external_data")
            continue
        value = weights[tensor.name] = Value(tensor.data_type, tensor.dims)
        value.with_weights(_external_data(tensor, folder, value.nbytes))
        if tensor.name not in inputs:
            graph.input.append(onnx.helper.make_value_info(tensor.name, value.type_proto()))
        del graph.initializer[index]
    return weights


def _external_data(tensor: Any, folder: str, most_bytes: int) -> memoryview:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = os.path.normpath(entries["location"])
    if os.path.isabs(location) or location.split(os.sep)[0] == os.pardir:
        raise ValueError(f"the data of {tensor.name} is outside the model's folder, at {location}")
    length = int(entries.get("length", 0)) or most_bytes
    with open(os.path.join(folder, location), "rb") as file:
        file.seek(int(entries.get("offset", 0)))
        content = file.read(min(length, most_bytes))
    if len(content) < length or (length < most_bytes and tensor.data_type < _FIRST_PACKED_TYPE):
        raise ValueError(f"{location} is too short for {tensor.name}")
    return memoryview(content)
