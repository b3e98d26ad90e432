"""For the owner of an AMD GPU: the adapter's tests on each back end that the machine has."""

import sys

import pytest

from rocm_migrate.rocm_compat import _rocm
from tests.support import CHECKOUT, run

pytestmark = pytest.mark.skipif(not _rocm.has_gpu_node(), reason="needs an AMD GPU")

WITH_PYTORCH = """
from tests.tensorrt.harness import *

build = Build()
build.mark(build.network.add_unary(*build.add_inputs(random(4)), trt.UnaryOperation.NEG))
context = build.engine().create_execution_context()

import torch  # after the adapter has loaded HIP, which must be PyTorch's own

x, y, stream = torch.rand(4, device="cuda"), torch.empty(4, device="cuda"), torch.cuda.Stream()
torch.cuda.synchronize()
assert context.execute_async_v2([x.data_ptr(), y.data_ptr()], stream.cuda_stream), build.log.text()
stream.synchronize()
assert torch.equal(y, -x)
"""


@pytest.mark.parametrize("backend", ["migraphx", "onnxruntime"])
def test_the_adapter(backend):
    if backend == "onnxruntime":
        runtime = pytest.importorskip("onnxruntime")
        if (
            not _rocm.register_provider()
            and _rocm.PROVIDER not in runtime.get_available_providers()
        ):
            pytest.skip("needs ONNX Runtime's MIGraphX provider")
    arguments = "-m", "pytest", "-q", "tests/tensorrt/adapter"
    run(
        sys.executable,
        *arguments,
        cwd=CHECKOUT,
        env={"ROCM_COMPAT_TRT_BACKEND": backend},
        timeout=4 * 3600,
    )


def test_pytorchs_tensors_and_streams():
    run(sys.executable, "-c", WITH_PYTORCH, cwd=CHECKOUT, env={"ROCM_COMPAT_DEVICE": "rocm"})
