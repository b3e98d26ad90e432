import io

import numpy as np
import onnx
import pytest
import torch
import torch.nn.functional as F
from onnx.helper import make_node

from tests.tensorrt.harness import Build, assert_close, infer, model_of, random, trt

X = random(2, 3, 4, 4)
T = torch.from_numpy(X)


class Attention(torch.nn.Module):
    """Works out shapes from shapes, as exported transformers do."""

    def __init__(self):
        super().__init__()
        self.patches = torch.nn.Conv2d(3, 12, 2, 2)

    def forward(self, image):
        tokens = F.layer_norm(self.patches(image).flatten(2).transpose(1, 2), [12])
        batch, count, width = tokens.shape
        q, k, v = tokens.reshape(batch, count, 3, 2, width // 6).permute(2, 0, 3, 1, 4).unbind(0)
        mixed = (q @ k.transpose(-1, -2)).softmax(-1) @ v + torch.arange(count)[:, None]
        grid = mixed.transpose(2, 3).reshape(batch, -1, image.shape[2] // 2, image.shape[3] // 2)
        return F.interpolate(F.gelu(grid), image.shape[2:], mode="bilinear")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("opset", [11, 17])
def test_an_exported_model_runs_at_each_size(opset):
    module, file = Attention().eval(), io.BytesIO()
    axes = {"x": {0: "n", 2: "h", 3: "w"}}
    options = {"input_names": ["x"], "dynamic_axes": axes, "opset_version": opset}
    torch.onnx.export(module, T, file, dynamo=False, **options)
    build = Build(onnx.load_from_string(file.getvalue()))
    build.add_profile(x=[(1, 3, 2, 2), (2, 3, 4, 4), (3, 3, 8, 8)])
    context = build.engine().create_execution_context()
    assert context.engine.get_binding_shape(1) == (-1, 4, -1, -1)
    for image in (X, random(1, 3, 6, 2), X):
        assert_close(infer(context, image), module(torch.from_numpy(image)).detach())


@pytest.mark.parametrize(
    ("op", "weights", "attributes", "expected"),
    [
        ("Cast", {}, {"to": onnx.TensorProto.BOOL}, T != 0),
        ("Mish", {}, {}, F.mish(T)),
        ("Pad", {"pads": [0, 0, 1, -2, 0, -1, 0, 1]}, {}, F.pad(T, (-2, 1, 1, 0, 0, -1))),
        (
            "Resize",
            {"": None, "scales": np.float32([1, 1, 0.5, 2])},
            {"mode": "cubic", "coordinate_transformation_mode": "align_corners"},
            F.interpolate(T, (2, 8), mode="bicubic", align_corners=True),
        ),
    ],
)
def test_operators_that_migraphx_lacks_or_gets_wrong(op, weights, attributes, expected):
    node = make_node(op, ["x", *weights], ["y"], **attributes)
    arrays = {name: np.asarray(values) for name, values in weights.items() if name}
    assert_close(Build(model_of([node], {"x": [2, 3, 4, 4]}, "y", arrays, 18)).run(X), expected)


KERNEL = random(3, 3, 3, 3)
K = torch.from_numpy(KERNEL)
EXPORTS = {
    "output padding": lambda x: F.conv_transpose2d(x, K, K[0, 0, 0], 2, 1, output_padding=1),
    "1D deconvolution": lambda x: F.conv_transpose1d(x[:, :, 0], K[:, :, 0], None, 2, 1),
    "dilated, same size": lambda x: F.conv2d(x, K[:, :, 1:], padding="same", dilation=3),
    "last window in the padding": lambda x: F.max_pool2d(x, 2, 2, 1, ceil_mode=True),
    "average, rounded up": lambda x: F.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
    "average, with a window dropped": lambda x: F.avg_pool2d(x, 2, 2, 1, ceil_mode=True),
    "zeros, then a maximum": lambda x: F.max_pool2d(F.pad(x - 5, (1, 1, 1, 1)), 2),
    "ones, then a convolution": lambda x: F.conv2d(F.pad(x, (1, 1, 1, 1), value=1.0), K),
    "nearest, by an odd ratio": lambda x: F.interpolate(x, (7, 4)),
    "linear, transposed": lambda x: F.interpolate(x.transpose(2, 3), (9, 4), mode="bilinear"),
    "negative index": lambda x: x.index_put((torch.tensor([-1]),), torch.tensor(7.0)),
    "large softplus": lambda x: F.softplus(x * 60),
    "large selu": lambda x: F.selu(x * 60),
    "large logsumexp": lambda x: (x * 60).logsumexp(1),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize("name", EXPORTS)
def test_exports_that_a_back_end_would_get_wrong(name, opset):
    module, file, x = torch.nn.Identity(), io.BytesIO(), random(2, 3, 5, 6)
    module.forward = EXPORTS[name]
    torch.onnx.export(module, torch.from_numpy(x), file, dynamo=False, opset_version=opset)
    assert_close(Build(onnx.load_from_string(file.getvalue())).run(x), module(torch.from_numpy(x)))


def test_log_softmax_does_not_underflow():
    model = model_of([make_node("LogSoftmax", "x", "y", axis=1)], {"x": [2, 3, 4, 4]}, "y")
    assert_close(Build(model).run(X * 100), (T * 100).log_softmax(1))


def test_nodes_may_come_in_any_order_and_from_an_old_operator_set():
    nodes = [make_node("Clip", "t", "y", min=0.0, max=1.0), make_node("Neg", "x", "t")]
    assert_close(Build(model_of(nodes, {"x": [2, 3, 4, 4]}, "y", opset=9)).run(X), (-X).clip(0, 1))


def test_weights_in_a_file_beside_the_model(tmp_path):
    model = model_of([make_node("Add", "xw", "y")], {"x": [2, 3, 4, 4]}, "y", {"w": X})
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, size_threshold=0)
    build = Build()
    assert build.parser.parse_from_file(str(tmp_path / "model.onnx"))
    assert_close(build.run(X), X + X)


def test_a_parsed_network_can_be_edited():
    nodes = [make_node("Relu", "x", "t", name="first"), make_node("Neg", "t", "y")]
    build = Build(model_of(nodes, {"x": [1, 3, 4, 4]}, "y"))
    network = build.network
    assert (network[0].name, network[0].type) == ("first", trt.LayerType.ACTIVATION)
    with pytest.raises(AttributeError, match="read them from the ONNX model"):
        print(network[0].alpha)
    network.get_input(0).shape = X.shape
    network.get_input(0).dtype = trt.float16
    network[0].set_input(
        0, network.add_unary(network.get_input(0), trt.UnaryOperation.NEG).get_output(0)
    )
    network.mark_output(network[0].get_output(0))
    half = X.astype("float16")
    assert_close(build.run(half), [np.minimum(half, 0), np.maximum(-half, 0)])


@pytest.mark.parametrize(
    ("node", "code", "words"),
    [
        (make_node("MyPlugin", "x", "y"), "UNSUPPORTED_NODE", "'MyPlugin' is not a standard"),
        (make_node("Add", "xz", "y"), "INVALID_NODE", "lacks z"),
        (make_node("MatMul", "xx", "y"), "INVALID_NODE", "MatMul of (2, 3), (2, 3)"),
        (make_node("EfficientNMS_TRT", "xx", "yabc"), "INVALID_NODE", "needs score_threshold"),
        (make_node("Neg", "y", "y"), "INVALID_GRAPH", "cycle"),
        (make_node("Neg", "x", "t"), "INVALID_GRAPH", "nothing produces the output 'y'"),
    ],
)
def test_a_bad_model_gives_false_and_the_reason(node, code, words):
    build = Build()
    assert build.parser.parse(model_of([node], {"x": [2, 3]}, "y").SerializeToString()) is False
    error = build.parser.get_error(0)
    assert error.code().name == code
    assert words in error.desc() and words in build.log.text()


def test_a_missing_or_empty_file_gives_false(tmp_path):
    parser = Build().parser
    assert parser.parse_from_file(str(tmp_path / "absent.onnx")) is False
    assert parser.parse(b"") is False
    assert "absent.onnx" in parser.get_error(0).desc() and "empty" in parser.get_error(1).desc()


def test_flags_are_kept_for_each_object():
    build = Build()
    parser = trt.OnnxParser(build.network, trt.Logger())
    for holder, at_first in ((build.config, 1 << trt.BuilderFlag.TF32), (parser, 0)):
        holder.set_flag(0)
        holder.set_flag(1)
        holder.clear_flag(0)
        assert (holder.get_flag(0), holder.get_flag(1)) == (False, True)
        assert holder.flags == at_first | 2
    build.config.reset()
    assert (build.config.flags, parser.flags) == (1 << trt.BuilderFlag.TF32, 2)


@pytest.mark.parametrize("index", [-1, 0, 1])
def test_an_index_out_of_range_gives_none(index):
    network = Build().network
    layer = network.add_identity(network.add_input("x", trt.float32, (1,)))
    network.mark_output(layer.get_output(0))
    parser = trt.OnnxParser(Build().network, trt.Logger())
    assert not parser.parse(b"not a model")
    getters = [network.get_input, network.get_output, network.get_layer]
    getters += [layer.get_input, layer.get_output, parser.get_error]
    assert [get(index) is None for get in getters] == [index != 0] * 6
