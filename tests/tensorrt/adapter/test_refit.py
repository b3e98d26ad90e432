import numpy as np
import pytest
from onnx.helper import make_node

from tests.tensorrt.harness import Build, assert_close, cuda, infer, model_of, random, trt

X = random(1, 2, 2, 2)


def weights(seed):
    return {
        "k": random(3, 2, 1, 1, seed=seed),
        "b": random(3, seed=seed),
        "m": random(4, 2, seed=seed),
    }


def model(values):
    """`m` is small and is transposed first, so a plain build would fold it away."""
    nodes = [
        make_node("Conv", "xkb", "c", name="conv"),
        make_node("Resize", ["c", "", "scales"], "r"),
        make_node("Transpose", "m", "t"),
        make_node("MatMul", "rt", "y"),
    ]
    return model_of(
        nodes, {"x": list(X.shape)}, "y", {**values, "scales": np.float32([1, 1, 2, 1])}
    )


def expected(values):
    c = np.einsum("nchw,kc->nkhw", X, values["k"][..., 0, 0]) + values["b"][:, None, None]
    return c.repeat(2, 2) @ values["m"].T


def refittable(build, flag="REFIT"):
    build.config.set_flag(trt.BuilderFlag[flag])
    engine = build.engine()
    return engine.create_execution_context(), trt.Refitter(engine, build.log)


def test_by_name_by_role_and_from_the_device():
    old, new = weights(0), weights(1)
    build = Build(model(old))
    context, refitter = refittable(build)
    assert_close(infer(context, X), expected(old))
    assert set(refitter.get_all_weights()) == {"k", "b", "m", "scales"}
    assert ("conv", trt.WeightsRole.KERNEL) in zip(*refitter.get_all(), strict=True)

    on_device = cuda.mem_alloc_like(new["m"])
    pointer = trt.Weights(trt.float32, int(on_device), refitter.get_weights_prototype("m").size)
    assert refitter.set_named_weights("m", pointer, trt.TensorLocation.DEVICE)
    assert refitter.set_weights("conv", trt.WeightsRole.KERNEL, new["k"])
    assert refitter.set_named_weights("b", new["b"])
    cuda.memcpy_htod(on_device, new["m"])
    assert_close(infer(context, X), expected(old))
    assert refitter.refit_cuda_engine()
    assert_close(infer(context, X), expected(new))
    again = trt.Runtime(build.log).deserialize_cuda_engine(context.engine.serialize())
    assert again.refittable
    assert_close(infer(again.create_execution_context(), X), expected(new))


def test_from_another_onnx_model():
    build = Build(model(weights(0)))
    context, refitter = refittable(build, "STRIP_PLAN")
    reader = trt.OnnxParserRefitter(refitter, build.log)
    assert reader.refit_from_bytes(model(weights(2)).SerializeToString())
    assert refitter.refit_cuda_engine()
    assert_close(infer(context, X), expected(weights(2)))
    other = model_of([make_node("Relu", "x", "y")], {"x": [1]}, "y")
    assert not reader.refit_from_bytes(other.SerializeToString())
    assert reader.get_error(0).code() == trt.ErrorCode.REFIT_FAILED


def test_layers_that_were_added_by_hand():
    build, first, second = Build(), random(3, 8), random(3, 8, seed=1)
    dense = build.network.add_fully_connected(*build.add_inputs(X), 3, first)
    scale = build.network.add_scale(
        dense.get_output(0), trt.ScaleMode.UNIFORM, scale=np.float32([1])
    )
    build.network.set_weights_name(first, "matrix")
    build.mark(scale)
    assert scale.get_output(0).shape == (1, 3, 1, 1)
    context, refitter = refittable(build)
    assert refitter.set_named_weights("matrix", second)
    assert refitter.set_weights(scale.name, trt.WeightsRole.SCALE, np.float32([2]))
    assert refitter.refit_cuda_engine()
    assert_close(infer(context, X), 2 * (second @ X.ravel()).reshape(1, 3, 1, 1))


def test_what_does_not_fit_is_refused():
    build = Build(model(weights(0)))
    with pytest.raises(TypeError, match=r"BuilderFlag\.REFIT"):
        trt.Refitter(build.engine(), build.log)
    _, refitter = refittable(build)
    assert not refitter.set_named_weights("q", random(3))
    assert not refitter.set_named_weights("b", random(4))
    assert not refitter.set_named_weights("b", random(3).astype("float16"))
    assert "'b' needs 3 values of DataType.FLOAT, not 4" in build.log.text()
