"""Building, profiles, bindings, and TensorRT's ways of failing."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from onnx.helper import make_node

from tests.tensorrt.harness import (
    ON_MIGRAPHX,
    Build,
    assert_close,
    cuda,
    having,
    infer,
    model_of,
    random,
    trt,
)

W = random(3, 2)


def product(*profiles):
    build = Build(model_of([make_node("MatMul", "xw", "y")], {"x": ["n", 3]}, "y", {"w": W}))
    for sizes in profiles or [(1, 2, 4)]:
        build.add_profile(x=[(size, 3) for size in sizes])
    return build


class Allocator(trt.IOutputAllocator):
    def reallocate_output(self, tensor_name, memory, size, alignment):
        self.memory = cuda.mem_alloc(size)
        return int(self.memory)

    def notify_shape(self, tensor_name, shape):
        self.shape = tuple(shape)


def test_both_spellings_describe_the_same_tensors():
    engine = product().engine()
    assert list(engine) == ["x", "y"] == [engine.get_tensor_name(i) for i in range(2)]
    assert (engine.num_bindings, engine.num_io_tensors, engine["y"], engine[0]) == (2, 2, 1, "x")
    assert engine.get_binding_shape(1) == engine.get_tensor_shape("y") == [-1, 2]
    assert engine.get_binding_dtype("y") == engine.get_tensor_dtype("y") == trt.float32
    assert engine.binding_is_input(0) and engine.get_tensor_mode("y") == trt.TensorIOMode.OUTPUT
    assert engine.get_profile_shape(0, 0) == [(1, 3), (2, 3), (4, 3)]
    assert engine.get_binding_index("z") == -1
    report = engine.create_engine_inspector().get_engine_information(
        trt.LayerInformationFormat.JSON
    )
    assert [layer["LayerType"] for layer in json.loads(report)["Layers"]] == ["MatMul"]


def test_each_profile_has_its_own_limits_and_bindings():
    engine = product((1, 1, 2), (5, 6, 8)).engine()
    assert list(engine) == ["x", "y", "x [profile 1]", "y [profile 1]"]
    context, x = engine.create_execution_context(), random(6, 3)
    assert not context.set_binding_shape(0, x.shape)
    context.active_optimization_profile = 1
    assert context.set_binding_shape(2, x.shape)
    buffers = cuda.to_device(x), cuda.mem_alloc(48)
    assert context.execute_v2([0, 0, *map(int, buffers)])
    assert_close([cuda.from_device(buffers[1], (6, 2), "float32")], x @ W)


def test_another_profiles_binding_cannot_replace_a_tensors_address():
    build = product((1, 1, 2), (5, 6, 8))
    context = build.engine().create_execution_context()
    for address, name in enumerate(context.engine, 1):
        context.set_tensor_address(name, address)
    assert context.get_tensor_address("x") == 1
    assert "ROCM_COMPAT_TRT_VERSION=10" in build.log.text()


def test_a_call_of_tensorrt_8_is_told_once_of_int64_bindings():
    build = Build(model_of([make_node("Neg", "x", "y")], {"x": ("int64", [2])}, "y"))
    context, buffers = build.engine().create_execution_context(), [cuda.mem_alloc(16) for _ in "xy"]
    build.log.messages.clear()
    assert context.execute_async_v2(buffers, 0) and context.execute_async_v2(buffers, 0)
    assert build.log.text(trt.ILogger.WARNING).count("x, y: bound as INT64") == 1


def test_a_program_is_compiled_once_for_each_shape():
    build = product()
    context = build.engine().create_execution_context()
    for rows in (1, 4, 1, 4):
        assert_close(infer(context, random(rows, 3)), random(rows, 3) @ W)
    assert build.log.text(trt.ILogger.INFO).count("Compiling") == (2 if ON_MIGRAPHX else 0)


def test_contexts_run_side_by_side_in_threads():
    engine = product().engine()

    def work(seed):
        context, x = engine.create_execution_context(), random(1 + seed % 2, 3, seed=seed)
        for _ in range(10):
            assert_close(infer(context, x), x @ W)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_an_implicit_batch():
    build, x = Build(flags=0), random(3, 2, 2, 2)
    build.builder.max_batch_size = 4
    build.mark(build.network.add_softmax(*build.add_inputs(x[0])))
    context = build.engine().create_execution_context()
    buffers = cuda.to_device(x), cuda.mem_alloc_like(x)
    assert context.execute(batch_size=3, bindings=list(map(int, buffers)))
    expected = np.exp(x) / np.exp(x).sum(1, keepdims=True)
    assert_close([cuda.from_device(buffers[1], x.shape, "float32")], expected)
    assert context.execute(5, list(map(int, buffers))) is False


@pytest.mark.skipif(not ON_MIGRAPHX, reason="only MIGraphX ignores these")
def test_a_setting_that_migraphx_would_ignore_is_refused():
    statistics = {name: np.ones(2, "float32") for name in "sbmv"}
    norm = make_node("BatchNormalization", ["x", *statistics], list("ypq"), training_mode=1)
    fold = make_node("SpaceToDepth", ["x"], ["y"], blocksize=2, mode="CRD")
    for node, weights, opset in ((norm, statistics, 17), (fold, None, 28)):
        build = Build(model_of([node], {"x": [1, 2, 2, 2]}, "y", weights, opset))
        assert build.serialized() is None and f"would ignore {node.op_type}" in build.log.text()


def test_a_size_that_depends_on_the_data():
    build, x = Build(), np.float32([[0, 3], [2, 0]])
    build.mark(build.network.add_non_zero(*build.add_inputs(x)))
    if ON_MIGRAPHX:
        assert build.serialized() is None and "would pad it" in build.log.text()
        return
    context, buffer = build.engine().create_execution_context(), cuda.to_device(x)
    name, allocator = context.engine[1], Allocator()
    assert context.get_tensor_shape(name) == (2, -1)
    context.set_tensor_address("x0", int(buffer))
    context.set_output_allocator(name, allocator)
    assert context.execute_async_v3(0)
    assert_close(
        [cuda.from_device(allocator.memory, allocator.shape, "int32")], np.array(x.nonzero())
    )


def test_padding_inside_a_model_never_gives_a_wrong_answer():
    nodes = [make_node("NonZero", "x", "i"), make_node("Gather", "xi", "t")]
    build = Build(model_of([*nodes, make_node("ReduceSum", "t", "y")], {"x": [3]}, "y"))
    if ON_MIGRAPHX:
        assert build.serialized() is None and "NonZero" in build.log.text()
    else:
        assert_close(build.run(np.float32([5, 0, 1])), np.float32([[6]]))


@pytest.mark.parametrize(
    ("define", "words"),
    [
        (lambda n, x: n.add_convolution_nd(x, 2, (1, 1), W[0]), "the kernel has 2 values"),
        (
            lambda n, x: having(n.add_shuffle(x), reshape_dims=(5, -1)),
            "(1, 3, 2, 2)",
        ),
        (lambda n, x: n.add_slice(x, [0] * 4, [1, 4, 2, 2], [1] * 4), "do not fit axis 1"),
        (lambda n, x: n.add_reduce(x, trt.ReduceOperation.SUM, 16, False), "rank 4"),
    ],
)
def test_a_bad_layer_fails_the_build_by_name(define, words):
    build = Build()
    build.mark(having(define(build.network, *build.add_inputs(random(1, 3, 2, 2))), name="culprit"))
    assert build.serialized() is None
    assert "culprit" in build.log.text() and words in build.log.text()


def test_a_dynamic_input_needs_a_profile_that_fits():
    build = Build(model_of([make_node("Neg", "x", "y")], {"x": ["n", 3]}, "y"))
    assert build.serialized() is None and "needs an optimization profile" in build.log.text()
    with pytest.raises(RuntimeError, match="min <= opt <= max"):
        build.add_profile(x=[(2, 3), (1, 3), (4, 3)])
    build.add_profile(x=[(1, 4)] * 3)
    assert build.serialized() is None and "does not fit the input x" in build.log.text()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("no shape", "set the shape of x first"),
        ("no address", "y has no address"),
        ("small", "16 bytes are needed, but the buffer has 8"),
        ("freed", "was freed"),
        ("wild", "not host memory"),
    ],
)
def test_a_bad_buffer_gives_false_and_not_a_crash(fault, words):
    build = product()
    context = build.engine().create_execution_context()
    x, y = cuda.mem_alloc(24), cuda.mem_alloc(8 if fault == "small" else 16)
    if fault != "no shape":
        context.set_input_shape("x", (2, 3))
    if fault == "freed":
        assert context.execute_v2([int(x), int(y)])
        y.free()
    assert context.execute_v2([int(x), {"no address": 0, "wild": 4096}.get(fault, int(y))]) is False
    assert words in build.log.text()


def test_a_profile_that_is_wider_than_the_network_allows_is_a_warning():
    nodes, weights = [make_node("Reshape", "xs", "y")], {"s": np.array([3])}
    build, x = Build(model_of(nodes, {"x": ["n", 3]}, "y", weights)), random(1, 3)
    build.add_profile(x=[(1, 3), (1, 3), (4, 3)])
    context = build.engine().create_execution_context()
    assert "will not run" in build.log.text(trt.ILogger.WARNING)
    assert_close(infer(context, x), x[0])
    assert context.set_input_shape("x", (4, 3)) and context.execute_async_v3(0) is False


def test_dla_fails_unless_the_gpu_may_stand_in():
    build = product()
    build.config.DLA_core = 0
    assert build.serialized()
    build.config.default_device_type = trt.DeviceType.DLA
    assert build.serialized() is None and "DLA is NVIDIA hardware" in build.log.text()
    build.config.set_flag(trt.BuilderFlag.GPU_FALLBACK)
    assert build.serialized()


def test_what_is_lacking_raises_by_name_and_hasattr_says_so():
    network = Build().network
    with pytest.raises(NotImplementedError, match=r"INetworkDefinition\.add_moe: export"):
        network.add_moe()
    assert not hasattr(network, "add_moe") and not hasattr(trt, "IPluginV3")
    assert trt.get_plugin_registry().get_plugin_creator("Mine", "1") is None


def test_dims_are_copied_at_the_call():
    build, x, start = Build(), random(4), trt.Dims([0])
    (tensor,) = build.add_inputs(x)
    for start[0] in (0, 2):
        build.mark(build.network.add_slice(tensor, start, (2,), (1,)))
    assert_close(build.run(x), [x[:2], x[2:]])


def test_an_exception_in_a_logger_is_printed_and_swallowed(capsys):
    class Broken(trt.ILogger):
        def log(self, severity, msg):
            raise ValueError("in the logger")

    assert trt.Runtime(Broken()).deserialize_cuda_engine(b"junk") is None
    assert "in the logger" in capsys.readouterr().err


def test_the_profiler_and_the_progress_monitor_are_called():
    calls = []

    class Watcher(trt.IProfiler, trt.IProgressMonitor):
        def report_layer_time(self, layer_name, ms):
            calls.append(ms > 0)

        def step_complete(self, phase_name, step):
            return not calls

    build = product()
    build.config.progress_monitor = Watcher()
    infer(having(build.engine().create_execution_context(), profiler=Watcher()), random(1, 3))
    assert calls == [True]
    assert build.serialized() is None and "cancelled" in build.log.text()
