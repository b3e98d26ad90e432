"""Times the TensorRT adapter beside ONNX Runtime, and watches its memory. See docs/tensorrt.md."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

os.environ["ROCM_COMPAT_TRT_BACKEND"] = "cpu"
from rocm_migrate.rocm_compat import tensorrt as trt
from rocm_migrate.rocm_compat.pycuda import driver as cuda

MOST_OF_DIRECT, MOST_GROWTH_KB = 1.05, 256
TURNS, WARM_UP, CALLS = 30, 2_500, 10_000
RANDOM = np.random.default_rng(0)


class Model:
    """An ONNX model with random weights, built one operator at a time from the input `x`."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._weights: list[Any] = []

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        self._nodes.append(helper.make_node(op, inputs, [f"t{len(self._nodes)}"], **attributes))
        return str(self._nodes[-1].output[0])

    def weights(self, *shape: int) -> str:
        array = RANDOM.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype("float32")
        self._weights.append(numpy_helper.from_array(array, f"w{len(self._weights)}"))
        return str(self._weights[-1].name)

    def convolve(self, x: str, channels: int, maps: int, size: int, stride: int = 1) -> str:
        weights = self.weights(maps, channels, size, size), self.weights(maps)
        return self.add("Conv", x, *weights, strides=[stride] * 2, pads=[size // 2] * 4)

    def serialize(self, *shape: int | str) -> bytes:
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)
        y = helper.make_tensor_value_info(self._nodes[-1].output[0], TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "benchmark", [x], [y], self._weights)
        opsets = [helper.make_opsetid("", 17)]
        return bytes(
            helper.make_model(graph, ir_version=8, opset_imports=opsets).SerializeToString()
        )


def resnet18() -> bytes:
    """With batch normalization folded into the convolutions, as exporters leave it."""
    model, channels = Model(), 64
    x = model.add("Relu", model.convolve("x", 3, channels, 7, 2))
    x = model.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for maps in (64, 64, 128, 128, 256, 256, 512, 512):
        y = model.add("Relu", model.convolve(x, channels, maps, 3, maps // channels))
        shortcut = x if maps == channels else model.convolve(x, channels, maps, 1, 2)
        x = model.add("Relu", model.add("Add", model.convolve(y, maps, maps, 3), shortcut))
        channels = maps
    x = model.add("Flatten", model.add("GlobalAveragePool", x))
    model.add("Gemm", x, model.weights(1000, channels), model.weights(1000), transB=1)
    return model.serialize(1, 3, 224, 224)


def through_adapter(model: bytes, largest: tuple[int, ...]) -> Callable[[Any], Any]:
    """A whole call as programs make it: set the shape, copy in, run, copy out, wait."""
    builder = trt.Builder(trt.Logger())
    network, config = builder.create_network(), builder.create_builder_config()
    trt.OnnxParser(network, builder.logger).parse(model)
    profile = builder.create_optimization_profile()
    profile.set_shape("x", (1, *largest[1:]), largest, largest)
    config.add_optimization_profile(profile)
    context = builder.build_engine(network, config).create_execution_context()
    source, target, stream = (
        cuda.mem_alloc(4 * trt.volume(largest)),
        cuda.mem_alloc(4000),
        cuda.Stream(),
    )

    def call(x: Any) -> Any:
        context.set_input_shape("x", x.shape)
        y = np.empty(tuple(context.get_binding_shape(1)), "float32")
        cuda.memcpy_htod_async(source, x, stream)
        context.execute_async_v2([int(source), int(target)], stream.handle)
        cuda.memcpy_dtoh_async(y, target, stream)
        stream.synchronize()
        return y

    return call


def time_ratio() -> float:
    model, x = resnet18(), RANDOM.normal(size=(1, 3, 224, 224)).astype("float32")
    session, adapter = onnxruntime.InferenceSession(model), through_adapter(model, x.shape)
    calls = [lambda: adapter(x), lambda: session.run(None, {"x": x})[0]]
    np.testing.assert_allclose(calls[0](), calls[1](), rtol=1e-4, atol=1e-4)
    seconds: tuple[list[float], list[float]] = [], []
    for _ in range(TURNS):  # in turns, so that a change in load falls on both
        for call, times in zip(calls, seconds, strict=True):
            time.sleep(0.2)  # the other session's threads spin for a while after a run
            call()
            for _ in range(10):
                start = time.perf_counter()
                call()
                times.append(time.perf_counter() - start)
    ours, direct = (1000 * statistics.median(times) for times in seconds)
    print(f"ResNet-18: adapter {ours:.2f} ms, ONNX Runtime {direct:.2f} ms, {ours / direct:.3f}x")
    return ours / direct


def resident_kilobytes() -> int:
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024


def memory_growth() -> int:
    model = Model()
    model.add("Relu", model.add("MatMul", "x", model.weights(16, 8)))
    call = through_adapter(model.serialize("batch", 16), (4, 16))
    sizes = []
    for count in (WARM_UP, CALLS, CALLS, CALLS):
        for index in range(count):  # the batch changes each time, so every call binds anew
            call(np.ones((1 + index % 4, 16), "float32"))
        sizes.append(resident_kilobytes())
    # A leak shows in every round. ONNX Runtime by itself grows once, some seconds after its import.
    growth = statistics.median_low(after - before for before, after in pairwise(sizes))
    print(f"Small model: {growth} KB more resident memory after {CALLS:,} calls")
    return growth


if __name__ == "__main__":
    growth, ratio = memory_growth(), time_ratio()
    sys.exit(growth > MOST_GROWTH_KB or ratio > MOST_OF_DIRECT)
