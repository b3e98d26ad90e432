"""`python -m rocm_compat.trtexec`: NVIDIA's trtexec on NVIDIA, or else its main flags."""

from __future__ import annotations

import argparse
import importlib
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from typing import TYPE_CHECKING, Any, Sequence

if not __package__:  # run by its path: this folder must not hide the real `cuda` or `tensorrt`
    sys.path[0] = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    sys.exit(importlib.import_module("rocm_compat.trtexec").main())

from . import _shims, _unsupported
from ._packages import np

if TYPE_CHECKING:
    from . import _device  # noqa: F401
    from ._tensorrt import calibration, parser  # noqa: F401

PRECISIONS = ("fp16", "bf16", "int8", "fp8")
SWITCHES = (
    *PRECISIONS,
    "best",
    "skipInference",
    "buildOnly",
    "verbose",
    "dumpOutput",
    "refit",
    "stripWeights",
)
PATHS = ("onnx", "saveEngine", "loadEngine", "calib", "exportTimes", "exportOutput")
LISTS = ("minShapes", "optShapes", "maxShapes", "shapes", "loadInputs")
LISTS_OF_FORMATS = ("inputIOFormats", "outputIOFormats")
NUMBERS = {"iterations": 10, "warmUp": 200.0, "duration": 3.0, "avgRuns": 10, "device": 0}
# These tune TensorRT's own builder, scheduler or profiler.
WITHOUT_EFFECT = (
    "allocationStrategy allowGPUFallback avgTiming batch builderOptimizationLevel directIO "
    "dumpLayerInfo dumpProfile excludeLeanRuntime explicitBatch exposeDMA "
    "hardwareCompatibilityLevel heuristic idleTime infStreams maxAuxStreams maxBatch maxTactics "
    "memPoolSize minTiming monitorMemory noBuilderCache noCompilationCache noCudaGraph "
    "noDataTransfers noSpinWait noTF32 nvtxMode percentile precisionConstraints preview "
    "profilingVerbosity separateProfileRun sleepTime sparsity streams stronglyTyped tacticSources "
    "threads tilingOptimizationLevel timingCacheFile useCudaGraph useManagedMemory useSpinWait "
    "versionCompatible workspace"
)
REFUSED = {
    "useDLACore": _unsupported.DLA,
    "plugins": _unsupported.PLUGIN,
    "staticPlugins": _unsupported.PLUGIN,
    "dynamicPlugins": _unsupported.PLUGIN,
}
FLAGS = {*SWITCHES, *PATHS, *LISTS, *LISTS_OF_FORMATS, *NUMBERS, *WITHOUT_EFFECT.split(), "help"}

_TYPES = {"fp32": "float32", "fp16": "float16", "bf16": "bfloat16"}
_NVIDIA_FOLDER = "/usr/src/tensorrt/bin"


class _Failure(Exception):
    pass


def trtexec_command(command: Any) -> Any:
    """A trtexec command, as a list or a string, that runs this module unless on NVIDIA."""
    if _shims.uses_nvidia():
        return command
    program = [sys.executable, os.path.abspath(__file__)]
    if not isinstance(command, str):
        return type(command)([*program, *command[1:]])
    quoted = subprocess.list2cmdline(program) if os.name == "nt" else shlex.join(program)
    return quoted + command.lstrip()[len(command.split()[0]) :]


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if _shims.uses_nvidia():
            return _run_nvidias(arguments)
        _build_and_run(_parse(arguments))
    except (_Failure, ImportError, OSError, RuntimeError, ValueError) as error:
        print(f"[E] {error}", file=sys.stderr)
        print("&&&& FAILED TensorRT.trtexec")
        return 1
    print("&&&& PASSED TensorRT.trtexec")
    return 0


def _run_nvidias(arguments: Sequence[str]) -> int:
    program = shutil.which("trtexec") or shutil.which("trtexec", path=_NVIDIA_FOLDER)
    if program is None:
        raise _Failure(f"NVIDIA's trtexec is neither on PATH nor in {_NVIDIA_FOLDER}")
    return subprocess.call([program, *arguments])


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("trtexec", description=__doc__, allow_abbrev=False)
    for name in SWITCHES:
        parser.add_argument("--" + name, action="store_true")
    for name in PATHS:
        parser.add_argument("--" + name, metavar="FILE")
    for name in LISTS:
        parser.add_argument("--" + name, type=_named_values, default={}, metavar="NAME:VALUE,...")
    for name in LISTS_OF_FORMATS:
        parser.add_argument("--" + name, metavar="TYPE:chw,...")
    for name, default in NUMBERS.items():
        parser.add_argument("--" + name, type=type(default), default=default)
    for name in (*WITHOUT_EFFECT.split(), *REFUSED):
        parser.add_argument("--" + name, nargs="?", const="", help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    for name, advice in REFUSED.items():
        if vars(options)[name] is not None:
            raise _Failure(f"--{name}: {advice}")
    for name in WITHOUT_EFFECT.split():
        if vars(options)[name] is not None:
            print(f"[I] --{name} has no effect here")
    if bool(options.onnx) == bool(options.loadEngine):
        raise _Failure("give either --onnx or --loadEngine")
    return options


def _named_values(text: str) -> dict[str, str]:
    pairs = (item.rsplit(":", 1) for item in text.split(","))
    return {name.strip("'\""): value for name, value in pairs}


def _shape(text: str) -> tuple[int, ...]:
    return () if text == "scalar" else tuple(map(int, text.split("x")))


def _build_and_run(options: argparse.Namespace) -> None:
    trt = _shims.shared("_tensorrt")
    logger = trt.Logger(trt.Logger.VERBOSE if options.verbose else trt.Logger.INFO)
    _shims.shared("_device").current().select(options.device)
    if options.onnx:
        engine = _build(trt, logger, options)
    else:
        with open(options.loadEngine, "rb") as file:
            engine = trt.Runtime(logger).deserialize_cuda_engine(file.read())
    if engine is None:
        raise _Failure(f"no engine could be made from {options.onnx or options.loadEngine}")
    if options.saveEngine:
        with open(options.saveEngine, "wb") as file:
            file.write(engine.serialize())
    if not (options.skipInference or options.buildOnly):
        _run(trt, engine, options)


def _build(trt: Any, logger: Any, options: argparse.Namespace) -> Any:
    builder = trt.Builder(logger)
    network, config = builder.create_network(), builder.create_builder_config()
    if not trt.OnnxParser(network, logger).parse_from_file(options.onnx):
        return None
    for name in PRECISIONS:
        if vars(options)[name] or (options.best and name in ("fp16", "int8")):
            config.set_flag(trt.BuilderFlag[name.upper()])
    if options.refit or options.stripWeights:
        config.set_flag(trt.BuilderFlag.REFIT)
    if options.calib:
        with open(options.calib, "rb") as file:
            cache = file.read()
        members = {"read_calibration_cache": lambda _: cache, "get_batch": lambda *_: None}
        config.int8_calibrator = type("Cached", (trt.IInt8EntropyCalibrator2,), members)()
    inputs = [network.get_input(index) for index in range(network.num_inputs)]
    outputs = [network.get_output(index) for index in range(network.num_outputs)]
    _set_types(trt, inputs, options.inputIOFormats)
    _set_types(trt, outputs, options.outputIOFormats)

    profile = builder.create_optimization_profile()
    best = {**options.shapes, **options.optShapes}
    _require_inputs([*best, *options.minShapes, *options.maxShapes], [t.name for t in inputs])
    for tensor in inputs:
        opt = _shape(best[tensor.name]) if tensor.name in best else tuple(map(abs, tensor.shape))
        if tensor.name not in best and -1 in tensor.shape:
            print(f"[W] No shape was given for {tensor.name}, so it is {opt}")
        low, high = (
            _shape(limits[tensor.name]) if tensor.name in limits else opt
            for limits in (options.minShapes, options.maxShapes)
        )
        profile.set_shape(tensor.name, low, opt, high)
    config.add_optimization_profile(profile)
    return builder.build_engine(network, config)


def _require_inputs(names: Sequence[str], inputs: Sequence[str]) -> None:
    for name in names:
        if name not in inputs:
            raise _Failure(f"there is no input {name!r}; the inputs are {', '.join(inputs)}")


def _set_types(trt: Any, tensors: list[Any], formats: str | None) -> None:
    items = formats.split(",") if formats else []
    if len(items) not in (0, 1, len(tensors)):
        raise _Failure(f"{formats} must give one format, or one for each of {len(tensors)} tensors")
    for tensor, item in zip(tensors, items * len(tensors)):
        name, _, layouts = item.partition(":")
        dtype = getattr(trt, _TYPES.get(name, name), None)
        if not isinstance(dtype, trt.DataType) or "chw" not in layouts.split("+"):
            raise _Failure(f"the format {item} is not supported: use one such as fp16:chw")
        tensor.dtype = dtype


def _run(trt: Any, engine: Any, options: argparse.Namespace) -> None:
    device, context = _shims.shared("_device").current(), engine.create_execution_context()
    names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
    inputs = [name for name in names if engine.binding_is_input(name)]
    _require_inputs([*options.shapes, *options.loadInputs], inputs)
    for name in inputs:
        shape = engine.get_tensor_profile_shape(name, 0)[1]
        shape = _shape(options.shapes[name]) if name in options.shapes else shape
        if not context.set_input_shape(name, shape):
            raise _Failure(f"the engine does not take that shape for {name}")
    arrays, addresses = {}, {}
    for name in names:
        shape, dtype = tuple(context.get_tensor_shape(name)), engine.get_tensor_dtype(name)
        if -1 in shape:
            raise _Failure(f"the size of {name} depends on the data: use --skipInference")
        array = arrays[name] = _contents(shape, trt.nptype(dtype), options.loadInputs.get(name))
        addresses[name] = device.allocate(array.nbytes)
        device.copy(addresses[name], array.ctypes.data, array.nbytes)
        context.set_tensor_address(name, addresses[name])

    def measure(least_runs: int, least_seconds: float) -> list[float]:
        times: list[float] = []
        end = time.perf_counter() + least_seconds
        while len(times) < least_runs or time.perf_counter() < end:
            start = time.perf_counter()
            if not context.execute_async_v3(0):
                raise _Failure("inference failed")
            device.synchronize_stream(0)
            times.append((time.perf_counter() - start) * 1000)
        return times

    measure(1, options.warmUp / 1000)
    times = measure(max(options.iterations, 1), options.duration)
    outputs = {name: arrays[name] for name in names if name not in inputs}
    for name, array in outputs.items():
        device.copy(array.ctypes.data, addresses[name], array.nbytes)
    _report(times, outputs, options)


def _contents(shape: tuple[int, ...], dtype: Any, path: str | None) -> Any:
    if path is None:
        return np.array(np.random.default_rng(0).uniform(-1, 1, shape), dtype)
    array = np.empty(shape, dtype)
    if os.path.getsize(path) != array.nbytes:
        raise _Failure(f"{path} has {os.path.getsize(path)} bytes, but {array.nbytes} are needed")
    return np.fromfile(path, dtype).reshape(shape)


def _report(times: list[float], outputs: dict[str, Any], options: argparse.Namespace) -> None:
    last = times[-max(options.avgRuns, 1) :]
    print(f"[I] Average on {len(last)} runs - GPU latency: {statistics.mean(last):g} ms")
    print(f"[I] Throughput: {1000 / statistics.mean(times):g} qps")
    measures = (min, max, statistics.mean, statistics.median)
    figures = ", ".join(f"{measure.__name__} = {measure(times):g} ms" for measure in measures)
    print(f"[I] Latency: {figures}")
    records = [
        {"name": name, "dimensions": "x".join(map(str, a.shape)), "values": a.ravel().tolist()}
        for name, a in outputs.items()
    ]
    if options.dumpOutput:
        for record in records:
            print(f"[I] {record['name']}: ({record['dimensions']})")
            print("[I]", *(f"{value:g}" for value in record["values"]))
    timings = [{"computeMs": time, "latencyMs": time} for time in times]
    for path, content in ((options.exportOutput, records), (options.exportTimes, timings)):
        if path:
            with open(path, "w", encoding="utf-8") as file:
                json.dump(content, file)


if __name__ == "__main__":
    sys.exit(main())
