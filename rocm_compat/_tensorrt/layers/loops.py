"""Loops with a fixed number of iterations, which are unrolled.

The body is lowered once, on placeholders. Its operators are then repeated for each iteration.
"""

from __future__ import annotations

from typing import Any, Sequence, TypeVar

from ..._unsupported import LOOP_LIMIT
from ..enums import LoopOutput, TripLimit
from ..foundation import Sealed, plain_int
from ..graph import Graph, GraphError, Value
from ..graph.model import upstream
from .base import ILayer, ITensor, LayerList, Setting

Boundary = TypeVar("Boundary", bound="ILoopBoundaryLayer")


class ILoop(Sealed):
    name = ""

    def __init__(self, network: LayerList) -> None:
        self._network = network
        self._limits: list[ITripLimitLayer] = []
        self._recurrences: list[IRecurrenceLayer] = []
        self._iterators: list[IIteratorLayer] = []

    def _add(self, layer_type: type[Boundary], tensor: ITensor, **settings: Any) -> Boundary:
        return self._network._add(layer_type, [tensor], _loop=self, **settings)

    def add_trip_limit(self, tensor: ITensor, kind: Any) -> ITripLimitLayer:
        self._limits.append(self._add(ITripLimitLayer, tensor, kind=kind))
        return self._limits[-1]

    def add_recurrence(self, initial_value: ITensor) -> IRecurrenceLayer:
        self._recurrences.append(self._add(IRecurrenceLayer, initial_value))
        return self._recurrences[-1]

    def add_iterator(self, tensor: ITensor, axis: int = 0, reverse: bool = False) -> IIteratorLayer:
        self._iterators.append(self._add(IIteratorLayer, tensor, axis=axis, reverse=reverse))
        return self._iterators[-1]

    def add_loop_output(self, tensor: ITensor, kind: Any, axis: int = 0) -> ILoopOutputLayer:
        return self._add(ILoopOutputLayer, tensor, kind=kind, axis=axis)


class ILoopBoundaryLayer(ILayer):
    _loop: ILoop
    loop = property(lambda self: self._loop)


class ITripLimitLayer(ILoopBoundaryLayer):
    _kind = "TRIP_LIMIT"
    _output_count = 0
    kind = Setting(TripLimit)


class IRecurrenceLayer(ILoopBoundaryLayer):
    _kind = "RECURRENCE"

    def _operands(self) -> list[ITensor | None]:
        return self._inputs[:1]  # the second comes from this layer's own output

    def _lower(self, g: Graph, first: Value) -> Value:
        return Value(first.dtype, first.shape)


class IIteratorLayer(ILoopBoundaryLayer):
    _kind = "ITERATOR"
    axis = Setting(plain_int)
    reverse = Setting(bool)

    def _lower(self, g: Graph, x: Value) -> Value:
        return Value(x.dtype, self._item(g, x, 0).shape)

    def _item(self, g: Graph, x: Value, iteration: int) -> Value:
        index = g.constant(-1 - iteration if self.reverse else iteration)
        return g.op("Gather", x, index, axis=self.axis)


class ILoopOutputLayer(ILoopBoundaryLayer):
    _kind = "LOOP_OUTPUT"
    kind = Setting(LoopOutput)
    axis = Setting(plain_int)

    def _lower(self, g: Graph, x: Value, length: Value | None = None) -> Value:
        loop = self._loop
        if len(loop._limits) != 1:
            raise GraphError("a loop needs one trip limit")
        count = _fixed(self._read(loop._limits[0], 0))
        state = {r._results()[0]: self._read(r, 0) for r in loop._recurrences}
        following = [self._read(recurrence, 1) for recurrence in loop._recurrences]
        sources = [(iterator, self._read(iterator, 0)) for iterator in loop._iterators]
        body, history = upstream([x, *following]), []
        for iteration in range(count):
            items = {i._results()[0]: i._item(g, whole, iteration) for i, whole in sources}
            values = _repeat(g, body, {**state, **items})
            history.append(values.get(x, x))
            state = {old: values.get(new, new) for old, new in zip(state, following)}
        if self.kind == LoopOutput.LAST_VALUE:
            if x not in state:
                raise GraphError("LAST_VALUE needs the output of a recurrence layer")
            return state[x]
        if self.kind == LoopOutput.REVERSE:
            history.reverse()
        spare = _fixed(length) - count if length else 0
        if spare < 0 or not history:
            raise GraphError(f"{count} iterations cannot fill an output of length {count + spare}")
        history += history[-1:] * spare  # TensorRT leaves these undefined
        return g.op("Concat", *(g.unsqueeze(v, [self.axis]) for v in history), axis=self.axis)

    def _read(self, layer: ILayer, index: int) -> Value:
        """Another layer's input. A change to it must lower this layer again."""
        tensor = layer.get_input(index)
        if tensor is None:
            raise GraphError(f"{layer.name} needs set_input({index}, ...)")
        tensor._readers.append(self)
        return tensor._value()


def _fixed(count: Value) -> int:
    if not count.is_known:
        raise GraphError(LOOP_LIMIT)
    return int(count.data.item())


def _repeat(g: Graph, body: Sequence[Value], values: dict[Value, Value]) -> dict[Value, Value]:
    """Adds the operators that depend on the keys of `values` again, and extends it with them."""
    for value in body:
        node = value.node
        if node and value not in values and any(v in values for v in node.inputs.values()):
            scope = {name: values.get(operand, operand) for name, operand in node.inputs.items()}
            values.update(zip(node.outputs, g.add(node.proto, scope)))
    return values
