"""Replaces the weights of a built engine. Its programs are then compiled again."""

from __future__ import annotations

from typing import Any

from .. import _device
from .._device import Location, buffer_span
from .._packages import np
from .engine import ICudaEngine
from .enums import ErrorCode, TensorLocation, WeightsRole
from .foundation import Sealed, Weights, from_onnx
from .graph import Graph, GraphError, Model, Value
from .graph.builder import subgraphs
from .graph.value import FLOATS, Origin, numpy_type
from .logger import ILogger, fails_with
from .parser import ModelReader, ParserError


class Refitter(Sealed):
    error_recorder = None
    max_threads = 1
    weights_validation = True
    logger = property(lambda self: self._logger)

    def __init__(self, engine: ICudaEngine, logger: ILogger) -> None:
        if not engine.refittable:
            raise TypeError("this engine cannot be refitted: build it with BuilderFlag.REFIT")
        self._engine, self._logger = engine, logger
        self._origins: dict[str, Origin] = engine._plan.refittable or {}
        self._keys: dict[object, list[str]] = {}  # by name, and by layer and role
        for key, origin in self._origins.items():
            self._keys.setdefault(origin.name, []).append(key)
            self._keys.setdefault((origin.layer, origin.role), []).append(key)
        self._given: dict[str, tuple[Weights, Any]] = {}  # read only when the refit happens

    def get_all_weights(self) -> list[str]:
        return list(dict.fromkeys(origin.name for origin in self._origins.values()))

    def get_all(self) -> tuple[list[str], list[Any]]:
        pairs = dict.fromkeys((origin.layer, origin.role) for origin in self._origins.values())
        return [layer for layer, _ in pairs], [WeightsRole[role] for _, role in pairs]

    def get_missing_weights(self) -> list[str]:
        """No weights are merged with others, so each can be replaced alone."""
        return []

    def get_missing(self) -> tuple[list[str], list[Any]]:
        return [], []

    @fails_with(False)
    def set_weights(self, layer_name: str, role: Any, weights: Any) -> bool:
        return self._set((layer_name, WeightsRole(role).name), weights, TensorLocation.HOST)

    @fails_with(False)
    def set_named_weights(
        self, name: str, weights: Any, location: Any = TensorLocation.HOST
    ) -> bool:
        return self._set(name, weights, location)

    @fails_with(False)
    def unset_named_weights(self, weights_name: str) -> bool:
        return all(self._given.pop(key, None) for key in self._find(weights_name))

    @fails_with(Weights)
    def get_named_weights(self, weights_name: str) -> Weights:
        return self._given.get(self._find(weights_name)[0], (Weights(),))[0]

    @fails_with(TensorLocation.HOST)
    def get_weights_location(self, weights_name: str) -> Any:
        return self._given.get(self._find(weights_name)[0], (None, TensorLocation.HOST))[1]

    @fails_with(Weights)
    def get_weights_prototype(self, weights_name: str) -> Weights:
        old = self._engine._plan.model.weights[self._find(weights_name)[0]]
        return Weights(old.array())

    @fails_with(False)
    def refit_cuda_engine(self) -> bool:
        device, replacements = _device.current(), {}
        device.synchronize()  # runs with the old weights, and copies of the new, may be queued
        for key, (weights, location) in self._given.items():
            old, array = self._engine._plan.model.weights[key], weights.numpy()
            if location == TensorLocation.DEVICE:
                address, array = array.ctypes.data, np.empty_like(array)
                start, size = buffer_span(array)
                device.copy(start, address, size, (Location.HOST, Location.DEVICE))
            content = array.astype(numpy_type(old.dtype)).reshape(old.dims)
            replacements[key] = Value.constant(content)
        self._engine._programs.replace_weights(replacements)
        return True

    def refit_cuda_engine_async(self, stream_handle: Any) -> bool:
        return self.refit_cuda_engine()

    def _find(self, name: object) -> list[str]:
        if name not in self._keys:
            raise GraphError(f"the engine has no refittable weights {name!r}")
        return self._keys[name]

    def _set(self, name: object, weights: Any, location: Any) -> bool:
        weights = Weights(weights)
        for key in self._find(name):
            old = self._engine._plan.model.weights[key]
            wanted = int(np.prod(old.dims)), from_onnx(old.dtype)
            if (weights.size, weights.dtype) != wanted:
                raise GraphError(
                    f"{name!r} needs {wanted[0]} values of {wanted[1]}, "
                    f"not {weights.size} of {weights.dtype}"
                )
            self._given[key] = weights, location
        return True


class OnnxParserRefitter(ModelReader):
    def __init__(self, refitter: Refitter, logger: ILogger) -> None:
        super().__init__(logger)
        self._refitter = refitter

    def refit_from_bytes(self, model: Any, path: str | None = None) -> bool:
        return self._read(model, path, self._give_weights)

    def refit_from_file(self, model: str) -> bool:
        return self._read(None, model, self._give_weights)

    def _give_weights(self, model: Model) -> None:
        weights = dict(model.weights)
        for node in model.graph.node:
            if node.op_type == "Constant":
                weights[node.output[0]] = Graph().add(node, {})[0]
            if any(w.data_type in FLOATS for inner in subgraphs(node) for w in inner.initializer):
                message = f"weights inside {node.op_type} cannot be refitted: build a new engine"
                raise ParserError(ErrorCode.REFIT_FAILED, message)
        for name in self._refitter.get_all_weights():
            if name not in weights:
                raise ParserError(ErrorCode.REFIT_FAILED, f"the model has no weights {name!r}")
            try:
                self._refitter._set(name, weights[name].array(), TensorLocation.HOST)
            except GraphError as error:
                raise ParserError(ErrorCode.REFIT_FAILED, str(error)) from None
