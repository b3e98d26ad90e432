"""Turns values into an ONNX model, and back."""

from __future__ import annotations

import copy
from typing import Any, Callable, Iterable, Mapping, TypeVar

from ..._packages import onnx
from .builder import Graph, subgraphs
from .storage import Model
from .value import GraphError, Shape, Value

T = TypeVar("T")


def opset_of(model: Any) -> int:
    versions = [entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")]
    return int(max(versions, default=Graph().opset))


def load(
    model: Model, shapes: Mapping[str, Shape], graph: Graph | None = None
) -> tuple[dict[str, Value], dict[str, Value]]:
    """The inputs and outputs of one of our models, worked out for these input shapes."""
    inputs = {item.name: Value.of_type(item.type, item.name) for item in model.graph.input}
    for name, shape in shapes.items():
        inputs[name].shape = shape
    return inputs, add_model(graph or Graph(opset_of(model)), model, inputs)


def add_model(g: Graph, model: Model, inputs: Mapping[str, Value]) -> dict[str, Value]:
    """Adds the model's nodes to `g`, and returns its outputs."""
    weights = {name: copy.copy(value) for name, value in model.weights.items()}
    for name, value in weights.items():
        value.label = name
    scope = g.add_all(model.graph, {**weights, **inputs})
    return {item.name: scope[item.name] for item in model.graph.output}


def in_order(roots: Iterable[T], needs: Callable[[T], Iterable[T]]) -> list[T]:
    """`roots` and all that they need, each after its needs. Networks are too deep to recurse."""
    order: dict[T, None] = {}
    entered = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        item, is_ready = stack.pop()
        if is_ready:
            order[item] = None
        elif item not in entered:
            entered.add(item)
            stack.append((item, True))
            stack.extend((need, False) for need in reversed(list(needs(item))))
        elif item not in order:
            raise GraphError("the network has a cycle")
    return list(order)


def upstream(outputs: Iterable[Value]) -> list[Value]:
    return in_order(outputs, lambda value: value.node.inputs.values() if value.node else ())


def export(opset: int, inputs: Mapping[str, Value], outputs: Mapping[str, Value]) -> Model:
    """A model of only what `outputs` need. Values keep their labels where those are unique."""
    names = {value: name for name, value in inputs.items()}
    for name, value in outputs.items():
        if value.node:
            names.setdefault(value, name)
    taken = {"", *inputs, *outputs}

    def name_of(value: Value) -> str:
        if value not in names:
            name = value.label
            while name in taken:
                name = f"{name}_{len(taken)}"
            names[value] = name
            taken.add(name)
        return names[value]

    opsets = [onnx.helper.make_opsetid("", opset)]
    ir_version = max(7, onnx.helper.find_min_ir_version_for(opsets))
    model = onnx.ModelProto(ir_version=ir_version, opset_import=opsets, producer_name="rocm_compat")
    graph = model.graph
    graph.name = "network"
    written, weights = set(), {}
    for value in upstream(outputs.values()):
        if value.weights is not None:
            weights[name_of(value)] = value
        elif value.node and id(value.node) not in written:
            written.add(id(value.node))
            renames = {old: name_of(source) for old, source in value.node.inputs.items()}
            made = zip(value.node.proto.output, value.node.outputs)
            renames.update({old: name_of(result) for old, result in made if old})
            graph.node.append(value.node.proto)
            graph.node[-1].name = f"{value.node.proto.op_type}_{len(graph.node)}"
            _rename(graph.node[-1], renames, graph.node[-1].name + "/")
    for name, value in outputs.items():
        if names[value] != name:
            graph.node.append(onnx.helper.make_node("Identity", [names[value]], [name]))
    for field, values in ((graph.input, inputs), (graph.output, outputs)):
        field.extend(onnx.helper.make_value_info(n, v.type_proto()) for n, v in values.items())
    return Model(model, weights)


def _rename(node: Any, renames: Mapping[str, str], local_prefix: str) -> None:
    def new(name: str) -> str:
        return name and renames.get(name, local_prefix + name)

    node.input[:] = map(new, list(node.input))
    node.output[:] = map(new, list(node.output))
    for graph in subgraphs(node):
        for item in (*graph.input, *graph.output, *graph.initializer, *graph.value_info):
            item.name = new(item.name)
        for inner in graph.node:
            _rename(inner, renames, local_prefix)
