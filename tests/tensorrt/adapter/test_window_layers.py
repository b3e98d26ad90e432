import numpy as np
import pytest
import torch
import torch.nn.functional as F

from tests.tensorrt.harness import check, having, random, trt

X = random(2, 4, 7, 6)
T = torch.from_numpy(X)
WINDOWS = [(1, 1, 0, 1, 1), (2, 1, 0, 1, 1), (2, 2, 1, 1, 2), (2, 1, 2, 2, 4), (3, 2, 1, 1, 1)]


def window_settings(rank, stride, padding, dilation, groups):
    sizes = {"stride_nd": stride, "padding_nd": padding, "dilation_nd": dilation}
    return {"num_groups": groups, **{name: (size,) * rank for name, size in sizes.items()}}


@pytest.mark.parametrize(("rank", "stride", "padding", "dilation", "groups"), WINDOWS)
def test_convolution(rank, stride, padding, dilation, groups):
    x, kernel, bias = random(2, 4, *[4] * rank), random(8, 4 // groups, *[3] * rank), random(8)
    settings = window_settings(rank, stride, padding, dilation, groups)
    convolve = getattr(F, f"conv{rank}d")
    expected = convolve(*map(torch.tensor, (x, kernel, bias)), stride, padding, dilation, groups)

    def define(network, x):
        layer = network.add_convolution_nd(
            input=x, num_output_maps=8, kernel_shape=(3,) * rank, kernel=kernel, bias=bias
        )
        return having(layer, **settings)

    check(define, expected, x)


@pytest.mark.parametrize(("rank", "stride", "padding", "dilation", "groups"), WINDOWS)
def test_deconvolution(rank, stride, padding, dilation, groups):
    x, kernel, bias = random(2, 4, *[3] * rank), random(4, 8 // groups, *[3] * rank), random(8)
    settings = window_settings(rank, stride, padding, dilation, groups)
    convolve = getattr(F, f"conv_transpose{rank}d")
    expected = convolve(*map(torch.tensor, (x, kernel, bias)), stride, padding, 0, groups, dilation)
    check(
        lambda n, x: having(n.add_deconvolution_nd(x, 8, (3,) * rank, kernel, bias), **settings),
        expected,
        x,
    )


def test_deconvolution_with_uneven_padding():
    kernel, bias = random(4, 2, 3, 3), random(2)
    expected = F.conv_transpose2d(T, torch.tensor(kernel), torch.tensor(bias), 2, 1, 1)
    settings = {"stride": (2, 2), "pre_padding": (1, 1), "post_padding": (0, 0)}
    check(
        lambda n, x: having(n.add_deconvolution(x, 2, (3, 3), kernel, bias), **settings),
        expected,
        X,
    )


@pytest.mark.parametrize(
    ("mode", "pads"),
    [("SAME_UPPER", (0, 1, 1, 1)), ("SAME_LOWER", (1, 0, 1, 1)), ("EXPLICIT_ROUND_UP", (0, 1))],
)
def test_convolution_padding_modes(mode, pads):
    kernel = random(2, 4, 3, 3)
    expected = F.conv2d(F.pad(T, pads), torch.tensor(kernel), stride=2)
    settings = {"stride": trt.DimsHW(2, 2), "padding_mode": trt.PaddingMode[mode]}
    check(
        lambda n, x: having(n.add_convolution(x, 2, (3, 3), trt.Weights(kernel)), **settings),
        expected,
        X,
    )


def test_convolution_takes_its_kernel_from_a_tensor():
    kernel = random(2, 4, 1, 1)

    def define(network, x, weights):
        layer = network.add_convolution_nd(x, 2, (1, 1), trt.Weights())
        layer.set_input(1, weights)
        return layer

    check(define, F.conv2d(T, torch.tensor(kernel)), X, kernel)


@pytest.mark.parametrize("shape", [(4, 7, 6), (1, 2, 4, 7, 6)])
def test_pooling_takes_any_number_of_batch_axes(shape):
    x = random(*shape)
    expected = F.max_pool2d(torch.tensor(x).reshape(-1, 7, 6), 2, 1).reshape(*shape[:-2], 6, 5)
    check(lambda n, x: n.add_pooling(x, trt.PoolingType.MAX, (2, 2)), expected, x)


@pytest.mark.parametrize("rounds_up", [False, True])
@pytest.mark.parametrize("kind", ["max", "average", "average with padding", "blend"])
def test_pooling(kind, rounds_up):
    most = F.max_pool2d(T, 3, 2, 1, ceil_mode=rounds_up)
    mean = F.avg_pool2d(T, 3, 2, 1, rounds_up, count_include_pad=kind == "average with padding")
    pooling, expected = {
        "max": (trt.PoolingType.MAX, most),
        "blend": (trt.PoolingType.MAX_AVERAGE_BLEND, 0.75 * most + 0.25 * mean),
    }.get(kind, (trt.PoolingType.AVERAGE, mean))
    settings = {"stride_nd": (2, 2), "padding_nd": (1, 1), "blend_factor": 0.25}
    if rounds_up:
        settings["padding_mode"] = trt.PaddingMode.EXPLICIT_ROUND_UP
    if kind == "average with padding":
        settings["average_count_excludes_padding"] = False
    check(
        lambda n, x: having(n.add_pooling_nd(x, type=pooling, window_size=(3, 3)), **settings),
        expected,
        X,
    )


def test_padding_adds_and_crops():
    expected = F.pad(T, (-2, 1, 1, -1))
    check(lambda n, x: n.add_padding_nd(x, (1, -2), (-1, 1)), expected, X)


@pytest.mark.parametrize(
    ("mode", "transformation", "options"),
    [
        ("NEAREST", "ASYMMETRIC", {"mode": "nearest"}),
        ("LINEAR", "HALF_PIXEL", {"mode": "bilinear"}),
        ("LINEAR", "ALIGN_CORNERS", {"mode": "bilinear", "align_corners": True}),
        ("CUBIC", "HALF_PIXEL", {"mode": "bicubic"}),
    ],
)
@pytest.mark.parametrize("target", [{"shape": (2, 4, 14, 9)}, {"scales": [1, 1, 2, 1.5]}], ids=str)
def test_resize(mode, transformation, options, target):
    settings = {
        "resize_mode": trt.ResizeMode[mode],
        "coordinate_transformation": trt.ResizeCoordinateTransformation[transformation],
    }
    expected = F.interpolate(T, (14, 9), **options)
    check(lambda n, x: having(n.add_resize(x), **settings, **target), expected, X)


def test_resize_to_the_shape_of_another_tensor():
    def define(network, x, like):
        layer = network.add_resize(x)
        assert layer.get_output(0).shape[1:] == (4, 7, 6)  # builders read it before they set it
        layer.set_input(1, network.add_shape(like).get_output(0))
        return layer

    check(define, F.interpolate(T, (14, 12)), X, np.zeros((2, 4, 14, 12), "float32"))


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize(("mode", "padding"), [("FILL", "zeros"), ("CLAMP", "border")])
def test_grid_sample(mode, padding, align_corners):
    grid = random(2, 3, 2, 2, low=-1.2, high=1.2)
    expected = F.grid_sample(T, torch.tensor(grid), "bilinear", padding, align_corners)
    settings = {"sample_mode": trt.SampleMode[mode], "align_corners": align_corners}
    check(
        lambda n, x, grid: having(n.add_grid_sample(x, grid), **settings),
        expected,
        X,
        grid,
        oldest_opset=16,
    )
