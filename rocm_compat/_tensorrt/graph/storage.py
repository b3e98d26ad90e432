"""An ONNX model whose weights are kept apart from it. Protobuf copies them, and stops at 2 GB."""

from __future__ import annotations

import contextlib
import os
import tempfile
from typing import Any, Iterator

from ..._packages import onnx
from .value import GraphError, Value

LARGEST_INLINE_MODEL = 1 << 26  # bytes of weights; above this, extra copies start to matter
_SMALLEST_EXTERNAL = 1 << 12  # a back end reads shapes and scales only from inline weights
_ALIGNMENT = 64
_WEIGHTS_FILE = "weights"


class Model:
    def __init__(self, proto: Any, weights: dict[str, Value]) -> None:
        """`proto` has no initializers of its own."""
        self.proto, self.weights = proto, weights
        self.graph, self.opset_import = proto.graph, proto.opset_import

    @classmethod
    def from_proto(cls, proto: Any, external: memoryview) -> Model:
        """The reverse of `to_proto`. The model refers to `external`, and does not copy it."""
        weights = {}
        for tensor in proto.graph.initializer:
            if tensor.external_data:
                entries = {entry.key: entry.value for entry in tensor.external_data}
                content = external[int(entries["offset"]) :][: int(entries["length"])]
                weights[tensor.name] = Value(tensor.data_type, tensor.dims).with_weights(content)
            else:
                weights[tensor.name] = Value.constant(tensor)
        proto.graph.ClearField("initializer")
        return cls(proto, weights)

    @property
    def is_large(self) -> bool:
        return sum(value.nbytes for value in self.weights.values()) > LARGEST_INLINE_MODEL

    def copy(self) -> Model:
        """Shares the weights' contents."""
        proto = onnx.ModelProto()
        proto.CopyFrom(self.proto)
        return Model(proto, dict(self.weights))

    def to_proto(self) -> tuple[Any, list[tuple[int, Value]], int]:
        """A whole ModelProto, the offsets of the weights in its external data, and that size."""
        proto, placed, end, is_large = self.copy().proto, [], 0, self.is_large
        for name, value in self.weights.items():
            tensor = proto.graph.initializer.add()
            if is_large and value.nbytes >= _SMALLEST_EXTERNAL:
                start, length = aligned(end), value.raw_data().nbytes
                tensor.data_type, tensor.data_location = value.dtype, onnx.TensorProto.EXTERNAL
                tensor.dims.extend(value.dims)
                # MIGraphX takes these by position, not by key.
                for key, text in ("location", _WEIGHTS_FILE), ("offset", start), ("length", length):
                    tensor.external_data.add(key=key, value=str(text))
                placed.append((start, value))
                end = start + length
            else:
                tensor.CopyFrom(value.tensor_proto())
            tensor.name = name
        return proto, placed, end

    def outline(self) -> Model:
        """A model that is quick to check, because its large weights have become inputs."""
        if not self.is_large:
            return self
        model = self.copy()
        for name, value in self.weights.items():
            if value.nbytes >= _SMALLEST_EXTERNAL:
                del model.weights[name]
                model.graph.input.append(onnx.helper.make_value_info(name, value.type_proto()))
        return model

    @contextlib.contextmanager
    def stored(self) -> Iterator[bytes | str]:
        """What a back end reads: the model's bytes, or the path of a file if it is large."""
        proto, placed, _ = self.to_proto()
        if not placed:
            yield bytes(proto.SerializeToString())
            return
        folder = tempfile.TemporaryDirectory(prefix="rocm_compat-")
        try:
            yield _write(folder.name, proto, placed)
        finally:
            with contextlib.suppress(OSError):  # Windows cannot remove a file that is mapped
                folder.cleanup()


def aligned(offset: int) -> int:
    return offset + -offset % _ALIGNMENT


def _write(folder: str, proto: Any, placed: list[tuple[int, Value]]) -> str:
    path = os.path.join(folder, "model.onnx")
    try:
        with open(os.path.join(folder, _WEIGHTS_FILE), "wb") as file:
            for offset, value in placed:
                file.seek(offset)
                file.write(value.raw_data())
        with open(path, "wb") as file:
            file.write(proto.SerializeToString())
    except OSError as error:
        raise GraphError(
            f"cannot write the weights to {folder} for the back end ({error}): "
            "set TMPDIR to a folder with room for them"
        ) from None
    return path
