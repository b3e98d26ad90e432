"""Allocators and the oldest calibrators."""

import ctypes

import numpy as np
import pytest
from onnx.helper import make_node

from tests.tensorrt.harness import ON_MIGRAPHX, Build, cuda, infer, model_of, random, trt


@pytest.mark.skipif(ON_MIGRAPHX, reason="MIGraphX needs a constant shape")
def test_the_adapters_own_buffers_come_from_the_allocator():
    class Allocator(trt.IGpuAllocator):
        def __init__(self):
            super().__init__()
            self.live, self.count = {}, 0

        def allocate(self, size, alignment, flags):
            memory = cuda.mem_alloc(size)
            self.live[int(memory)], self.count = memory, self.count + 1
            return int(memory)

        def deallocate(self, memory):
            return bool(self.live.pop(memory))

    # No shape can be inferred here, so the adapter runs the model once on zeros.
    nodes = [make_node("SplitToSequence", "x", "s"), make_node("SequenceInsert", "sx", "t")]
    nodes.append(make_node("ConcatFromSequence", "t", "y", axis=0))
    build = Build(model_of(nodes, {"x": [2]}, "y"))
    build.network.get_output(0)._value().shape = (-1,)
    runtime = trt.Runtime(build.log)
    runtime.gpu_allocator = allocator = Allocator()
    context = runtime.deserialize_cuda_engine(build.serialized()).create_execution_context()
    assert infer(context, np.float32([1, 2]))[0].tolist() == [1, 2, 1, 2]
    assert allocator.count == 1 and not allocator.live


def test_the_signatures_of_tensorrt_5_and_earlier():
    x, caches = random(2, 2), []
    batch = cuda.to_device(x)

    class Filling(trt.IInt8EntropyCalibrator):
        left = 1

        def get_batch(self, bindings, names):
            self.left -= 1
            bindings[0] = int(batch)
            return bindings if self.left >= 0 else None

        def read_calibration_cache(self, length):
            return caches[0] if caches else None

        def write_calibration_cache(self, ptr, size):
            caches.append(ctypes.string_at(ptr, size))

    class Nameless(trt.IInt8MinMaxCalibrator):
        left = iter([[int(batch)]])

        def get_batch(self):
            return next(self.left, None)

        def write_calibration_cache(self, cache):
            caches.append(bytes(cache))

    for calibrator in Filling(), Nameless(), Filling():
        build = Build(model_of([make_node("MatMul", "xx", "y")], {"x": [2, 2]}, "y"))
        build.config.set_flag(trt.BuilderFlag.INT8)
        build.config.int8_calibrator = calibrator
        np.testing.assert_allclose(build.run(x)[0], x @ x, atol=0.1)
    assert len(caches) == 2 and caches[0] == caches[1] and calibrator.left == 1
