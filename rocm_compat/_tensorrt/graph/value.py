"""A tensor in a graph, with as much as is known of its type, shape and contents."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, Sequence, Tuple

from ..._packages import Array, np, onnx

Shape = Tuple[int, ...]  # -1 is a dimension that is not known yet

# ONNX's element types.
FLOAT, UINT8, INT8, INT32, INT64, BOOL, HALF, DOUBLE, BFLOAT16 = 1, 2, 3, 6, 7, 9, 10, 11, 16
FLOATS = (HALF, BFLOAT16, FLOAT, DOUBLE)

# Contents are followed only for tensors this small, which is enough for shape arithmetic.
MAX_FOLDED_SIZE = 256


class GraphError(Exception):
    """The network, the engine or a call is invalid. The message is for the user's logger."""


class Node(NamedTuple):
    proto: Any
    inputs: dict[str, Value]  # by their names in `proto`, with those that its subgraphs read
    outputs: list[Value]


class Value:
    def __init__(self, dtype: int, shape: Sequence[int] | None, label: str = "") -> None:
        self.dtype = dtype
        self.shape = None if shape is None else tuple(shape)
        self.label = label
        self.node: Node | None = None
        self.weights: Any = None  # an array or a TensorProto, for a constant
        self.data: Array = None  # the contents; an element counts only where `known` is true
        self.known: Array = None
        self.other_type: Any = None  # the TypeProto of a sequence or an optional
        self.sized_by_data = False  # NonZero and the like decide the shape

    @classmethod
    def constant(cls, weights: Any, label: str = "") -> Value:
        if isinstance(weights, onnx.TensorProto):
            value = cls(weights.data_type, weights.dims, label)
        else:
            weights = np.asarray(weights)
            value = cls(onnx.helper.np_dtype_to_tensor_dtype(weights.dtype), weights.shape, label)
        value.weights = weights
        if math.prod(value.dims) <= MAX_FOLDED_SIZE:
            value.data = value.array()
            value.known = np.ones(value.dims, bool)
        return value

    @classmethod
    def of_type(cls, proto: Any, label: str = "") -> Value:
        tensor = proto.tensor_type
        dims = [dim.dim_value if dim.HasField("dim_value") else -1 for dim in tensor.shape.dim]
        value = cls(tensor.elem_type, dims if tensor.HasField("shape") else None, label)
        if proto.WhichOneof("value") not in (None, "tensor_type"):
            value.other_type = proto
        return value

    @property
    def dims(self) -> Shape:
        if self.shape is None:
            raise GraphError(f"the rank of {self.label or 'a tensor'} is not known")
        return self.shape

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def is_static(self) -> bool:
        return self.shape is not None and -1 not in self.shape

    def array(self) -> Array:
        is_proto = isinstance(self.weights, onnx.TensorProto)
        return onnx.numpy_helper.to_array(self.weights) if is_proto else self.weights

    def elements(self) -> list[Any]:
        """The contents of a vector, with None for each element that is not known."""
        if self.data is not None:
            pairs = zip(self.data.ravel().tolist(), self.known.ravel())
            return [element if known else None for element, known in pairs]
        if not self.is_static:
            raise GraphError("a shape tensor must have a fixed length")
        return [None] * math.prod(self.dims)

    def type_proto(self) -> Any:
        if self.other_type is not None:
            return self.other_type
        dims = None if self.shape is None else [None if dim < 0 else dim for dim in self.shape]
        return onnx.helper.make_tensor_type_proto(self.dtype, dims)

    def tensor_proto(self) -> Any:
        is_proto = isinstance(self.weights, onnx.TensorProto)
        return self.weights if is_proto else onnx.numpy_helper.from_array(self.weights)


def numpy_type(dtype: int) -> Any:
    return onnx.helper.tensor_dtype_to_np_dtype(dtype)
