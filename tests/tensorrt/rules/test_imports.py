"""Each form of import reaches the adapter here, and NVIDIA's own package on NVIDIA."""

import json
import sys

import pytest

from rocm_migrate import __version__
from rocm_migrate.rocm_compat import _shims
from tests.support import Sandbox, run

# Each binds `found` to a class.
FORMS = [
    "import tensorrt\nfound = tensorrt.Logger",
    "import tensorrt as trt  # a comment\nfound = trt.Logger",
    "import os, tensorrt as trt, sys\nfound = os and sys and trt.Logger",
    "from tensorrt import (\n    Builder,\n    Logger as found,\n)",
    "from tensorrt import *\nfound = Logger",
    "from \\\n  tensorrt import Logger as found",
    "x = 1; import tensorrt as trt; found = trt.Logger",
    "if True: import tensorrt as trt\nfound = trt.Logger",
    "def load():\n    import tensorrt as trt\n    return trt.Logger\nfound = load()",
    "class Holder:\n    from tensorrt import Logger\nfound = Holder.Logger",
    "try:\n    import tensorrt as trt\nexcept KeyError:\n    pass\nfound = trt.Logger",
    "try:\n    import tensorrt\nexcept ImportError:\n    1 / 0\n    import tensorrt\n"
    "found = tensorrt.Logger",
    "import importlib\nfound = importlib.import_module('tensorrt').Logger",
    "import pycuda.driver as cuda\nfound = cuda.Stream",
    "import pycuda.autoinit, pycuda.driver\n"
    "found = pycuda.autoinit.context and pycuda.driver.Stream",
    "autoinit = driver = 1\nimport pycuda.driver\nfound = driver == 1 and pycuda.driver.Stream",
    "from pycuda import driver\nfound = driver.Stream",
    "from pycuda.driver import Stream as found",
    "from cuda import cuda, cudart\nfound = cudart.cudaError_t",
    "import cuda.cudart as runtime\nfound = runtime.cudaError_t",
    "from cuda.bindings import runtime\nfound = runtime.cudaError_t",
    "from cuda.bindings.runtime import cudaError_t as found",
    "import cuda.bindings.runtime\nfound = cuda.bindings.runtime.cudaError_t",
]
NVIDIA = {
    "tensorrt/__init__.py": "class Logger: ...\nBuilder = None\n",
    "pycuda/__init__.py": "",
    "pycuda/autoinit.py": "context = True\n",
    "pycuda/driver.py": "class Stream: ...\n",
    "cuda/cuda.py": "",
    "cuda/cudart.py": "class cudaError_t: ...\n",
    "cuda/bindings/__init__.py": "",
    "cuda/bindings/runtime.py": "class cudaError_t: ...\n",
}
# Runs scripts as on a machine that has, or lacks, NVIDIA's driver.
RUNNER = """
import os, runpy, sys
exists, has_driver = os.path.exists, sys.argv[1] == "nvidia"
os.path.exists = lambda path: has_driver if "nv" in os.path.basename(path) else exists(path)
for script in sys.argv[2:]:
    found = runpy.run_path(script)["found"]
    print(found and found.__module__.split(".")[0])
"""
ADAPTER = "_rocm_compat_" + __version__.replace(".", "_") + f"_{_shims._REVISION}"


def origins(project, machine, *scripts, **options):
    return project.python("-c", RUNNER, machine, *scripts, **options).stdout.split()


@pytest.fixture
def nvidia(tmp_path):
    return [Sandbox(tmp_path / "nvidia").write(NVIDIA).root]


def test_every_form(project, nvidia):
    scripts = {f"form{index}.py": form + "\n" for index, form in enumerate(FORMS)}
    before = origins(project.write(scripts), "nvidia", *scripts, path=nvidia)
    project.apply()
    assert project.scan()["verdict"] == "ready"
    assert origins(project, "nvidia", *scripts, path=nvidia) == before
    assert origins(project, "other", *scripts, path=nvidia) == [ADAPTER] * len(FORMS)
    on_cpu = {"ROCM_COMPAT_DEVICE": "cpu"}
    assert origins(project, "nvidia", "form0.py", path=nvidia, env=on_cpu) == [ADAPTER]
    lacking = project.python("-c", RUNNER, "nvidia", "form0.py", check=False)
    assert "No module named 'tensorrt'" in lacking.stderr


def test_a_guarded_import_is_a_feature_test(project, nvidia):
    guard = "try:\n    {} as found\nexcept ImportError:\n    found = None\n"
    scripts = {
        "a.py": guard.format("from tensorrt import Logger"),
        "b.py": guard.format("from pycuda.driver import Stream"),
        "c.py": guard.format("from cuda.cudart import cudaError_t"),
        "d.py": guard.format("from fast_path import Logger"),
    }
    project.write({**scripts, "fast_path.py": "from tensorrt import Logger\n"}).apply()
    assert origins(project, "other", *scripts) == ["None"] * 4
    asked = {"ROCM_COMPAT_TRT_BACKEND": "cpu"}
    assert origins(project, "other", *scripts, env=asked) == [ADAPTER] * 4
    expected = ["tensorrt", "pycuda", "cuda", "tensorrt"]
    assert origins(project, "nvidia", *scripts, path=nvidia) == expected


def test_the_projects_own_modules_are_left_alone(project):
    own = {"tensorrt.py": "", "cuda/__init__.py": "", "a/__init__.py": "from . import tensorrt\n"}
    script = "import tensorrt\nfrom cuda import cudart\nfrom numba import cuda\n"
    assert project.write({**own, "run.py": script}).apply("--select", "tensorrt") == b""


def test_a_wrong_setting_names_the_choices(project):
    project.write({"run.py": "import tensorrt\n"}).apply()
    result = project.python("run.py", env={"ROCM_COMPAT_TRT_BACKEND": "gpu"}, check=False)
    assert "use one of tensorrt, migraphx, onnxruntime, cpu" in result.stderr


def test_importing_needs_only_the_standard_library(project):
    script = "import pycuda.autoinit, cuda.cudart, tensorrt as trt\ntrt.nptype(trt.int8)\n"
    project.write({"run.py": script}).apply()
    result = project.python("run.py", env={"PYTHONPATH": ""}, check=False)
    assert result.stderr.endswith("pip install numpy\n") and "in nptype" in result.stderr


def test_the_summary_names_the_packages_needed(project):
    summary = project.write({"run.py": "import tensorrt\n"}).cli("apply", "--dry-run").stderr
    assert all(f"{package}:" in summary for package in ("numpy", "onnx", "onnxruntime"))


SETUP = {
    "setup.py": """
        import sys
        import tensorrt
        from setuptools import find_packages, setup

        setup(name="engines", version=tensorrt.__version__, packages=find_packages())
    """,
    "engines/__init__.py": "import tensorrt as trt\n",
}


def test_a_setup_script_works_under_pip(project, tmp_path):
    project.write(SETUP).apply()
    assert project.read("setup.py").count("import sys") == 1
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-build-isolation",
        "--no-index",
        "--no-deps",
    ]
    run(*pip, "--target", tmp_path / "site", project.root)
    assert (tmp_path / "site/engines-8.6.1.dist-info").is_dir()
    check = "import engines; print(engines.trt.volume((2, 3)))"
    assert project.python("-c", check, cwd=tmp_path / "site").stdout == "6\n"


def test_a_setup_script_cannot_rely_on_the_installed_tool(project):
    findings = project.write(SETUP).findings("--runtime", "package", "--select", "tensorrt")
    assert {f["path"]: f["category"] for f in findings} == {
        "setup.py": "manual",
        "engines/__init__.py": "mechanical",
    }


def test_a_notebook(project):
    cell = {"cell_type": "code", "source": ["import tensorrt as trt\n", "print(trt.volume([4]))"]}
    project.write({"demo.ipynb": json.dumps({"cells": [cell], "nbformat": 4}, indent=1)}).apply()
    code = "".join(json.loads(project.read("demo.ipynb"))["cells"][0]["source"])
    assert project.python("-c", code).stdout == "4\n"


def test_copies_are_shared_by_the_tools_version():
    assert __version__ == _shims.VERSION
