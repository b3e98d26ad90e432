"""Matrix products."""

from __future__ import annotations

from ..enums import MatrixOperation
from ..foundation import Weights, plain_int
from ..graph import Graph, GraphError, Value
from .base import ILayer, Setting


class IMatrixMultiplyLayer(ILayer):
    _kind = "MATRIX_MULTIPLY"
    op0 = Setting(MatrixOperation)
    op1 = Setting(MatrixOperation)

    def _lower(self, g: Graph, a: Value, b: Value) -> Value:
        operands, added = [], []
        for x, op, axis in zip(g.promote(a, b), (self.op0, self.op1), (-2, -1)):
            if op == MatrixOperation.TRANSPOSE:
                x = g.op("Transpose", x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
            elif op == MatrixOperation.VECTOR:
                x = g.unsqueeze(x, [x.rank + 1 + axis])
                added.append(axis)
            operands.append(x)
        product = g.op("MatMul", *operands)
        return g.squeeze(product, [product.rank + axis for axis in added])


class IFullyConnectedLayer(ILayer):
    _kind = "FULLY_CONNECTED"
    num_output_channels = Setting(plain_int)
    kernel = Setting(Weights)
    bias = Setting(Weights)

    def _lower(self, g: Graph, x: Value, kernel: Value | None = None) -> Value:
        if x.rank < 3:
            raise GraphError(f"the input needs at least 3 dimensions, but is {x.dims}")
        count, batch = self.num_output_channels, x.rank - 3
        if kernel is None:
            matrix = g.transposed(self._constant("KERNEL", self.kernel, [count, -1]))
        else:
            matrix = g.transposed(g.reshape(kernel, count, -1))
        y = g.op("MatMul", g.reshape(x, *[0] * batch, -1), g.cast(matrix, x.dtype))
        if self.bias.size:
            y = g.op("Add", y, g.cast(self._constant("BIAS", self.bias, [count]), x.dtype))
        return g.unsqueeze(y, [batch + 1, batch + 2])


class IEinsumLayer(ILayer):
    _kind = "EINSUM"
    equation = Setting(str)

    def _lower(self, g: Graph, *inputs: Value) -> Value:
        equation = self.equation.replace(" ", "")
        result = g.op("Einsum", *g.promote(*inputs), equation=equation)
        if "." not in equation:  # ONNX may infer only the rank
            terms, arrow, letters = equation.partition("->")
            sizes: dict[str, int] = {}
            for term, x in zip(terms.split(","), inputs):
                sizes.update({a: max(size, sizes.get(a, -1)) for a, size in zip(term, x.dims)})
            once = sorted(letter for letter in sizes if terms.count(letter) == 1)
            result.shape = tuple(sizes.get(letter, -1) for letter in (letters if arrow else once))
        return result
