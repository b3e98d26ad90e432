"""The rule pack in docs/writing-rules.md works as it is printed, and the page names real things."""

import re
import sys

import pytest

from rocm_migrate import api
from rocm_migrate.hipify import api as cpp_api
from tests.support import CHECKOUT, Sandbox, run

GUIDE = (CHECKOUT / "docs/writing-rules.md").read_text("utf-8")
FILE = re.compile(r"^`([\w./]+)`:\n\n(```+)\w+\n(.*?)^\2$", re.MULTILINE | re.DOTALL)
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index", "--disable-pip-version-check")


def test_every_block_of_code_is_a_file_of_the_pack():
    assert "```" not in FILE.sub("", GUIDE)


def test_the_pack_installs_and_passes_its_own_tests(tmp_path):
    files = {path: content for path, _, content in FILE.findall(GUIDE)}
    pack = Sandbox(tmp_path / "pack").write(files).root
    run(sys.executable, "-m", "pip", "install", *OFFLINE, "--target", tmp_path / "site", pack)
    environment = {"PYTHONPATH": str(tmp_path / "site")}
    result = run(sys.executable, "-m", "pytest", "-q", cwd=pack, env=environment)
    assert "5 passed in" in result.stdout


def objects(root):
    project = api.Project(root, "", api.Settings(), (), ())
    python = api.PythonSource(project, "a.py", b"")
    cuda = cpp_api.CudaSource(project, "a.cu", b"void f() { g(); }")
    cmake = api.CMakeFile(project, "CMakeLists.txt", b"project(a)")
    make = api.Makefile(project, "Makefile", b"A = 1")
    reached = ("names", "guards", "flow", "syntax")
    return {
        "`Source`": api.Source(project, "a", b""),
        "`Source.project`": project,
        "`PythonSource`": python,
        **{f"`PythonSource.{name}`": getattr(python, name) for name in reached},
        "`CudaSource`": cuda,
        "`CudaSource.cpp`": cuda.cpp,
        "`Token`": cpp_api.Token,
        "`Call`": cpp_api.Call,
        "`Function`": cpp_api.Function,
        "`CMakeFile`": cmake,
        "A CMake command": cmake.commands[0],
        "`Makefile`": make,
        "A Make statement": make.statements[0],
        "A word": make.statements[0].body,
        "`TextFile`": api.TextFile(project, "a", b""),
        "The API's functions": api,
    }


ASKED = re.findall(r"^\| (.+?) \| (.+) \|$", GUIDE.partition("| Of | Ask |")[2], re.MULTILINE)


@pytest.mark.parametrize(("owner", "cell"), ASKED, ids=[owner for owner, _ in ASKED])
def test_what_a_rule_can_ask_exists(tmp_path, owner, cell):
    names = re.findall(r"`(\w+)(?:\([^`]*\))?`", cell)
    assert names and set(names) - set(dir(objects(tmp_path)[owner])) == set()
