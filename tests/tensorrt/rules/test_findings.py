"""What is left for a person, and what must not be reported."""

import ast

import pytest

TRT = "import tensorrt as trt\n"
PYCUDA = "import pycuda.driver as cuda\n"
NETWORK = TRT + "network = trt.Builder(trt.Logger()).create_network()\n"
CPU, CUDA, AMD = (f"{name}ExecutionProvider" for name in ("CPU", "CUDA", "MIGraphX"))


def manual(project):
    found = project.findings("--select", "tensorrt")
    return [(f["rule"], f["message"]) for f in found if f["category"] == "manual"]


@pytest.mark.parametrize(
    ("path", "content", "rule", "words"),
    [
        ("a.py", NETWORK + "network.add_moe()", "unsupported", "export this part"),
        ("a.py", TRT + "loop.add_trip_limit(n, 0)", "unsupported", "constant number"),
        ("a.py", "from cuda import cuda\ncuda.cuModuleLoadData(ptx)", "unsupported", "with Source"),
        (
            "a.py",
            TRT + "from pycuda import gpuarray as g\ng.to_gpu(a)[:, 1]",
            "unsupported",
            "not contiguous",
        ),
        ("a.py", NETWORK + "network.add_future()", "unsupported", "INetworkDefinition.add_future"),
        ("a.py", "def f(ctx):\n    ctx.network.add_rnn_v2()", "unsupported", "add_rnn_v2"),
        ("a.py", TRT + "def f(e: trt.ICudaEngine): e.future()", "unsupported", "Engine.future"),
        ("a.py", TRT + "def f(c): c.mark_debug(t)", "unsupported", "as an output"),
        ("a.py", PYCUDA + "cuda.Device(0).make_context().future", "unsupported", "Context.future"),
        ("a.py", TRT + "1 if hasattr(trt, 'int4') else trt.int4", "unsupported", "int4"),
        ("a.py", TRT + "trt.TensorFormat.CHW32", "unsupported", "TensorFormat.CHW32"),
        ("a.py", "from pycuda.driver import module_from_file", "unsupported", "cannot load PTX"),
        ("a.py", "from cuda import cudart\ncudart.cudaGraphCreate()", "unsupported", "by hand"),
        ("a.py", TRT + "class P(trt.IPluginV3): ...", "plugin", "MIGraphX custom operator"),
        ("a.py", TRT + "import ctypes\nctypes.CDLL('libplugins.so')", "plugin", "libplugins.so"),
        ("a.py", TRT + "r.get_plugin_creator('Mine', '1')", "plugin", "no plugin `Mine`"),
        ("a.py", TRT + "c.default_device_type = trt.DeviceType.DLA", "dla", "remove the setting"),
        ("a.py", "import torch_tensorrt", "frontend", "torch_migraphx"),
        ("a.py", "import torch\ntorch.compile(m, backend='tensorrt')", "frontend", "migraphx"),
        (
            "a.py",
            "__import__('tensorrt')",
            "dynamic-import",
            "optional",
        ),
        ("a.cpp", '#include "NvInfer.h"\n#include <NvOnnxParser.h>', "cpp", "migraphx.hpp"),
        ("a.engine", b"ftrt\0\0\0\0", "engine-file", "Rebuild it"),
        ("a.engine", b"\2\0\0\0{}ptrt\0\0", "engine-file", "Rebuild it"),
        ("a.trt", b"version https://git-lfs.github.com/spec/v1\n", "engine-file", "Rebuild it"),
    ],
)
def test_a_manual_finding_gives_the_way_forward_before_and_after_apply(
    project, path, content, rule, words
):
    ((found, message),) = before = manual(project.write({path: content}))
    assert found == f"tensorrt-{rule}" and words in message
    project.cli("apply", "--select", "tensorrt")
    assert manual(project) == before


OPTION = "parser.add_argument('--dla', action='store_true')\n\n"
LOAD = "import ctypes\ntry:\n    ctypes.CDLL('libplugins.so')\n"
MAKE = "def make(): r.get_plugin_creator('Mine', '1')\n"
REGISTER = "def load(): trt.get_plugin_registry().register_creator(c)\n"
CATCH = "except Exception: pass\n"


@pytest.mark.parametrize(
    ("path", "code", "blocks"),
    [
        ("a.py", "kind = trt.DeviceType.DLA", [True]),
        ("a.py", OPTION + "kind = trt.DeviceType.DLA if args.dla else None", [False]),
        ("tests/a.py", "import torch_tensorrt", [False]),
        ("a.py", LOAD + "    " + MAKE + CATCH, [False, False]),
        ("a.py", LOAD + CATCH + MAKE, [False, True]),
        ("a.py", LOAD + "except OSError: raise", [True]),
        ("a.py", REGISTER + "try: load()\n" + CATCH, [False]),
        ("a.py", REGISTER + "try: load()\n" + CATCH + "load()", [True]),
    ],
)
def test_only_what_stops_the_program_blocks(project, path, code, blocks):
    found = project.write({path: TRT + code}).findings("--select", "tensorrt")
    assert [f["blocking"] for f in found if f["category"] == "manual"] == blocks


def test_what_the_adapter_covers_is_not_reported(project):
    script = """
        layer = network.add_convolution_nd(x, 1, (1, 1), w)
        layer.stride_nd = trt.DimsHW(2, 2)
        trt.get_plugin_registry().get_plugin_creator("EfficientNMS_TRT", "1")
        config.DLA_core = 0
        if fast and hasattr(trt.BuilderFlag, "WEIGHT_STREAMING"): trt.BuilderFlag.WEIGHT_STREAMING
        trt.int4 if hasattr(trt, "int4") else hasattr(trt, "fp4") and trt.fp4
        is_packed = layout in (trt.TensorFormat.CHW32, trt.TensorFormat.HWC)
        count = network.add_constant((), n).get_output(0)
        network.add_loop().add_trip_limit(count, trt.TripLimit.COUNT)
        if tensor.is_shape_tensor: profile.set_shape_input("s", a, a, a)
        trt.Refitter(engine, logger).refit_cuda_engine()
        is_dla = kind == trt.DeviceType.DLA
        trt.Logger.Severity.VERBOSE, trt.tensorrt.Logger, trt.float16.itemsize, trt.__version__
    """
    project.copy("tensorrt").write({"a.py": NETWORK + script.replace("\n        ", "\n")})
    project.write({"a.cpp": "// #include <NvInfer.h>\n", "main.plan": b"PK\3\4\0\0"})
    assert manual(project) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"['{CUDA}']", [CUDA, AMD]),
        (f"[\n    '{CUDA}',  # fast\n    '{CPU}',\n]", [CUDA, AMD, CPU]),
        (f"[('{CUDA}', {{}}), '{CPU}']", [(CUDA, {}), AMD, CPU]),
        (f"('TensorrtExecutionProvider', '{CUDA}')", ("TensorrtExecutionProvider", CUDA, AMD)),
        (f"['{CPU}']", [CPU]),
        (
            "[('TensorrtExecutionProvider', {'device_id': 1, 'trt_fp16_enable': True, 'x': 2})]",
            [
                ("TensorrtExecutionProvider", {"device_id": 1, "trt_fp16_enable": True, "x": 2}),
                (AMD, {"device_id": 1, "migraphx_fp16_enable": True}),
            ],
        ),
        (f"['{CUDA}', 'ROCMExecutionProvider']", [CUDA, "ROCMExecutionProvider"]),
    ],
)
def test_provider_lists_gain_amds(project, before, after):
    project.write({"a.py": f"providers = {before}\n"}).apply()
    assert ast.literal_eval(project.read("a.py").partition("= ")[2]) == after


def test_a_session_still_starts_where_no_provider_is_there(project):
    script = f"""
        import onnxruntime
        from onnxruntime.datasets import get_example
        session = onnxruntime.InferenceSession(get_example("mul_1.onnx"), providers=["{CUDA}"])
        print(session.get_providers())
    """
    assert AMD.encode() in project.write({"a.py": script}).apply()
    assert project.python("a.py").stdout.endswith(f"['{CPU}']\n")


@pytest.mark.parametrize(
    "line",
    [
        f"InferenceSession(m, providers=['{CUDA}'], provider_options=[{{}}])",
        f"gpu, cpu = '{CUDA}', '{CPU}'",
        f"both = ['{CUDA}', '{CPU}']\nInferenceSession(m, providers=both[1:])",
        f"both = ['{CUDA}', '{CPU}'] if gpu else []\nassert session.get_providers() == both",
        f"both = ['{CUDA}', '{CPU}']\nfor name in both:\n    assert name in available",
        f"has_gpu = '{CUDA}' in get_available_providers()",
        "providers = [f'{kind.upper()}ExecutionProvider']",
        "providers = [kind + 'ExecutionProvider' for kind in kinds]",
        f"provider = '{CUDA}' if gpu else '{CPU}'",
        "binding.bind_input('x', 'cuda', 0, dtype, shape, address)",
    ],
)
def test_providers_that_need_a_person(project, line):
    assert project.write({"a.py": line}).apply() == b""
    assert [rule for rule, _ in manual(project)] == ["onnxruntime-providers"]


def test_a_project_with_only_pycuda_is_not_told_about_tensorrt(project):
    summary = project.write({"main.py": "import pycuda.driver\n"}).cli("apply").stderr
    assert "CUDA bindings" in summary and "TensorRT" not in summary
