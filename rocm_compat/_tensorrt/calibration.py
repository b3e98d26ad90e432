"""INT8 calibrators and their cache, and measuring the range of each tensor."""

from __future__ import annotations

import inspect
import math
import struct
from typing import Any, Mapping

from .._device import buffer_span, current
from .backends import attempt, byte_size
from .enums import CalibrationAlgoType
from .graph import Graph, GraphError, Model, Shape, export, load
from .graph.model import opset_of, upstream
from .graph.quantizing import LEVELS, QUANTIZED
from .graph.value import FLOAT, FLOATS
from .logger import ILogger, call_back, log_info, log_warning

# The lines that follow are as in TensorRT's caches. The header is not, so TensorRT ignores ours.
_CACHE_HEADER = "ROCM_COMPAT-1-MinMaxCalibration"


class IInt8Calibrator:
    _algorithm = CalibrationAlgoType.ENTROPY_CALIBRATION_2

    def get_algorithm(self) -> Any:
        return self._algorithm

    def get_batch_size(self) -> int:
        return 1

    def get_batch(self, names: list[str]) -> list[int] | None:
        raise NotImplementedError(f"{type(self).__name__} must define get_batch(names)")

    def read_calibration_cache(self) -> bytes | None:
        return None

    def write_calibration_cache(self, cache: bytes) -> None:
        pass


class IInt8EntropyCalibrator2(IInt8Calibrator):
    pass


class IInt8EntropyCalibrator(IInt8Calibrator):
    _algorithm = CalibrationAlgoType.ENTROPY_CALIBRATION


class IInt8LegacyCalibrator(IInt8Calibrator):
    _algorithm = CalibrationAlgoType.LEGACY_CALIBRATION


class IInt8MinMaxCalibrator(IInt8Calibrator):
    _algorithm = CalibrationAlgoType.MINMAX_CALIBRATION


def calibrate(
    calibrator: IInt8Calibrator,
    model: Model,
    shapes: Mapping[str, Shape],
    implicit_batch: bool,
    logger: ILogger,
) -> dict[str, float]:
    """The largest magnitude of each tensor that can be quantized, from the cache or the data."""
    inputs, outputs = load(model, shapes)
    operands = dict(inputs)
    for value in upstream(outputs.values()):
        if value.node and value.node.proto.op_type in QUANTIZED:
            sources = [value.node.inputs[name] for name in value.node.proto.input[:2]]
            operands.update({v.label: v for v in sources if v.weights is None})
    operands = {name: value for name, value in operands.items() if value.dtype in FLOATS}

    cached = _read_cache(_ask_for_cache(calibrator))
    if any(name in cached for name in operands):
        log_info(logger, "Using the ranges in the calibration cache.")
        return {name: cached[name] for name in operands if name in cached}

    g = Graph(opset_of(model))
    peaks = {
        f"peak of {name}": g.op("ReduceMax", g.op("Abs", g.cast(value, FLOAT)))
        for name, value in operands.items()
    }
    meter = export(g.opset, inputs, peaks)
    program = attempt(lambda backend: backend.compile(meter, ()), logger) if peaks else None
    samples = (call_back(calibrator, "get_batch_size") or 1) if implicit_batch else 1
    ranges, batches = dict.fromkeys(operands, 0.0), 0
    while addresses := _ask_for_batch(calibrator, list(inputs)):
        if len(addresses) != len(inputs):
            raise GraphError(f"get_batch gave {len(addresses)} addresses for {len(inputs)} inputs")
        current().synchronize()
        batches += 1
        for sample in range(samples if program else 0):
            assert program
            batch = [int(a) + sample * byte_size(v) for a, v in zip(addresses, inputs.values())]
            for name, peak in zip(operands, program.evaluate(list(inputs.values()), batch)):
                ranges[name] = max(ranges[name], peak.item())
    if not batches:
        raise GraphError("the INT8 calibrator gave no batch, and no cache for this network")
    if call_back(calibrator, "get_algorithm") != CalibrationAlgoType.MINMAX_CALIBRATION:
        log_warning(
            logger, "INT8 is calibrated by each tensor's largest value: check the accuracy."
        )
    ranges = {name: peak for name, peak in ranges.items() if math.isfinite(peak)}
    lines = [f"{name}: {struct.pack('>f', peak / LEVELS).hex()}" for name, peak in ranges.items()]
    cache = "\n".join([_CACHE_HEADER, *lines, ""]).encode()
    is_oldest = _required_arguments(calibrator.write_calibration_cache) == 2
    arguments = buffer_span(cache) if is_oldest else [memoryview(cache)]
    call_back(calibrator, "write_calibration_cache", *arguments)
    return _read_cache(cache)


def _required_arguments(method: Any) -> int:
    """Tells the signatures of TensorRT 5 and earlier from today's."""
    parameters = inspect.signature(method).parameters.values()
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)


def _ask_for_batch(calibrator: IInt8Calibrator, names: list[str]) -> Any:
    count = _required_arguments(calibrator.get_batch)
    if count == 2:  # get_batch(bindings, names) fills the list, and returns it or True
        bindings = [0] * len(names)
        result = call_back(calibrator, "get_batch", bindings, names)
        return bindings if result is True else result
    takes_names = bool(inspect.signature(calibrator.get_batch).parameters)
    return call_back(calibrator, "get_batch", *[names] * takes_names)


def _ask_for_cache(calibrator: IInt8Calibrator) -> Any:
    length = [0] * _required_arguments(calibrator.read_calibration_cache)
    return call_back(calibrator, "read_calibration_cache", *length)


def _read_cache(cache: Any) -> dict[str, float]:
    if cache is None:
        return {}
    text = cache if isinstance(cache, str) else bytes(cache).decode(errors="replace")
    if not text.startswith(("TRT-", _CACHE_HEADER)):
        return {}
    try:
        rows = [line.rsplit(": ", 1) for line in text.splitlines()[1:] if line]
        return {
            name: struct.unpack(">f", bytes.fromhex(scale.zfill(8)))[0] * LEVELS
            for name, scale in rows
        }
    except (ValueError, struct.error):
        return {}
