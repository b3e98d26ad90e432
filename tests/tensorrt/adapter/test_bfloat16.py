"""PyTorch exports BF16 for operators whose ONNX schemas lack it."""

import io

import numpy as np
import onnx
import pytest
from onnx.helper import make_node

from tests.tensorrt.harness import BF16, Build, model_of, random, trt


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("opset", [14, 17, 20])
def test_a_module_as_pytorch_exports_it(opset):
    import torch
    from torch import nn

    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.first = nn.Sequential(nn.Conv2d(2, 4, 3, padding=1), nn.GroupNorm(2, 4), nn.SiLU())
            self.then = nn.Sequential(nn.AvgPool2d(2), nn.Upsample(scale_factor=2), nn.LayerNorm(4))
            self.last = nn.Sequential(nn.Linear(4, 4), nn.GELU())

        def forward(self, x):
            y = self.first(x.sin() + x.cos())
            y = self.then(y) + torch.zeros(y.shape, dtype=y.dtype) + y
            return self.last(nn.functional.scaled_dot_product_attention(y, y, y))

    torch.manual_seed(0)
    block, x, file = Block().bfloat16().eval(), torch.randn(2, 2, 4, 4).bfloat16(), io.BytesIO()
    names = {"input_names": ["x"], "dynamic_axes": {"x": {0: "n"}}}
    torch.onnx.export(block, (x,), file, opset_version=opset, dynamo=False, **names)
    build = Build(onnx.load_from_string(file.getvalue()))
    build.config.set_flag(trt.BuilderFlag.BF16)
    build.add_profile(x=[(1, 2, 4, 4), (2, 2, 4, 4), (2, 2, 4, 4)])
    (y,) = build.run(x.float().numpy().astype(BF16))
    assert y.dtype == BF16
    np.testing.assert_allclose(y.astype("float32"), block(x).float().detach(), atol=0.1)
    assert "Trying" not in build.log.text(trt.ILogger.WARNING)


def test_a_wrong_shape_is_still_an_error():
    build = Build()
    model = model_of([make_node("MatMul", "xx", "y")], {"x": (BF16, [2, 3])}, "y")
    assert not build.parser.parse(model.SerializeToString())


def test_weights_of_bfloat16():
    build, w = Build(), random(3).astype(BF16)
    x = build.network.add_input("x", trt.bfloat16, (3,))
    held = build.network.add_constant((3,), trt.Weights(trt.bfloat16, w.ctypes.data, 3))
    build.mark(build.network.add_elementwise(x, held.get_output(0), trt.ElementWiseOperation.SUM))
    assert (build.run(w)[0] == w + w).all()
