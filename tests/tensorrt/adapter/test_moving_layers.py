import numpy as np
import pytest
import torch

from tests.tensorrt.harness import Build, check, constant, having, random, trt

X = random(2, 3, 4)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, X),
        ({"reshape_dims": (0, -1, 2)}, X.reshape(2, 6, 2)),
        ({"first_transpose": (2, 0, 1)}, X.transpose(2, 0, 1)),
        (
            {"first_transpose": (0, 2, 1), "reshape_dims": (-1, 3), "second_transpose": (1, 0)},
            X.transpose(0, 2, 1).reshape(8, 3).T,
        ),
    ],
)
def test_shuffle(settings, expected):
    check(lambda n, x: having(n.add_shuffle(x), **settings), expected, X)


def test_shuffle_to_a_computed_shape():
    def define(network, x):
        shape = network.add_shape(x).get_output(0)
        batch = network.add_slice(shape, [0], [1], [1]).get_output(0)
        sizes = network.add_concatenation([constant(network, [-1], "int32"), batch])
        layer = network.add_shuffle(x)
        layer.set_input(1, sizes.get_output(0))
        return layer

    check(define, X.reshape(12, 2), X)


def test_shape():
    check(lambda n, x: n.add_shape(x), np.array(X.shape), X)


def test_constant():
    check(lambda n, x: n.add_constant((4, 6), trt.Weights(X)), X.reshape(4, 6), X)


@pytest.mark.parametrize(("settings", "axis"), [({}, 0), ({"axis": 2}, 2)])
def test_concatenation(settings, axis):
    expected = np.concatenate([X, -X, X], axis)
    check(lambda n, a, b: having(n.add_concatenation([a, b, a]), **settings), expected, X, -X)


def test_squeeze_and_unsqueeze():
    x = X[:, None]
    check(lambda n, x: n.add_squeeze(x, constant(n, [1], "int32")), X, x)
    check(lambda n, x: n.add_unsqueeze(x, constant(n, [1], "int32")), x, X)


def test_linspace():
    def define(network, x):
        layer = network.add_fill((2, 3), trt.FillOperation.LINSPACE)
        layer.set_input(1, constant(network, 1))
        layer.set_input(2, constant(network, [10, 0.5]))
        return layer

    check(define, np.array([[1, 1.5, 2], [11, 11.5, 12]]), X)


@pytest.mark.parametrize(
    ("operation", "mean", "deviation"), [("RANDOM_UNIFORM", 3, 3**-0.5), ("RANDOM_NORMAL", 2, 4)]
)
def test_random_fill(operation, mean, deviation):
    build = Build()
    build.add_inputs(X)
    build.mark(
        having(build.network.add_fill((9000,), trt.FillOperation[operation]), alpha=2, beta=4)
    )
    (noise,) = build.run(X)
    assert (noise.mean(), noise.std()) == pytest.approx((mean, deviation), abs=deviation / 10)


@pytest.mark.parametrize(
    ("start", "shape", "stride", "expected"),
    [
        ((0, 1, 0), (2, 2, 2), (1, 1, 2), X[:, 1:, ::2]),
        ((1, 2, 3), (1, 3, 2), (1, -1, -2), X[1:, ::-1, ::-2]),
        ((0, 1, 0), (2, 5, 4), (1, 0, 1), X[:, [1] * 5]),
    ],
)
def test_slice(start, shape, stride, expected):
    check(lambda n, x: n.add_slice(input=x, start=start, shape=shape, stride=stride), expected, X)


@pytest.mark.parametrize(
    ("mode", "padding"),
    [("WRAP", "wrap"), ("CLAMP", "edge"), ("FILL", "constant"), ("REFLECT", "reflect")],
)
def test_slice_beyond_the_edge(mode, padding):
    expected = np.pad(X, [(0, 0), (1, 0), (2, 3)], padding)
    mode = trt.SliceMode[mode]
    check(
        lambda n, x: having(n.add_slice(x, (0, -1, -2), (2, 4, 9), (1, 1, 1)), mode=mode),
        expected,
        X,
    )


def test_slice_to_a_computed_size():
    def define(network, x):
        shape, less = network.add_shape(x).get_output(0), constant(network, [0, 1, 2], "int32")
        size = network.add_elementwise(shape, less, trt.ElementWiseOperation.SUB)
        layer = network.add_slice(x, (0, 1, 1), (0, 0, 0), (1, 1, 1))
        layer.set_input(2, size.get_output(0))
        return layer

    check(define, X[:, 1:, 1:3], X)


def test_gather():
    indices = np.array([[2, 0], [-1, 1]], "int32")
    check(lambda n, x, i: n.add_gather(x, i, 2), np.take(X, indices, 2), X, indices)


def test_gather_elements():
    indices, mode = np.argsort(X, 1).astype("int32"), trt.GatherMode.ELEMENT
    check(lambda n, x, i: having(n.add_gather_v2(x, i, mode), axis=1), np.sort(X, 1), X, indices)


def test_gather_by_coordinates():
    indices = np.array([[1, 2], [0, 0]], "int32")
    check(lambda n, x, i: n.add_gather_v2(x, i, trt.GatherMode.ND), X[[1, 0], [2, 0]], X, indices)


@pytest.mark.parametrize(
    ("indices", "axis"), [([[2, 0], [1, 1]], 1), ([[2, 0], [1, 3]], 2), ([3], 2)]
)
def test_gather_within_each_sample(indices, axis):
    indices = np.array(indices, "int32")
    expected = np.stack([np.take(X[n], indices[n % len(indices)], axis - 1) for n in range(2)])
    check(
        lambda n, x, i: having(n.add_gather(x, i, axis), num_elementwise_dims=1),
        expected,
        X,
        indices,
        oldest_opset=12,
    )


@pytest.mark.parametrize("axis", [0, -1])
def test_one_hot(axis):
    indices = np.array([[2, 0], [-1, 1]], "int32")
    check(
        lambda n, i: n.add_one_hot(i, constant(n, [5, 7]), constant(n, 4, "int32"), axis),
        np.moveaxis(5 + 2 * np.eye(4)[indices], -1, axis),
        indices,
    )


def test_scatter_elements():
    indices, updates = X.argmax(2, keepdims=True), random(2, 3, 1)
    expected = torch.tensor(X).scatter(2, torch.tensor(indices), torch.tensor(updates))
    check(
        lambda n, *tensors: having(n.add_scatter(*tensors, trt.ScatterMode.ELEMENT), axis=2),
        expected,
        *(X, indices.astype("int32"), updates),
    )


def test_scatter_by_coordinates():
    indices, updates, expected = np.array([[1, 2], [0, 0]], "int32"), random(2, 4), X.copy()
    expected[[1, 0], [2, 0]] = updates
    check(lambda n, *t: n.add_scatter(*t, trt.ScatterMode.ND), expected, X, indices, updates)
