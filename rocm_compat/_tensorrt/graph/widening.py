"""Runs a BF16 model on a back end that has few kernels for BF16."""

from __future__ import annotations

from typing import Any, Iterable, Mapping

from .builder import Graph, subgraphs
from .model import export, load, opset_of
from .storage import Model
from .value import BFLOAT16, FLOAT, Value

_TAKE_ANY_TYPE = ("Cast", "CastLike", "Identity", "Shape", "Size")


def widened(model: Model) -> Model:
    """Each operator on BF16 works in FP32, and rounds its result, as PyTorch's CPU kernels do."""
    if not _has_bfloat16(model):
        return model
    result = export(opset_of(model), *load(model, {}, _WideningGraph(opset_of(model))))
    for new, old in zip(result.graph.output, model.graph.output):
        new.type.CopyFrom(old.type)
    return result


def _has_bfloat16(model: Model) -> bool:
    types = [value.dtype for value in model.weights.values()]
    types += [item.type.tensor_type.elem_type for item in model.graph.input]
    types += [a.i for node in model.graph.node for a in node.attribute if a.name in ("to", "dtype")]
    return BFLOAT16 in types


class _WideningGraph(Graph):
    def add(self, proto: Any, scope: Mapping[str, Value]) -> list[Value]:
        results = super().add(proto, scope)
        operands = {name: scope[name] for name in proto.input if name}
        narrow = [name for name, value in operands.items() if value.dtype == BFLOAT16]
        if not narrow or proto.op_type in _TAKE_ANY_TYPE or subgraphs(proto):
            return results
        operands.update({name: self.cast(operands[name], FLOAT) for name in narrow})
        wide = super().add(proto, operands)
        return [self.cast(w, BFLOAT16) if r.dtype == BFLOAT16 else w for w, r in zip(wide, results)]

    def _may_fold(self, operands: Iterable[Value]) -> bool:
        """Large weights are left for the back end to convert, which saves a copy."""
        return all(value.weights is None or value.is_known for value in operands)
