"""The copy has only what the project can reach, and never less."""

import pytest

from rocm_migrate.api import HelperCopy, Planner, Project, Settings, helper_sources
from rocm_migrate.rocm_compat import _parts
from rocm_migrate.rocm_compat._tensorrt.layers.adding import LayerAdder

AGAIN = "run `rocm-migrate apply` again"
NETWORK = """\
import tensorrt as trt
builder = trt.Builder(trt.Logger())
network = builder.create_network()
x = network.add_input("x", trt.float32, (2,))
"""
PARSES = NETWORK + "trt.OnnxParser(network, builder.logger)\n"
ADDS = "print(network.add_softmax(x).get_output(0).shape)\n"
COMPUTED = 'getattr({}, "add_" + "softmax")'


def copied(project):
    return {f.as_posix().partition("rocm_compat/")[2] for f in project.root.rglob("*.py")} - {""}


def test_a_device_only_port_is_small(project):
    project.write({"main.py": "import torch\ntorch.ones(1).cuda()\n"}).apply()
    assert sum(project.read(f"rocm_compat/{file}").count("\n") for file in copied(project)) < 120


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("import torch\ntorch.device('cuda')\n", "rocm_compat.pin_memory"),
        ("import torch\ntorch.cuda.synchronize()\n", "rocm_compat.set_device"),
        ("import torch\ntorch.device('cuda')\n", "from rocm_compat import to_device"),
        ("import torch\ntorch.device('cuda')\n", "from rocm_compat.selector import to_device"),
        ("import torch\ntorch.device('cuda')\n", "getattr(rocm_compat, 'Str' + 'eam')"),
        ("import torch\ntorch.device('cuda')\n", "import rocm_compat.pycuda.driver"),
        ("import tensorrt as trt\n", "trt.OnnxParser"),
        ("import tensorrt as trt\n", "from rocm_compat.tensorrt import Refitter"),
        ("import tensorrt as trt\n", "trt.IInt8MinMaxCalibrator"),
        ("import tensorrt as trt\n", "trt.Builder(trt.Logger()).create_network().add_loop()"),
        ("import pycuda.autoinit\n", "from rocm_compat.pycuda.compiler import SourceModule"),
        ("from cuda import cudart\n", "from rocm_compat.cuda.bindings import nvrtc"),
    ],
)
def test_later_code_is_told_to_run_apply_which_adds_the_module(
    project, prints, tmp_path, first, later
):
    project.write({"main.py": first}).apply()
    project.write({"main.py": f"{project.read('main.py')}{later}\nprint('OK')\n"})
    assert AGAIN in project.python("main.py", path=[tmp_path / "site"], check=False).stderr
    assert "mechanical" in {finding["category"] for finding in project.findings()}
    project.apply()
    assert prints("main.py") == "OK"


def test_a_script_without_a_suffix_gets_what_it_uses(project):
    script = f"#!/usr/bin/env python3\n{PARSES}{COMPUTED.format('network')}\nprint('OK')\n"
    project.write({"bin/build": script}).apply()
    assert project.python("bin/build").stdout == "OK\n"


def test_a_program_that_parses_onnx_gets_no_layer_builders(project):
    program = PARSES + "def show(net):\n    print(len(net), hasattr(trt, 'x'))\nshow(network)\n"
    program += "def build_engine(config):\n    return builder.build_engine(network, config)\n"
    project.write({"main.py": program + "import pycuda.driver\n"}).apply()
    absent = "_tensorrt/layers/adding _tensorrt/refit _tensorrt/calibration _kernels/compiler"
    assert not copied(project) & {f"{name}.py" for name in absent.split()}
    assert project.python("main.py").stdout == "0 False\n"


@pytest.mark.parametrize(
    "files",
    [
        {"main.py": NETWORK + COMPUTED.format("network")},
        {"main.py": NETWORK + f"def f(a, net):\n    {COMPUTED.format('net')}\nf(1, net=network)"},
        {"main.py": NETWORK + "other = network\nimport library\nlibrary.fill(other)"},
        {"main.py": NETWORK + "from library import build_engine\nbuild_engine(builder)"},
        {"main.py": NETWORK + "converter.build_engine(network)"},
        {"main.py": NETWORK + "getattr(trt, name)"},
        {"main.py": NETWORK + "vars(trt)[name]"},
        {"main.py": NETWORK + "eval('trt.' + name)"},
        {"main.py": NETWORK + "all = [network]"},
        {"main.py": "from tensorrt import *"},
        {"main.py": "import importlib\nm = importlib.import_module('tensorrt')"},
        {"main.py": "from polygraphy.backend.trt import TrtRunner"},
        {"main.py": NETWORK, "b.py": "from main import network as n\nlibrary.fill(n)"},
        {"main.py": NETWORK, "b.py": "import main\nlibrary.fill(main.trt)"},
        {"main.py": NETWORK + "self.net = network", "b.py": "library.fill(model.net)"},
        {"main.py": NETWORK, "b.py": "network(((("},
        {
            "main.py": NETWORK,
            "b.ipynb": '{"cells": [{"cell_type": "code", "source": '
            '["from main import *\\n", "library.fill(network)"]}], "nbformat": 4}',
        },
    ],
)
def test_all_is_copied_where_the_use_cannot_be_read(project, files):
    project.write(files).cli("apply")
    assert copied(project) >= {file for file in helper_sources() if file.startswith("_tensorrt/")}


def test_a_file_that_never_imports_tensorrt_may_add_layers(project):
    layers = "def add(network, x):\n    " + ADDS
    project.write(
        {"main.py": NETWORK + "import layers\nlayers.add(network, x)", "layers.py": layers}
    )
    project.apply()
    assert project.python("main.py").stdout == "(2,)\n"


def test_a_script_that_runs_the_helpers_trtexec_gets_it(project):
    project.write({"main.py": NETWORK}).apply()
    project.write({"build.sh": "python -m rocm_compat.trtexec --help\n"}).apply()
    assert "--saveEngine" in project.python("-m", "rocm_compat.trtexec", "--help").stdout


def test_a_rule_that_names_a_module_gets_every_name_of_it(tmp_path, project, prints):
    plan = Planner(Project(tmp_path, "", Settings(), (), ()))
    HelperCopy.meet([HelperCopy("rocm_compat", frozenset(["selector", "torch_cuda"]))], plan)
    project.write({change.path: change.after for change in plan.changes()})
    names = "to_device, set_device, pin_memory, nvtx"
    assert prints("-c", f"from rocm_compat import {names}; print('OK')") == "OK"


def test_the_table_of_parts_names_every_layer_method_and_class():
    assert sorted(_parts.NETWORK_METHODS) == sorted(n for n in vars(LayerAdder) if n[0] != "_")
    for part, names in _parts.PARTS["tensorrt"].items():
        module = _parts.load(f"_tensorrt.{part}")
        own = [
            n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        assert {name for name in own if name.startswith("I")} <= set(names.split()) <= set(own)
