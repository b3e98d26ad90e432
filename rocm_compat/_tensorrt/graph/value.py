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


class Origin(NamedTuple):
    """What TensorRT calls some weights: by their own name, or by a layer and a role in it."""

    name: str
    layer: str
    role: str


class Value:
    def __init__(self, dtype: int, shape: Sequence[int] | None, label: str = "") -> None:
        self.dtype = dtype
        self.shape = None if shape is None else tuple(shape)
        self.label = label
        self.node: Node | None = None
        self.weights: Any = None  # of a constant: an array, a TensorProto, or a view of raw_data
        self.data: Array = None  # the contents; an element counts only where `known` is true
        self.known: Array = None
        self.other_type: Any = None  # the TypeProto of a sequence or an optional
        self.sized_by_data = False  # NonZero and the like decide the shape
        self.origin: Origin | None = None  # of weights that a refitter may replace

    @classmethod
    def constant(cls, weights: Any, label: str = "") -> Value:
        if isinstance(weights, onnx.TensorProto):
            value = cls(weights.data_type, weights.dims, label)
        else:
            weights = np.asarray(weights)
            value = cls(onnx.helper.np_dtype_to_tensor_dtype(weights.dtype), weights.shape, label)
        return value.with_weights(weights)

    def with_weights(self, weights: Any) -> Value:
        self.weights = weights
        if math.prod(self.dims) <= MAX_FOLDED_SIZE:
            self.data = self.array()
            self.known = np.ones(self.dims, bool)
        return self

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

    @property
    def is_known(self) -> bool:
        return self.data is not None and bool(self.known.all())

    @property
    def nbytes(self) -> int:
        """In NumPy, which does not pack types of less than a byte."""
        return math.prod(self.dims) * int(numpy_type(self.dtype).itemsize)

    def array(self) -> Array:
        if isinstance(self.weights, memoryview) and self.weights.nbytes == self.nbytes:
            return np.frombuffer(self.weights, numpy_type(self.dtype)).reshape(self.dims)
        if isinstance(self.weights, np.ndarray):
            return self.weights
        return onnx.numpy_helper.to_array(self.tensor_proto())

    def raw_data(self) -> memoryview:
        """The weights as ONNX stores them, without a copy where that is possible."""
        if isinstance(self.weights, memoryview):
            return self.weights
        if isinstance(self.weights, np.ndarray):
            return memoryview(np.ascontiguousarray(self.weights).reshape(-1).view("uint8"))
        packed = self.weights.raw_data or onnx.numpy_helper.from_array(self.array()).raw_data
        return memoryview(packed)

    def elements(self) -> list[Any]:
        """The contents of a vector, with None for each element that is not known."""
        if self.data is not None:
            pairs = zip(self.data.ravel().tolist(), self.known.ravel())
            return [element if known else None for element, known in pairs]
        if not self.is_static:
            raise GraphError("a shape tensor must have a fixed length")
        return [None] * math.prod(self.dims)

    def complete(self, declared: Value) -> None:
        """Takes from an output's declaration what could not be inferred."""
        self.dtype = self.dtype or declared.dtype
        if self.shape is None:
            self.shape = declared.shape
        elif declared.shape is not None and declared.rank == self.rank and not self.sized_by_data:
            # Not the batch: tools that make an input dynamic often leave the old size here.
            pairs = zip(self.shape[1:], declared.shape[1:])
            self.shape = (*self.shape[:1], *(a if a >= 0 else b for a, b in pairs))

    def type_proto(self) -> Any:
        if self.other_type is not None:
            return self.other_type
        dims = None if self.shape is None else [None if dim < 0 else dim for dim in self.shape]
        return onnx.helper.make_tensor_type_proto(self.dtype, dims)

    def tensor_proto(self) -> Any:
        if isinstance(self.weights, memoryview):
            content = bytes(self.weights)
            return onnx.TensorProto(data_type=self.dtype, dims=self.dims, raw_data=content)
        is_proto = isinstance(self.weights, onnx.TensorProto)
        return self.weights if is_proto else onnx.numpy_helper.from_array(self.weights)


def numpy_type(dtype: int) -> Any:
    result = onnx.helper.tensor_dtype_to_np_dtype(dtype)
    if dtype == BFLOAT16 and result.name != "bfloat16":
        raise GraphError('BF16 needs a newer onnx package: pip install "onnx>=1.19"')
    return result
