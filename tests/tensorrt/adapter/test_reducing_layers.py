import numpy as np
import pytest
import torch
import torch.nn.functional as F

from tests.tensorrt.harness import check, constant, having, random, trt

X = random(2, 4, 3, 5)
T = torch.from_numpy(X)


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("op", trt.ReduceOperation, ids=str)
def test_reduce(op, keep):
    expected = getattr(np, "mean" if op.name == "AVG" else op.name.lower())(
        X, (1, 3), keepdims=keep
    )
    check(lambda n, x: n.add_reduce(input=x, op=op, axes=0b1010, keep_dims=keep), expected, X)


def test_reduce_to_a_scalar():
    check(lambda n, x: n.add_reduce(x, trt.ReduceOperation.SUM, 0b1111, False), X.sum(), X)


@pytest.mark.parametrize(("settings", "axis"), [({}, 1), ({"axes": 4}, 2), ({"axes": 8}, 3)])
def test_softmax(settings, axis):
    check(lambda n, x: having(n.add_softmax(x), **settings), T.softmax(axis), X)


@pytest.mark.parametrize("op", trt.TopKOperation, ids=str)
def test_topk(op):
    check(lambda n, x: n.add_topk(x, op, 2, 0b10), T.topk(2, 1, largest=op.name == "MAX"), X)


def test_cumulative_sum():
    op, expected = trt.CumulativeOperation.SUM, X[:, ::-1].cumsum(1)[:, ::-1] - X
    check(lambda n, x: n.add_cumulative(x, constant(n, 1, "int32"), op, True, True), expected, X)


def test_layer_normalization():
    scale, bias = random(1, 1, 3, 5), random(1, 1, 3, 5, seed=1)
    expected = F.layer_norm(T, (3, 5), torch.tensor(scale[0, 0]), torch.tensor(bias[0, 0]))
    check(
        lambda n, x: n.add_normalization(x, constant(n, scale), constant(n, bias), 0b1100),
        expected,
        X,
    )


@pytest.mark.parametrize("count", [2, 4], ids=["scale by group", "scale by channel"])
def test_group_normalization(count):
    scale, bias = random(1, count, 1, 1), random(1, count, 1, 1, seed=1)
    weights = (torch.tensor(w.ravel().repeat(4 // count)) for w in (scale, bias))

    def define(network, x):
        tensors = constant(network, scale), constant(network, bias)
        return having(network.add_normalization(x, *tensors, 0b1100), num_groups=2, epsilon=0.01)

    check(define, F.group_norm(T, 2, *weights, eps=0.01), X)


def test_local_response_normalization():
    check(lambda n, x: n.add_lrn(x, 3, 0.1, 0.75, 2), F.local_response_norm(T, 3, 0.1, 0.75, 2), X)


@pytest.mark.parametrize(
    ("op0", "shape0", "op1", "shape1", "equation"),
    [
        ("NONE", (2, 3, 4), "NONE", (1, 4, 5), "bij,xjk->bik"),
        ("TRANSPOSE", (2, 4, 3), "TRANSPOSE", (2, 5, 4), "bji,bkj->bik"),
        ("VECTOR", (2, 4), "NONE", (2, 4, 5), "bj,bjk->bk"),
        ("NONE", (2, 3, 4), "VECTOR", (2, 4), "bij,bj->bi"),
        ("VECTOR", (2, 4), "VECTOR", (2, 4), "bj,bj->b"),
    ],
)
def test_matrix_multiply(op0, shape0, op1, shape1, equation):
    a, b, ops = random(*shape0), random(*shape1, seed=1), trt.MatrixOperation
    expected = np.einsum(equation, a, b)
    check(lambda n, x, y: n.add_matrix_multiply(x, ops[op0], y, ops[op1]), expected, a, b)


def test_fully_connected():
    kernel, bias = random(6, 60), random(6)
    expected = (X.reshape(2, 60) @ kernel.T + bias).reshape(2, 6, 1, 1)
    check(lambda n, x: n.add_fully_connected(x, 6, kernel, bias), expected, X)


@pytest.mark.parametrize("equation", ["bij, bjk -> bki", "bij,bjk"])
def test_einsum(equation):
    a, b = random(2, 3, 4), random(2, 4, 5)
    expected = np.einsum(equation, a, b)
    check(lambda n, x, y: n.add_einsum([x, y], equation), expected, a, b, oldest_opset=12)
