"""Builds and runs networks through the adapter, on whichever back end the process has."""

import platform
import sys

import numpy as np
import onnx
from onnx import helper, numpy_helper

from rocm_migrate.rocm_compat import _shims
from rocm_migrate.rocm_compat import _tensorrt as trt
from rocm_migrate.rocm_compat._pycuda import driver as cuda
from tests.support import TOOLS, missing

ON_MIGRAPHX = _shims.forced_backend() in ("migraphx", "onnxruntime")
EXPLICIT_BATCH = 1 << int(trt.NetworkDefinitionCreationFlag.EXPLICIT_BATCH)
ROCM = TOOLS / "rocm/root/usr"
BF16 = helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16)
_DTYPES = {np.dtype(trt.nptype(t)): t for t in trt.DataType if t not in (trt.fp8, trt.bfloat16)}


def python_with_rocm():
    """A command for this Python on the toolchain's libraries, which need their own glibc.

    `rocm-run` would hide a Python that lives in /usr, so the toolchain's loader starts it.
    """
    libraries = ROCM / f"lib/{platform.machine()}-linux-gnu"
    if not (libraries / "libmigraphx_c.so.3").exists():
        missing("MIGraphX")
    loader = next(libraries.glob("ld-linux-*"))
    return [loader, "--library-path", f"{libraries}:{libraries}/migraphx/lib", sys.executable]


class Log(trt.ILogger):
    def __init__(self):
        self.messages = []

    def log(self, severity, msg):
        self.messages.append((severity, msg))

    def text(self, severity=trt.ILogger.ERROR):
        return "\n".join(message for level, message in self.messages if level == severity)


class Build:
    """A builder with its network, its settings and its log."""

    def __init__(self, model=None, flags=EXPLICIT_BATCH):
        self.log = Log()
        self.builder = trt.Builder(self.log)
        self.network = self.builder.create_network(flags)
        self.config = self.builder.create_builder_config()
        self.parser = trt.OnnxParser(self.network, self.log)
        if model is not None:
            assert self.parser.parse(model.SerializeToString()), self.log.text()

    def add_inputs(self, *arrays):
        add = self.network.add_input
        return [add(f"x{i}", _DTYPES[a.dtype], a.shape) for i, a in enumerate(arrays)]

    def add_profile(self, **limits):
        profile = self.builder.create_optimization_profile()
        for name, shapes in limits.items():
            profile.set_shape(name, *shapes)
        self.config.add_optimization_profile(profile)

    def mark(self, *layers):
        for layer in layers:
            for index in range(layer.num_outputs):
                self.network.mark_output(layer.get_output(index))

    def serialized(self):
        return self.builder.build_serialized_network(self.network, self.config)

    def engine(self):
        content = self.serialized()
        assert content is not None, self.log.text()
        return trt.Runtime(self.log).deserialize_cuda_engine(content)

    def run(self, *arrays):
        return infer(self.engine().create_execution_context(), *arrays)


def infer(context, *arrays):
    """The outputs for these inputs, by way of device buffers."""
    engine = context.engine
    names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
    buffers = [cuda.to_device(np.array(array, order="C")) for array in arrays]
    for name, array in zip(names, arrays, strict=False):
        assert context.set_input_shape(name, array.shape)
    types = {name: engine.get_tensor_dtype(name) for name in names[len(arrays) :]}
    outputs = [
        np.empty(
            tuple(context.get_tensor_shape(name)), BF16 if t == trt.bfloat16 else trt.nptype(t)
        )
        for name, t in types.items()
    ]
    buffers += map(cuda.mem_alloc_like, outputs)
    for name, buffer in zip(names, buffers, strict=True):
        assert context.set_tensor_address(name, int(buffer))
    stream = cuda.Stream()
    assert context.execute_async_v3(stream.handle), engine._logger.messages
    for output, buffer in zip(outputs, buffers[len(arrays) :], strict=True):
        cuda.memcpy_dtoh_async(output, buffer, stream)
    stream.synchronize()
    return outputs


def model_of(nodes, inputs, outputs, weights=None, opset=17):
    """An ONNX model. An input is a shape of floats, or an array's type and a shape."""

    def declare(name, shape):
        dtype, shape = shape if isinstance(shape, tuple) else ("float32", shape)
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return helper.make_tensor_value_info(name, element, shape)

    graph = helper.make_graph(
        nodes,
        "test",
        [declare(*item) for item in inputs.items()],
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(array, name) for name, array in (weights or {}).items()],
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", opset)])


def random(*shape, low=-2, high=2, seed=0):
    return np.random.default_rng([seed, *shape]).uniform(low, high, shape).astype("float32")


def having(layer, **settings):
    for name, value in settings.items():
        setattr(layer, name, value)
    return layer


def constant(network, values, dtype="float32"):
    array = np.asarray(values, dtype)
    return network.add_constant(array.shape, array).get_output(0)


def assert_close(actual, expected, tolerance=1e-4):
    expected = expected if isinstance(expected, list | tuple) else [expected]
    for result, wanted in zip(actual, map(np.asarray, expected), strict=True):
        assert (result.shape, result.dtype.kind) == (wanted.shape, wanted.dtype.kind)
        np.testing.assert_allclose(result, wanted, rtol=tolerance, atol=tolerance)


def check(define, expected, *arrays, oldest_opset=11):
    """`define(network, *tensors)` must give `expected`.

    It is tried in a network of its own, and after a parsed model with a dynamic batch, since a
    layer is then lowered to that model's operator set.
    """
    build = Build()
    layer = define(build.network, *build.add_inputs(*arrays))
    build.mark(layer)
    results = build.run(*arrays)
    assert_close(results, expected)
    assert [layer.get_output(i).shape for i in range(len(results))] == [r.shape for r in results]

    names = [f"x{index}" for index in range(len(arrays))]
    for opset in (oldest_opset, 21):
        inputs = {n: (a.dtype, list(a.shape)) for n, a in zip(names, arrays, strict=True)}
        inputs["x0"][1][0] = "batch"
        nodes = [helper.make_node("Identity", [name], [name + "'"]) for name in names]
        build = Build(model_of(nodes, inputs, [name + "'" for name in names], opset=opset))
        tensors = [build.network.get_output(index) for index in range(len(arrays))]
        for tensor in tensors:
            build.network.unmark_output(tensor)
        build.mark(define(build.network, *tensors))
        build.add_profile(x0=[arrays[0].shape] * 3)
        assert_close(build.run(*arrays), expected)
