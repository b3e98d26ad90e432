"""Compiles an engine's model on a back end, once for each set of input shapes."""

from __future__ import annotations

import threading
from typing import Callable, TypeVar

from .. import _device
from . import backends
from .engine_file import Plan
from .graph import Graph, Shape, Value, export, load
from .graph.model import opset_of
from .graph.quantizing import QuantizingGraph
from .logger import ILogger, log_info, log_warning

T = TypeVar("T")

_CACHED_SHAPES = 32  # each program has its own copy of the weights


class Variant:
    """An engine's graph, worked out for one set of input shapes."""

    def __init__(self, inputs: dict[str, Value], outputs: dict[str, Value]) -> None:
        self.inputs, self.outputs = inputs, outputs
        self.tensors = {**inputs, **outputs}
        self.shapes = tuple(value.dims for value in inputs.values())
        self.has_unknown_shapes = not all(v.is_static or v.sized_by_data for v in outputs.values())


class Programs:
    def __init__(self, plan: Plan, inputs: dict[str, Value], logger: ILogger) -> None:
        self.plan, self._inputs, self._logger = plan, inputs, logger
        self.refits = 0  # tells a context that its program is out of date
        self._variants: dict[object, Variant] = {}
        self._compiled_programs: dict[object, backends.Program] = {}
        self._lock = threading.RLock()
        self._use(backends.first())

    def _use(self, backend: backends.Backend) -> None:
        plan, logger, self.backend = self.plan, self._logger, backend
        self._precisions = [name for name in plan.precisions if name in backend.precisions]
        if "FP16" in self._precisions and "BF16" in self._precisions:
            self._precisions.remove("BF16")
        backends.announce(backend, logger)
        for name in plan.precisions:
            if name not in backend.precisions:
                log_warning(logger, f"{name} is not available on {backend.name}, and is not used.")

    def replace_weights(self, weights: dict[str, Value]) -> None:
        with self._lock:
            self.plan.model.weights.update(weights)
            self._variants.clear()
            self._compiled_programs.clear()
            self.refits += 1

    def variant(self, shapes: tuple[Shape, ...]) -> Variant:
        def make() -> Variant:
            opset, ranges = opset_of(self.plan.model), self.plan.int8_ranges
            g = QuantizingGraph(opset, ranges) if "INT8" in self._precisions else Graph(opset)
            inputs, outputs = load(self.plan.model, dict(zip(self._inputs, shapes)), g)
            return Variant(inputs, outputs)

        return self._cached(self._variants, shapes, make)

    def program(self, variant: Variant) -> backends.Program:
        def run_on(backend: backends.Backend) -> backends.Program:
            if backend.name != self.backend.name:
                self._use(backend)
            return self._compiled(variant)

        with self._lock:
            if self._compiled_programs:  # the back end is settled
                return self._compiled(variant)
            return backends.attempt(run_on, self._logger)

    def _compiled(self, variant: Variant) -> backends.Program:
        backend, model = self.backend, self.plan.model
        # One program that takes any shape saves compiling, and a copy of the weights, for each.
        is_general = backend.takes_any_shape and not all(
            value.is_static for value in self._inputs.values()
        )

        def make() -> backends.Program:
            if is_general:
                return backend.compile(model, self._precisions)
            log_info(self._logger, f"Compiling for the input shapes {variant.shapes}.")
            static = export(opset_of(model), variant.inputs, variant.outputs)
            return backend.compile(static, self._precisions)

        key = _device.current().index(), is_general or variant.shapes
        return self._cached(self._compiled_programs, key, make)

    def _cached(self, cache: dict[object, T], key: object, make: Callable[[], T]) -> T:
        with self._lock:
            item = cache[key] = cache.pop(key) if key in cache else make()
            if len(cache) > _CACHED_SHAPES:
                del cache[next(iter(cache))]  # the least recently used
            return item
