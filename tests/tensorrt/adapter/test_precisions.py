import numpy as np
import pytest
from onnx.helper import make_node

from tests.tensorrt.harness import (
    ON_MIGRAPHX,
    Build,
    assert_close,
    cuda,
    having,
    model_of,
    random,
    trt,
)

X, W1, W2 = random(4, 8), random(8, 8), random(8, 3)
HIDDEN = np.maximum(X @ W1, 0)
EXACT = HIDDEN @ W2


class Calibrator(trt.IInt8EntropyCalibrator2):
    def __init__(self, batches, cache=None):
        super().__init__()
        self.batches, self.cache, self.buffer = list(batches), cache, cuda.mem_alloc_like(X)

    def get_batch(self, names):
        assert names == ["x"]
        if not self.batches:
            return None
        cuda.memcpy_htod(self.buffer, self.batches.pop(0))
        return [int(self.buffer)]

    def read_calibration_cache(self):
        return self.cache

    def write_calibration_cache(self, cache):
        self.cache = bytes(cache)


def two_layers(*flags, calibrator=None):
    nodes = [make_node("MatMul", "xa", "t"), make_node("Relu", "t", "h")]
    model = model_of(
        [*nodes, make_node("MatMul", "hb", "y")], {"x": [4, 8]}, "y", {"a": W1, "b": W2}
    )
    build = Build(model)
    for flag in flags:
        build.config.set_flag(trt.BuilderFlag[flag])
    build.config.int8_calibrator = calibrator
    return build


def rounded(array, peak=None):
    step = np.float32((abs(array).max() if peak is None else peak) / 127)
    return np.clip(np.round(array / step), -128, 127) * step


Q1, Q2 = (rounded(weights, abs(weights).max(0)) for weights in (W1, W2))


def test_fp16_is_used_or_said_not_to_be():
    build = two_layers("FP16")
    (result,) = build.run(X)
    assert_close([result], EXACT, 2e-2)
    is_reduced = abs(result - EXACT).max() > 1e-4
    is_logged = "FP16 is not available" in build.log.text(trt.ILogger.WARNING)
    assert (is_reduced, is_logged) == (ON_MIGRAPHX, not ON_MIGRAPHX)


def test_a_layer_that_must_be_fp32_keeps_fp16_off():
    build = two_layers("FP16", "OBEY_PRECISION_CONSTRAINTS")
    build.network[0].precision = trt.float32
    assert_close(build.run(X), EXACT)
    assert "asks for FP32" in build.log.text(trt.ILogger.WARNING)


def test_a_calibrator_is_drained_and_its_cache_gives_the_same_engine():
    calibrator = Calibrator([X, X / 2, X / 4])  # the largest comes first, in a reused buffer
    build = two_layers("INT8", calibrator=calibrator)
    results = build.run(X)
    assert calibrator.batches == []
    assert [line.split(b":")[0] for line in calibrator.cache.splitlines()[1:]] == [b"x", b"h"]
    quantized = rounded(np.maximum(rounded(X) @ Q1, 0), HIDDEN.max()) @ Q2
    assert abs(quantized - EXACT).max() > 1e-2
    assert_close(results, quantized if ON_MIGRAPHX else EXACT)
    assert ("INT8 is not available" in build.log.text(trt.ILogger.WARNING)) != ON_MIGRAPHX

    unused = Calibrator([X * 9], calibrator.cache)
    assert two_layers("INT8", calibrator=unused).serialized() == build.serialized()
    assert len(unused.batches) == 1


def test_the_builder_of_tensorrt_7_holds_the_settings():
    old, new = two_layers(), two_layers("FP16", "INT8", calibrator=Calibrator([X]))
    having(old.builder, max_workspace_size=1 << 20, fp16_mode=True, int8_mode=True)
    old.builder.int8_calibrator = Calibrator([X])
    assert old.builder.build_cuda_engine(old.network).serialize() == new.serialized()


def test_a_pinned_layer_stays_out_of_int8_and_the_rest_is_calibrated():
    build = two_layers("INT8", "FP16", "OBEY_PRECISION_CONSTRAINTS", calibrator=Calibrator([X]))
    build.network[2].precision = trt.float32
    quantized = np.maximum(rounded(X) @ Q1, 0) @ W2
    assert_close(build.run(X), quantized if ON_MIGRAPHX else EXACT)
    assert build.config.int8_calibrator.cache


def test_nvidias_cache_and_dynamic_ranges_set_the_scales():
    cache = b"TRT-8601-EntropyCalibration2\nx: 3c000000\n"  # a scale of 1/128
    cached, ranged = two_layers("INT8", calibrator=Calibrator([], cache)), two_layers("INT8")
    ranged.network.get_input(0).dynamic_range = (-127 / 128, 127 / 128)
    quantized = np.maximum(rounded(X, 127 / 128) @ Q1, 0) @ W2
    for build in (cached, ranged):
        assert_close(build.run(X), quantized if ON_MIGRAPHX else EXACT)


@pytest.mark.parametrize("cache", [None, b"TRT-8601-EntropyCalibration2\nx: zz\n"])
def test_a_calibrator_with_nothing_fails_the_build(cache):
    build = two_layers("INT8", calibrator=Calibrator([], cache))
    assert build.serialized() is None and "gave no batch" in build.log.text()


def test_int8_without_ranges_is_logged():
    build = two_layers("INT8")
    assert_close(build.run(X), EXACT)
    assert "INT8 is not used" in build.log.text(trt.ILogger.WARNING)


def test_calibration_leaves_the_models_weights_alone():
    """The weights are named as the adapter names its own tensors, and so have to be renamed."""
    names = [f"_{number}" for number in range(3, 30)]
    nodes = [
        make_node("Sum", names, "w"),
        make_node("Add", "xw", "t"),
        make_node("MatMul", "tb", "y"),
    ]
    weights = {**dict.fromkeys(names, np.zeros(8, "float32")), "b": W2}
    build = Build(model_of(nodes, {"x": [4, 8]}, "y", weights))
    build.config.set_flag(trt.BuilderFlag.INT8)
    build.config.int8_calibrator = Calibrator([X])
    assert_close(build.run(X), rounded(X) @ Q2 if ON_MIGRAPHX else X @ W2)


GAINS = np.float32([100, 1, 0.01])


@pytest.mark.parametrize(
    ("op", "shape", "weights", "attributes"),
    [
        ("Conv", [2, 3, 5, 5], random(3, 1, 3, 3) * GAINS.reshape(3, 1, 1, 1), {"group": 3}),
        ("Gemm", [4, 8], W2 * GAINS, {"alpha": 2.0, "beta": 0.5}),
        ("Gemm", [4, 8], (W2 * GAINS).T, {"transB": 1}),
    ],
)
def test_int8_keeps_weak_channels(op, shape, weights, attributes):
    node = make_node(op, "xwb", "y", **attributes)
    model = model_of([node], {"x": shape}, "y", {"w": weights, "b": GAINS}, opset=11)
    x, build = random(*shape), Build(model)
    build.config.set_flag(trt.BuilderFlag.INT8)
    build.network.get_input(0).dynamic_range = (-2, 2)
    result, exact = (np.moveaxis(b.run(x)[0], 1, -1) / GAINS for b in (build, Build(model)))
    assert abs(result - exact).max() < 0.02 * abs(exact).max()
    assert (abs(result - exact).max() > 1e-3) == ON_MIGRAPHX
