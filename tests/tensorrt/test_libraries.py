"""Libraries that import TensorRT for the program, with a patch and without one."""

import json
import textwrap

import pytest

from tests.support import CHECKOUT

MODEL = """
import numpy as np, onnx
from onnx import helper as h

x = np.float32([[1, -2], [-3, 4]])
declared = [[h.make_tensor_value_info(name, 1, ["n", 2])] for name in "xy"]
graph = h.make_graph([h.make_node("Relu", "x", "y")], "g", *declared)
model = h.make_model(graph, ir_version=8, opset_imports=[h.make_opsetid("", 17)])
model = model.SerializeToString()
"""
POLYGRAPHY = f"""{MODEL}
from polygraphy import cuda
from polygraphy.backend import trt

config = trt.CreateConfig(profiles=[trt.Profile().add("x", (1, 2), (2, 2), (3, 2))])
engine = trt.engine_from_network(trt.NetworkFromOnnxBytes(model), config)
with trt.TrtRunner(engine) as runner, cuda.DeviceArray((2, 2), np.float32) as buffer:
    first = runner.infer({{"x": x}})["y"].tolist()
    print(first, runner.infer({{"x": buffer.copy_from(-x).view()}})["y"].tolist())
"""
RESULTS = "[[1.0, 0.0], [0.0, 4.0]] [[0.0, 2.0], [3.0, 0.0]]\n"
ON_NVIDIA = {"ROCM_COMPAT_TRT_BACKEND": "tensorrt"}


@pytest.fixture
def installed(tmp_path_factory):
    """A library that imports TensorRT, beside what stands for NVIDIA's package."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "torch2trt.py").write_text("import tensorrt as trt")
    (folder / "tensorrt.py").write_text("__version__ = 'real'")
    return folder


def test_polygraphy_runs_after_one_added_line(project):
    project.write({"main.py": POLYGRAPHY}).apply()
    added = set(project.read("main.py").splitlines()) - set(POLYGRAPHY.splitlines())
    assert added == {"from rocm_compat import tensorrt_hook  # noqa: F401"}
    assert project.python("main.py").stdout.endswith(RESULTS)


@pytest.mark.parametrize(
    "script",
    [
        "import torch2trt\nprint(torch2trt.trt.__version__)",
        "def f():\n    from torch2trt import trt; return trt\nprint(f().__version__)",
        "from polygraphy import mod\nprint(mod.lazy_import('tensorrt').__version__)",
    ],
)
def test_the_added_line_does_nothing_on_nvidia(project, installed, script):
    project.write({"main.py": script}).apply()
    assert project.python("main.py", path=[installed]).stdout.endswith("8.6.1\n")
    assert project.python("main.py", path=[installed], env=ON_NVIDIA).stdout.endswith("real\n")


def test_a_feature_test_still_fails_without_a_gpu(project, installed):
    project.write({"a.py": "try:\n    import torch2trt\nexcept ImportError:\n    print('slow')"})
    project.apply()
    assert project.python("a.py", path=[installed]).stdout == "slow\n"


def test_a_program_runs_with_no_patch(project, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "rocm_compat").symlink_to(CHECKOUT / "rocm_compat")
    script = """
        import sys, beside, pycuda.autoinit, pycuda.gpuarray, numpy
        from cuda.bindings import runtime
        from tensorrt import Logger
        on_gpu = pycuda.gpuarray.to_gpu(numpy.arange(3))
        print(sys.argv[1:], __name__, on_gpu.get(), runtime.cudaGetDeviceCount()[1])
        sys.exit(3)
    """
    project.write({"tools/a.py": script, "tools/beside.py": "", "served.py": POLYGRAPHY})

    def run(*arguments):
        return project.python("-m", "rocm_compat", *arguments, path=[site], check=False)

    ran = run("tools/a.py", "--help")
    assert (ran.stdout, ran.returncode) == ("['--help'] __main__ [0 1 2] 1\n", 3)
    assert run("-m", "served").stdout.endswith(RESULTS)
    assert "absent.py is not a file" in run("absent.py").stderr and run().returncode == 2


def test_libcudart_through_ctypes(project):
    script = """
        from ctypes import byref, c_char_p, c_size_t, c_void_p, cdll, create_string_buffer
        runtime = cdll.LoadLibrary("libcudart.so")
        runtime.cudaGetErrorString.restype = c_char_p
        memory, back = c_void_p(), create_string_buffer(3)
        assert runtime.cudaMalloc(byref(memory), c_size_t(2)) == 0
        assert runtime.cudaMemcpy(memory, b"ok", 2, 1) == 0
        assert runtime.cudaMemcpy(back, memory, 2, 2) == 0
        print(back.value, runtime.cudaGetErrorString(runtime.cudaSetDevice(7)))
    """
    project.write({"a.py": script, "b.py": script.replace("cudaSetDevice", "cudaIpcOpen")}).apply()
    assert project.python("a.py").stdout == "b'ok' b'cudaErrorInvalidDevice'\n"
    assert "rocm_compat" not in project.read("b.py")


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({"requirements.txt": "tensorrt>=10.3"}, "10.3.0"),
        ({"requirements.txt": "tensorrt>=8.5"}, "8.6.1"),
        ({"requirements/gpu.txt": "tensorrt-cu12>10,<11"}, "10.0.1"),
        ({"pyproject.toml": "[project]\nname='a'\ndependencies=['tensorrt==8.4.1.5']"}, "8.4.1.5"),
        ({"other/requirements.txt": "tensorrt==10.1.0"}, "8.6.1"),
    ],
)
def test_the_version_follows_the_requirements(project, files, version):
    project.write({"main.py": "import tensorrt\nprint(tensorrt.__version__)", **files}).apply()
    assert project.python("main.py").stdout == f"{version}\n"


def test_the_command_that_rebuilds_an_engine_runs_inside_a_package(project):
    load = "import tensorrt as trt\ntrt.Runtime(trt.Logger()).deserialize_cuda_engine(b'ptrt')"
    setup = "from setuptools import setup\nsetup(name='pkg', packages=['pkg'])"
    project.write({"setup.py": setup, "pkg/__init__.py": "", "pkg/load.py": load}).apply()
    module = project.python("-m", "pkg.load").stderr.partition("python -m ")[2].split()[0]
    assert module == "pkg.rocm_compat.trtexec"
    assert "--saveEngine" in project.python("-m", module, "--help").stdout


def test_find_spec_finds_the_adapter_where_it_has_a_back_end(project):
    script = "import importlib.util\nprint(importlib.util.find_spec('tensorrt') is not None)"
    project.write({"a.py": script}).apply()
    assert project.python("a.py").stdout == "False\n"
    assert project.python("a.py", env={"ROCM_COMPAT_TRT_BACKEND": "cpu"}).stdout == "True\n"


def test_code_for_tensorrt_8_gets_int32_bindings(project):
    script = MODEL.replace("name, 1,", "name, 7,").replace("Relu", "Neg") + textwrap.dedent("""
        import tensorrt as trt
        network = trt.Builder(trt.Logger()).create_network(1)
        trt.OnnxParser(network, trt.Logger()).parse(model)
        print(network.get_input(0).dtype, trt.ICudaEngine.get_binding_dtype.__name__)
    """)
    project.write({"a.py": script}).apply()
    assert project.python("a.py").stdout.startswith("DataType.INT32")


def test_the_added_line_lands_in_a_notebooks_cell(project):
    sources = [["x = 1\n"], ["if x:\n", "    import torch2trt\n"]]
    cells = [{"cell_type": "code", "metadata": {}, "source": source} for source in sources]
    project.write({"a.ipynb": json.dumps({"cells": cells, "nbformat": 4}, indent=1)}).apply()
    assert json.loads(project.read("a.ipynb"))["cells"][1]["source"] == [
        "if x:\n",
        "    from rocm_compat import tensorrt_hook  # noqa: F401\n",
        "    import torch2trt\n",
    ]
