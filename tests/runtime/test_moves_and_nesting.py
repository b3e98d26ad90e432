"""The helper stays within reach of a file that is moved, and of a wheel inside a package."""

import shutil
import sys

import pytest

from tests.support import Sandbox, run, run_python

CODE = "import torch\ndef go():\n    torch.cuda.synchronize()\n"
PACKAGE = {"setup.py": "from setuptools import setup\nsetup(name='p', packages=['p', 'p.sub'])\n"}
PACKAGE |= {"p/__init__.py": "", "p/sub/__init__.py": ""}


@pytest.fixture
def torch_stub(tmp_path):
    return Sandbox(tmp_path / "stub").write({"torch.py": ""}).root


@pytest.mark.parametrize(
    ("files", "moved", "to", "command"),
    [
        ({"a.py": CODE}, "a.py", "tools/a.py", ["tools/a.py"]),
        ({"a.py": CODE, "s/b.py": CODE}, "s", "tools/s", ["tools/s/b.py"]),
        ({**PACKAGE, "p/a.py": CODE}, "p/a.py", "p/sub/a.py", ["-c", "import p.sub.a"]),
        ({**PACKAGE, "p/a.py": CODE}, "p/a.py", "tools/a.py", ["tools/a.py"]),
        ({**PACKAGE, "t/a.py": CODE}, "t/a.py", "p/a.py", ["-c", "import p.a"]),
    ],
)
def test_a_moved_file_is_repaired(project, torch_stub, files, moved, to, command):
    project.write(files).apply("--select", "device")
    (project.root / to).parent.mkdir(exist_ok=True)
    shutil.move(project.root / moved, project.root / to)
    assert project.scan("--select", "device")["verdict"] != "ready"
    project.apply("--select", "device")
    project.python(*command, path=[torch_stub])


@pytest.mark.parametrize("built", ["big/fast", "."])
def test_a_package_with_packaging_of_its_own_ships_the_helper_in_both_wheels(
    project, torch_stub, tmp_path, built
):
    setup = "from setuptools import setup\nsetup(name='{}', packages={})\n"
    inner = setup.format("fast", "['big.fast'], package_dir={'big.fast': '.'}")
    project.write(
        {
            "setup.py": setup.format("big", ["big", "big.fast"]),
            "big/__init__.py": "",
            "big/fast/__init__.py": CODE,
            "big/fast/setup.py": inner,
        }
    ).apply("--select", "device")
    run(sys.executable, "setup.py", "build_py", "-d", tmp_path / "site", cwd=project.root / built)
    run_python("-c", "import big.fast", cwd=tmp_path, path=[tmp_path / "site", torch_stub])
