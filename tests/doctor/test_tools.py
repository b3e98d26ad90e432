import pytest

from tests.doctor.bench import RX_7900_XTX

PLUGIN_RUNTIME = """
providers = ["CPUExecutionProvider"]
def register_execution_provider_library(name, path): providers.append(name)
def get_available_providers(): return providers
"""


@pytest.fixture(autouse=True)
def healthy(bench):
    bench.program("rocminfo", RX_7900_XTX)
    bench.rocm_torch()


def test_missing_tools_are_warnings_with_the_matching_release(bench):
    found = bench.examine()
    assert found["hipcc"].status == found["tensorrt-backend"].status == "warn"
    assert '"rocm[libraries,devel,device-gfx1100]==10.2.0"' in found.fix("hipcc")
    assert '"migraphx==2.19.0+rocm10.2.0"' in found.fix("tensorrt-backend")


def test_working_tools(bench):
    bench.program("hipcc", "HIP version: 7.17.26434-0\n")
    bench.program("rocm-sdk", "Ran 24 tests in 8.1s\n\nOK\n")
    bench.module("migraphx", "__version__ = '2.19.0'\nparse_onnx = None")
    bench.module("numpy", "")
    assert bench.examine().fix("tensorrt-backend").endswith("-m pip install onnx")
    bench.module("onnx", "")
    found = bench.examine()
    assert {check.status for check in found.report.checks} == {"ok"}
    assert "7.17.26434" in found["hipcc"].message
    assert "2.19.0" in found["tensorrt-backend"].message


def test_broken_tools(bench):
    bench.program("hipcc", stderr="sh: clang++: not found\n", status=127)
    bench.program("rocm-sdk", "ERROR: testSharedLibrariesLoad (x)\nFAILED (errors=1)\n", status=1)
    bench.module("migraphx", "")
    found = bench.examine()
    assert found.failed == ["hipcc", "rocm-sdk"]
    assert "testSharedLibrariesLoad" in found["rocm-sdk"].message
    assert "placeholder" in found["tensorrt-backend"].message


def test_one_back_end_crashing_does_not_hide_another(bench):
    bench.module("migraphx", "import os; os.abort()")
    bench.module("onnxruntime", PLUGIN_RUNTIME)
    plugin = "get_ep_names = get_library_paths = lambda: ['MIGraphXExecutionProvider']"
    bench.module("onnxruntime_ep_migraphx", plugin)
    message = bench.examine()["tensorrt-backend"].message
    assert "can use ONNX Runtime's MIGraphXExecutionProvider" in message
    assert "migraphx crashed" in message


def test_an_sdk_that_would_unpack_itself_is_not_run(bench):
    bench.file("lib/python3.12/site-packages/rocm_sdk_devel/_devel.tar")
    for name in ("hipcc", "hipify-perl", "rocm-sdk"):
        bench.script(name, f": > {bench.root}/unpacked")
    bench.module("migraphx", "")
    before = sorted(bench.root.rglob("*"))
    assert bench.examine().fix("rocm-sdk").endswith("rocm-sdk init")
    assert sorted(bench.root.rglob("*")) == before
