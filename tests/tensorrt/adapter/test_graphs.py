"""CUDA graphs that are captured around a run."""

import numpy as np
import pytest
from onnx.helper import make_node

from rocm_migrate.rocm_compat._cuda import cudart
from tests.tensorrt.harness import Build, assert_close, cuda, model_of, random, trt

KIND, GLOBAL = cudart.cudaMemcpyKind, cudart.cudaStreamCaptureMode.cudaStreamCaptureModeGlobal


def ok(result):
    assert result[0] == cudart.cudaError_t.cudaSuccess
    return result[-1]


def test_a_graph_repeats_copies_and_the_run_with_what_was_set_at_capture():
    w = random(2, 2)
    build = Build(model_of([make_node("MatMul", "xw", "y")], {"x": ["n", 2]}, "y", {"w": w}))
    build.add_profile(x=[(1, 2), (2, 2), (3, 2)])
    build.config.set_flag(trt.BuilderFlag.REFIT)
    context, stream = build.engine().create_execution_context(), ok(cudart.cudaStreamCreate())
    x, y = (cuda.pagelocked_zeros((3, 2), "float32") for _ in "xy")
    source, target = cuda.mem_alloc_like(x), cuda.mem_alloc_like(y)
    context.set_input_shape("x", x.shape)
    context.set_tensor_address("x", int(source))
    context.set_tensor_address("y", int(target))

    x[:] = 1
    ok(cudart.cudaStreamBeginCapture(stream, GLOBAL))
    assert ok(cudart.cudaStreamIsCapturing(stream))
    ok(cudart.cudaMemcpyAsync(int(source), x, x.nbytes, KIND.cudaMemcpyHostToDevice, stream))
    assert context.execute_async_v3(stream)
    ok(cudart.cudaMemcpyAsync(y, int(target), y.nbytes, KIND.cudaMemcpyDeviceToHost, stream))
    graph = ok(cudart.cudaStreamEndCapture(stream))
    ready = ok(cudart.cudaGraphInstantiate(graph, 0))
    ok(cudart.cudaGraphDestroy(graph))
    ok(cudart.cudaStreamSynchronize(stream))
    assert not y.any()

    context.set_input_shape("x", (1, 2))
    context.set_tensor_address("y", 0)
    refitter = trt.Refitter(context.engine, build.log)
    for seed in (1, 2):
        x[:] = random(3, 2, seed=seed)
        ok(cudart.cudaGraphLaunch(ready, stream))
        ok(cudart.cudaStreamSynchronize(stream))
        assert_close([np.array(y)], x @ w)
        w = -w
        assert refitter.set_named_weights("w", w) and refitter.refit_cuda_engine()


def test_misuse_gives_cudas_errors():
    errors, stream = cudart.cudaError_t, ok(cudart.cudaStreamCreate())
    with pytest.warns(RuntimeWarning):
        assert cudart.cudaStreamEndCapture(stream)[0] == errors.cudaErrorIllegalState
        assert (
            cudart.cudaStreamBeginCapture(0, GLOBAL)[0] == errors.cudaErrorStreamCaptureUnsupported
        )
        assert cudart.cudaGraphLaunch(12345, stream)[0] == errors.cudaErrorInvalidValue
        ok(cudart.cudaStreamBeginCapture(stream, GLOBAL))
        assert cudart.cudaStreamSynchronize(stream)[0] == errors.cudaErrorStreamCaptureUnsupported
    cudart.cudaStreamEndCapture(stream)
    cudart.cudaGetLastError()
