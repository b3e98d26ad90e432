import numpy as np
import pytest
import torch
import torch.nn.functional as F

from tests.tensorrt.harness import check, constant, having, random, trt

X = random(2, 3, 4, 5)
T = torch.from_numpy(X)
ACTIVATIONS = {
    "RELU": ({}, F.relu(T)),
    "SIGMOID": ({}, T.sigmoid()),
    "TANH": ({}, T.tanh()),
    "LEAKY_RELU": ({"alpha": 0.2}, F.leaky_relu(T, 0.2)),
    "ELU": ({"alpha": 0.7}, F.elu(T, 0.7)),
    "SELU": ({}, F.selu(T)),
    "SOFTSIGN": ({}, F.softsign(T)),
    "SOFTPLUS": ({"alpha": 0.5, "beta": 2}, F.softplus(T, beta=2)),
    "CLIP": ({"alpha": -0.5, "beta": 1}, T.clamp(-0.5, 1)),
    "HARD_SIGMOID": ({"alpha": 1 / 6, "beta": 0.5}, F.hardsigmoid(T)),
    "SCALED_TANH": ({"alpha": 3, "beta": 0.5}, 3 * (T / 2).tanh()),
    "THRESHOLDED_RELU": ({"alpha": 0.5}, F.threshold(T, 0.5, 0)),
    "GELU_ERF": ({}, F.gelu(T)),
    "GELU_TANH": ({}, F.gelu(T, approximate="tanh")),
}
BINARY = {
    "SUM": np.add,
    "PROD": np.multiply,
    "MAX": np.maximum,
    "MIN": np.minimum,
    "SUB": np.subtract,
    "DIV": np.divide,
    "POW": np.power,
    "FLOOR_DIV": np.floor_divide,
    "AND": np.logical_and,
    "OR": np.logical_or,
    "XOR": np.logical_xor,
    "EQUAL": np.equal,
    "GREATER": np.greater,
    "LESS": np.less,
}


@pytest.mark.parametrize("kind", trt.ActivationType, ids=str)
def test_activation(kind):
    settings, expected = ACTIVATIONS[kind.name]
    check(lambda n, x: having(n.add_activation(input=x, type=kind), **settings), expected, X)


@pytest.mark.parametrize("op", trt.ElementWiseOperation, ids=str)
def test_elementwise_broadcasts(op):
    a, b = random(2, 3, 4), random(1, 3, 1)
    if op.name in ("AND", "OR", "XOR"):
        a, b = a > 0, np.array([[[True], [False], [True]]])
    elif op.name in ("POW", "EQUAL"):
        a, b = np.ceil(abs(a)), np.round(b)
    expected = BINARY[op.name](a, b)
    check(lambda n, x, y: n.add_elementwise(input1=x, input2=y, op=op), expected, a, b)


@pytest.mark.parametrize("name", ["SUM", "PROD", "MAX", "MIN", "SUB", "FLOOR_DIV", "DIV", "LESS"])
def test_elementwise_on_integers(name):
    a, b = np.array([7, -7, 7, -7, 6], "int32"), np.array([2, 2, -2, -2, 3], "int32")
    expected = np.trunc(a / b).astype("int32") if name == "DIV" else BINARY[name](a, b)
    check(lambda n, x, y: n.add_elementwise(x, y, trt.ElementWiseOperation[name]), expected, a, b)


def test_elementwise_joins_two_precisions():
    half = X.astype("float16")
    op = trt.ElementWiseOperation.SUM
    check(lambda n, x, y: n.add_elementwise(x, y, op), X + half, X, half)


@pytest.mark.parametrize("op", trt.UnaryOperation, ids=str)
def test_unary(op):
    x = random(2, 5, low=-0.9, high=0.9)
    special = np.array([[np.inf, -np.inf, np.nan, 1]], "float32")
    halves = np.array([[0.5, 1.5, 2.5, -0.5, -1.7]], "float32")
    inputs = {"LOG": x + 1, "SQRT": x + 1, "ACOSH": x + 2, "NOT": x > 0, "ROUND": halves}
    x = special if op.name.startswith("IS") else inputs.get(op.name, x)
    function = {"RECIP": "reciprocal", "NOT": "logical_not"}.get(op.name, op.name.lower())
    check(lambda n, x: n.add_unary(input=x, op=op), getattr(torch, function)(torch.tensor(x)), x)


def test_parametric_relu():
    slopes = random(1, 3, 1, 1)
    expected = F.prelu(T, torch.tensor(slopes.ravel()))
    check(lambda n, x: n.add_parametric_relu(x, constant(n, slopes)), expected, X)


@pytest.mark.parametrize("dtype", ["float32", "int32", "bool"])
def test_select(dtype):
    mask, a, b = X > 0, (X * 3).astype(dtype), np.zeros((1, 3, 1, 1), dtype)
    check(lambda n, *tensors: n.add_select(*tensors), np.where(mask, a, b), mask, a, b)


@pytest.mark.parametrize(
    ("mode", "shape"), [("UNIFORM", (1,)), ("CHANNEL", (3, 1, 1)), ("ELEMENTWISE", (3, 4, 5))]
)
def test_scale(mode, shape):
    shift, scale, power = (random(*shape, low=1, high=2, seed=seed) for seed in range(3))
    expected = (abs(X) * scale + shift) ** power
    check(lambda n, x: n.add_scale(x, trt.ScaleMode[mode], shift, scale, power), expected, abs(X))


def test_scale_along_another_axis():
    scale, mode = random(4), trt.ScaleMode.CHANNEL
    expected = X * scale[:, None]
    check(lambda n, x: n.add_scale_nd(x, mode, scale=scale, channel_axis=2), expected, X)


def test_identity():
    check(lambda n, x: n.add_identity(x), X, X)


def test_identity_converts_to_its_output_type():
    def define(network, x):
        layer = network.add_identity(x)
        layer.set_output_type(0, trt.int32)
        return layer

    check(define, X.astype("int32"), X)


@pytest.mark.parametrize("dtype", [trt.float16, trt.int32, trt.int64, trt.bool], ids=str)
def test_cast(dtype):
    x = np.round(X * 4) / 2
    check(lambda n, x: n.add_cast(x, dtype), x.astype(trt.nptype(dtype)), x)


@pytest.mark.parametrize("scale", [0.01, [0.01, 0.02, 0.05]])
def test_quantize_then_dequantize(scale):
    def define(network, x):
        quantize = having(network.add_quantize(x, constant(network, scale)), axis=1)
        layer = network.add_dequantize(quantize.get_output(0), constant(network, scale))
        return having(layer, axis=1)

    step = np.reshape(np.float32(scale), (-1, 1, 1))
    check(define, np.clip(np.round(X / step), -128, 127) * step, X, oldest_opset=13)


def test_an_identity_converts_even_if_its_shape_was_read_first():
    def truncate(network, x):
        whole = network.add_identity(x).get_output(0)
        assert len(whole.shape) == 2
        whole.dtype = trt.int32
        return network.add_cast(whole, trt.float32)

    x = random(2, 3)
    check(truncate, np.trunc(x), x)
