"""The adapter's HIP calls, in ROCm's own HIP runtime on the emulator."""

import os
import sys

from tests.emulation import emulate
from tests.support import CHECKOUT

PROGRAM = """
import numpy as np
from rocm_migrate.rocm_compat import _device
from tests.tensorrt.harness import *

x = random(3, 5)
build = Build()
build.mark(build.network.add_unary(*build.add_inputs(x), trt.UnaryOperation.NEG))
context, stream = build.engine().create_execution_context(), cuda.Stream()
source, target = cuda.mem_alloc_like(x), cuda.mem_alloc_like(x)
y = cuda.pagelocked_empty(x.shape, x.dtype)
cuda.memcpy_htod_async(source, x, stream)
assert context.execute_async_v2([int(source), int(target)], stream.handle), build.log.text()
cuda.memcpy_dtoh_async(y, target, stream)
cuda.Event().record(stream).synchronize()
print(np.array_equal(y, -x), type(_device.current()).__name__)
"""


def test_an_engine_runs_on_device_buffers():
    environment = {**os.environ, "ROCM_COMPAT_TRT_BACKEND": "cpu"}
    result = emulate(sys.executable, "-c", PROGRAM, cwd=CHECKOUT, env=environment)
    assert result.outcome.stdout == "True HipDevice\n", result.outcome.output
