"""Whole programs, after `apply`, where the tool cannot be imported."""

import sysconfig

import pytest

from tests.support import FIXTURES, Sandbox, require_tool, run
from tests.tensorrt.harness import python_with_rocm

PROGRAMS = sorted(file.name for file in (FIXTURES / "cases/tensorrt").glob("*.py"))
SETUP = "from setuptools import find_packages, setup\nsetup(packages=find_packages())\n"


@pytest.fixture(scope="module")
def ported(tmp_path_factory):
    project = Sandbox(tmp_path_factory.mktemp("programs") / "project").copy("cases/tensorrt")
    project.apply()
    return project


@pytest.mark.parametrize("name", PROGRAMS)
def test_on_onnx_runtime(ported, name):
    assert ported.python(name).stdout == "OK\n"


@pytest.mark.parametrize("name", PROGRAMS)
def test_on_migraphx(ported, name):
    env = {"ROCM_COMPAT_MIGRAPHX_TARGET": "ref", "PYTHONPATH": sysconfig.get_path("purelib")}
    assert run(*python_with_rocm(), "-S", name, cwd=ported.root, env=env).stdout == "OK\n"


def test_on_the_oldest_python(ported):
    every = "import runpy, sys\nfor name in sys.argv[1:]: runpy.run_path(name)"
    result = run(require_tool("oldest-python"), "-c", every, *PROGRAMS, cwd=ported.root)
    assert result.stdout == "OK\n" * len(PROGRAMS)


def test_every_module_imports_and_the_selector_works_on_the_oldest_python():
    script = """if True:
        import importlib, pkgutil, sys, torch, rocm_compat
        assert sys.version_info[:2] == (3, 8)
        for module in pkgutil.walk_packages(rocm_compat.__path__, "rocm_compat."):
            importlib.import_module(module.name)
        rocm_compat.synchronize()
        ones = rocm_compat.to_device(rocm_compat.FloatTensor([1]))
        print(rocm_compat.device(1), ones, rocm_compat.current_stream().cuda_stream)
    """
    env = {"ROCM_COMPAT_TRT_BACKEND": "cpu", "ROCM_COMPAT_DEVICE": "cpu"}
    result = run(require_tool("oldest-python"), "-Bc", script, cwd=FIXTURES.parent, env=env)
    assert result.stdout == "cpu tensor([1.]) 0\n"


@pytest.mark.parametrize(
    ("version", "dtype"), [("", "INT64"), ("8.6.1", "INT32"), ("10.3.0", "INT64")]
)
def test_the_version_can_be_chosen(ported, version, dtype):
    script = """if True:
        from onnx import parser
        from rocm_compat import tensorrt as trt
        graph = "g (int64[2] x) => (int64[2] y) {y = Neg(x)}"
        model = parser.parse_model('<opset_import: ["": 17]>' + graph)
        network = trt.Builder(trt.Logger()).create_network()
        trt.OnnxParser(network, trt.Logger()).parse(model.SerializeToString())
        print(trt.__version__, network.get_input(0).dtype.name, network.get_output(0).dtype.name)
    """
    result = ported.python("-c", script, env={"ROCM_COMPAT_TRT_VERSION": version})
    assert result.stdout.split() == [version or "8.6.1", dtype, dtype]
    assert ("bound as INT64" in result.stderr) == (not version)


@pytest.mark.parametrize("setting", ["ROCM_COMPAT_TRT_BACKEND=migraphx", "ROCM_COMPAT_DEVICE=rocm"])
def test_a_gpu_that_is_asked_for_and_absent_is_an_error(ported, setting):
    env = dict([setting.split("=")], HIP_VISIBLE_DEVICES="-1")
    result = ported.python(PROGRAMS[0], env=env, check=False)
    assert result.returncode and "was asked for, but no AMD GPU is in use" in result.stderr


def test_two_packages_pass_each_other_a_network_and_an_engine(tmp_path):
    layers = """
        import tensorrt as trt

        def negate(network):
            assert isinstance(network, trt.INetworkDefinition)
            x = network.add_input("x", trt.float32, (2,))
            network.mark_output(network.add_unary(x, trt.UnaryOperation.NEG).get_output(0))

        def run(engine, buffers):
            assert isinstance(engine, trt.ICudaEngine)
            assert engine.get_binding_dtype(0) == trt.float32
            assert engine.create_execution_context().execute_v2(list(map(int, buffers)))
    """
    server = """
        import numpy as np
        import pycuda.driver as cuda
        import tensorrt as trt

        def serve(layers):
            builder = trt.Builder(trt.Logger())
            network = builder.create_network()
            layers.negate(network)
            buffers = [cuda.to_device(np.float32([1, 2])), cuda.mem_alloc(8)]
            layers.run(builder.build_engine(network, builder.create_builder_config()), buffers)
            print(cuda.from_device(buffers[1], 2, "float32"))
    """
    projects = []
    for name, code in (("layers", layers), ("server", server)):
        projects.append(
            Sandbox(tmp_path / name).write({"setup.py": SETUP, f"{name}/__init__.py": code})
        )
        projects[-1].apply()
        assert (projects[-1].root / name / "rocm_compat/_tensorrt").is_dir()
    script = "import layers, server; server.serve(layers)"
    assert projects[0].python("-c", script, path=[projects[1].root]).stdout == "[-1. -2.]\n"


def test_pytorchs_tensors_and_streams_serve_as_buffers(project):
    script = """
        import tensorrt as trt
        import torch

        builder = trt.Builder(trt.Logger())
        network = builder.create_network()
        layer = network.add_softmax(network.add_input("x", trt.float32, (5,)))
        network.mark_output(layer.get_output(0))
        engine = builder.build_engine(network, builder.create_builder_config())
        x, y = torch.randn(5).cuda(), torch.empty(5, device="cuda")
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        with torch.cuda.stream(torch.cuda.Stream()):
            stream = torch.cuda.current_stream()
            start.record()
            context = engine.create_execution_context()
            handle = torch.cuda.current_stream().cuda_stream
            assert context.execute_async_v2([x.data_ptr(), y.data_ptr()], handle)
            end.record(stream)
        stream.synchronize()
        print(torch.allclose(y, x.softmax(0)), start.elapsed_time(end) > 0)
    """
    project.write({"run.py": script}).apply()
    assert project.python("run.py").stdout == "True True\n"


def test_a_wrapper_that_was_written_for_an_old_pytorch_on_a_gpu(project):
    script = """
        import tensorrt as trt
        import torch

        class Sum(torch.nn.Module):
            def forward(self, x, *others):
                return x + others[0] + others[1]

        free = torch._C._cuda_cudaCachingAllocator_raw_delete
        x = torch.ones(2).cuda()
        assert x.is_cuda and "cuda" in x.device.type
        y = torch.empty(2).cuda()
        assert y.device.type == "cuda"
        axes = {name: {0: "n"} for name in "abc"}
        torch.onnx.export(Sum(), (x, -x, x + 2), "m.onnx", input_names=[*axes], dynamic_axes=axes)
        builder = trt.Builder(trt.Logger())
        network, config = builder.create_network(), builder.create_builder_config()
        assert trt.OnnxParser(network, trt.Logger()).parse_from_file("m.onnx")
        profile = builder.create_optimization_profile()
        for name in axes:
            profile.set_shape(name, (2,), (2,), (2,))
        config.add_optimization_profile(profile)
        context = builder.build_engine(network, config).create_execution_context()
        assert context.execute_v2([x.data_ptr()] * 3 + [y.data_ptr()])
        print(y.tolist())
    """
    project.write({"run.py": script}).apply()
    assert project.python("run.py").stdout.endswith("[3.0, 3.0]\n")
