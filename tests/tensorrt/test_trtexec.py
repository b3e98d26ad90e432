import json
import os
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.helper import make_node

from rocm_migrate.rocm_compat import trtexec
from tests.support import Sandbox, run
from tests.tensorrt.harness import model_of, random

MODEL = model_of([make_node("Relu", ["in:0"], "y")], {"in:0": ["n", 3]}, "y")
QUICK = ["--duration=0", "--warmUp=0"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    onnx.save(MODEL, tmp_path / "m.onnx")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROCM_COMPAT_TRT_BACKEND", "cpu")
    return tmp_path


def test_builds_then_runs_on_given_inputs(folder, capsys):
    shapes = ["--minShapes='in:0':1x3", "--optShapes=in:0:2x3", "--maxShapes=in:0:4x3"]
    options = ["--best", "--workspace=64", "--inputIOFormats=fp16:chw", "--skipInference"]
    assert trtexec.main(["--onnx=m.onnx", "--saveEngine=m.engine", *shapes, *options]) == 0
    assert "--workspace has no effect" in capsys.readouterr().out

    x = random(4, 3).astype("float16")
    x.tofile("x.bin")
    options = ["--shapes=in:0:4x3", "--loadInputs=in:0:x.bin", "--exportOutput=y.json"]
    assert trtexec.main(["--loadEngine", "m.engine", "--exportTimes=t.json", *options, *QUICK]) == 0
    (output,) = json.loads((folder / "y.json").read_text())
    assert (output["dimensions"], output["values"]) == ("4x3", np.maximum(x, 0).ravel().tolist())
    assert len(json.loads((folder / "t.json").read_text())) == 10
    assert capsys.readouterr().out.endswith("&&&& PASSED TensorRT.trtexec\n")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give either --onnx or --loadEngine"),
        (["--onnx=absent.onnx"], "absent.onnx"),
        (["--loadEngine=m.onnx"], "not built by rocm_compat"),
        (["--onnx=m.onnx", "--useDLACore=0"], "DLA is NVIDIA hardware"),
        (["--onnx=m.onnx", "--plugins=a.so"], "custom plugin"),
        (["--onnx=m.onnx", "--shapes=x:1x3"], "the inputs are in:0"),
        (["--onnx=m.onnx", "--shapes=in:0:1x4"], "does not fit"),
        (["--onnx=m.onnx", "--loadInputs=in:0:m.onnx"], "but 12 are needed"),
        (["--onnx=m.onnx", "--inputIOFormats=fp16:chw32"], "is not supported"),
    ],
)
def test_a_failure_gives_the_cause(folder, capsys, arguments, words):
    assert trtexec.main(arguments) == 1
    assert words in capsys.readouterr().err


def test_ported_callers_build_here_and_run_nvidias_there(project, tmp_path):
    caller = """
        import os, subprocess
        subprocess.run(["trtexec", "--onnx=m.onnx", "--saveEngine=a", "--buildOnly"], check=True)
        os.system(f"trtexec --onnx=m.onnx --saveEngine={'b'} --buildOnly")
    """
    script = 'set -e\ntrtexec --onnx="$1" \\\n  --saveEngine=c --buildOnly\n'
    files = {"m.onnx": MODEL.SerializeToString(), "build.py": caller, "my tools/build.sh": script}
    project.write(files).apply()
    nvidia = Sandbox(tmp_path / "bin").write({"trtexec": '#!/bin/sh\necho "NVIDIA $2"\n'}).root
    (nvidia / "trtexec").chmod(0o755)
    search = os.pathsep.join([str(nvidia), str(Path(sys.executable).parent), os.environ["PATH"]])

    def build(backend):
        env = {"ROCM_COMPAT_TRT_BACKEND": backend, "PATH": search}
        shell = run("sh", "my tools/build.sh", "m.onnx", cwd=project.root, env=env)
        return project.python("build.py", env=env).stdout + shell.stdout

    assert build("tensorrt").splitlines() == [f"NVIDIA --saveEngine={name}" for name in "abc"]
    build("cpu")
    assert all((project.root / name).read_bytes().startswith(b"\x89RCMTRT") for name in "abc")


@pytest.mark.parametrize(
    ("path", "content", "categories"),
    [
        ("a.sh", "trtexec --onnx=m --useDLACore=0\n", ["manual"]),
        ("a.sh", "cd models\ntrtexec --onnx=m\n", ["manual"]),
        ("Makefile", "all:\n\ttrtexec --onnx=m\n", ["manual"]),
        ("a.py", "PROGRAM = '/usr/src/tensorrt/bin/trtexec'\n", ["manual"]),
        ("a.sh", "# trtexec --onnx=m\necho run trtexec --onnx=m\n", []),
        ("a.py", "print('trtexec --onnx=m')\n", []),
    ],
)
def test_what_has_no_safe_fix(project, path, content, categories):
    assert [f["category"] for f in project.write({path: content}).findings()] == categories


@pytest.mark.parametrize(
    ("code", "is_copied"),
    [
        ("runtime.deserialize_cuda_engine(open('m.engine', 'rb').read())", True),
        ("def load(plan): return runtime.deserialize_cuda_engine(plan)", True),
        ("runtime.deserialize_cuda_engine(trt.Builder(log).build_serialized_network(n, c))", False),
    ],
)
def test_it_is_copied_only_where_an_engine_file_may_need_rebuilding(project, code, is_copied):
    project.write({"a.py": f"import tensorrt as trt\n{code}\n"}).apply()
    assert (project.root / "rocm_compat/trtexec.py").exists() == is_copied
