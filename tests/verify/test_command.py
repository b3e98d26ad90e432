"""verify with no compiler, or with a script in its place."""

import time

import pytest

from rocm_migrate.engine.discovery import discover
from rocm_migrate.hipify.analysis.units import units
from rocm_migrate.system.process import Outcome
from rocm_migrate.verify.diagnosis import first_error
from rocm_migrate.verify.results import Error
from rocm_migrate.verify.scratch import as_project
from rocm_migrate.verify.tools import Tools
from tests.support import read_tree, run

KERNEL = {"k.cu": "__global__ void k() {}\n"}


def script(folder, name, body):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{body}\n")
    (folder / name).chmod(0o755)
    return str(folder / name)


def test_a_missing_hipcc_is_never_a_pass(project, verify):
    project.write(KERNEL)
    assert verify(expect=2)["verdict"] == "incomplete"
    result = project.cli("verify", "--hipify", "builtin", expect=2)
    assert "hipcc was not found" in result.stderr
    assert "Passed" not in result.stdout


def test_a_missing_nvcc_is_said_and_allowed(project, compilers, tmp_path):
    compilers(hipcc=script(tmp_path / "bin", "hipcc", "true"))
    output = project.write(KERNEL).cli("verify", "--hipify", "builtin").stdout
    assert "Not checked:\n  nvcc was not found" in output
    assert "hipcc gfx1100  1 passed" in output


def test_finds_hipcc_through_rocm_path(tmp_path, monkeypatch):
    hipcc = script(tmp_path / "bin", "hipcc", "true")
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    monkeypatch.setenv("ROCM_PATH", str(tmp_path))
    assert Tools.find().hipcc == hipcc


def test_parses_python_and_runs_none_of_it(project, verify, tmp_path):
    mark = tmp_path / "was-run"
    project.write(
        {
            "setup.py": f"open({str(mark)!r}, 'w')\n",
            "old.py": "import torch\ntorch.ones(1).cuda(async=True)\n",
            "new.py": "type Pair[T] = tuple[T, T]\n",
        }
    )
    assert verify()["verdict"] == "passed"
    assert not mark.exists()
    project.write({"broken.py": "x = 1\ny = (\n", "two.py": "print 'x'\n"})
    failed = [c["error"] for c in verify(expect=1)["checks"] if c["status"] == "failed"]
    assert [(error["path"], error["line"]) for error in failed] == [("broken.py", 2), ("two.py", 1)]


def test_run_works_in_the_ported_copy_and_cannot_write_through_a_link(project, verify):
    project.write({"a.py": "import torch\ntorch.ones(1).cuda()\n", "data/kept": "kept"})
    (project.root / "link").symlink_to(project.root / "data")
    before = read_tree(project.root)
    verify("--run", "grep -q rocm_compat a.py && echo lost > link/kept && grep -q lost data/kept")
    assert read_tree(project.root) == before
    check = verify("--run", "echo it broke; exit 3", expect=1)["checks"][-1]
    assert "status 3" in check["error"]["message"]
    assert check["output"] == "it broke"


def test_a_compiler_that_hangs_is_stopped_with_its_children(project, compilers, verify, tmp_path):
    child = tmp_path / "child"
    compilers(hipcc=script(tmp_path / "bin", "hipcc", f"sleep 300 & echo $! > {child}; wait"))
    project.write(KERNEL)
    check = verify("--arch", "gfx942", "--timeout", "2", expect=1)["checks"][0]
    assert "timed out" in check["error"]["message"]
    assert "--timeout" in check["advice"]
    deadline = time.monotonic() + 30
    while run("cat", f"/proc/{int(child.read_text())}/cmdline", check=False).stdout:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_compilations_run_side_by_side(project, compilers, verify, tmp_path):
    """Each waits for the other to have started."""
    started = tmp_path / "started"
    waits = f"echo >> {started}; until [ $(wc -l < {started}) -ge 2 ]; do sleep 0.05; done"
    compilers(hipcc=script(tmp_path / "bin", "hipcc", waits))
    project.write(KERNEL)
    assert verify("--jobs", "2", "--timeout", "60")["summary"]["passed"] == 2


def build_check(verify, *options):
    """A stand-in compiles no GPU code, so a build that runs to its end is unchecked."""
    checks = verify("--build", *options, expect=2)["checks"]
    return next(check for check in checks if check["kind"] == "hip-build")


@pytest.mark.parametrize("is_link", [False, True])
def test_build_leaves_what_is_named_build_alone(project, compilers, verify, tmp_path, is_link):
    compilers(hipcc=script(tmp_path / "bin", "hipcc", "true"))
    project.write({"CMakeLists.txt": 'project(a NONE)\noption(USE_HIP "" OFF)\n'})
    own = tmp_path / "own"
    own.mkdir()
    (own / "CMakeCache.txt").write_text("kept")
    if is_link:
        (project.root / "build").symlink_to(own)
    else:
        project.write({"build": "cmake .\n"})
    assert "The build ran" in build_check(verify)["error"]["message"]
    assert [file.read_text() for file in own.iterdir()] == ["kept"]


def test_build_falls_back_to_one_job(project, compilers, verify, tmp_path):
    compilers(hipcc=script(tmp_path / "bin", "hipcc", "true"))
    rules = "all: a b\na: ; rm -f made; sleep 1; touch made\nb: ; sleep 0.2; cat made\n"
    project.write({"Makefile": f"USE_HIP = 0\n{rules}"})
    assert "The build ran" in build_check(verify, "--jobs", "2")["error"]["message"]


def test_a_build_that_runs_out_of_time_is_not_blamed_on_the_original(
    project, compilers, verify, tmp_path
):
    compilers(nvcc=script(tmp_path / "bin", "nvcc", "true"))
    project.write({"Makefile": "all: ; sleep 300; nvcc k.cu\n", **KERNEL})
    check = verify("--build", "--timeout", "1", expect=1)["checks"][-1]
    assert (check["kind"], check["status"]) == ("cuda-build", "failed")
    assert "--timeout" in check["advice"]


def test_build_without_a_build_is_no_pass(project, verify):
    project.write({"a.py": "x = 1\n"})
    assert "USE_HIP" in verify("--build", expect=2)["checks"][-1]["error"]["message"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("--arch", "sm_80"),
        ("--arch", ""),
        ("--run", " "),
        ("--build-option", "A=1"),
        ("--timeout", "nan"),
        ("nowhere",),
    ],
)
def test_bad_arguments(project, arguments):
    assert "rror" in project.cli("verify", *arguments, expect=2).stderr


def test_picks_the_files_to_compile(project):
    project.write(
        {
            "src/a.cu": '#include "part.cu"\n#include <lib/api.h>\n#include <math.h>\n'
            '#include <memory.h>\n/*\n#include "old.h"\n*/\n',
            "util/memory.h": "",
            "attic/old.h": "",
            "src/part.cu": "",
            "src/host.cpp": '#include "lib/api.h"\n',
            "src/plain.cpp": "",
            "include/lib/api.h": "",
            "compat/math.h": "",
            "loose.cu": "",
            "loose.hip": "",
            "native.hip": "",
        }
    )
    tree = as_project(discover([project.root]), project.root, read_tree(project.root))
    found = units(tree, ["include/lib/api.h"])
    assert [(unit.cuda, unit.hip, unit.is_host_code, unit.folders) for unit in found] == [
        ("loose.cu", "loose.hip", False, ()),
        (None, "native.hip", False, ()),
        ("src/a.cu", "src/a.cu", False, ("include",)),
        ("src/host.cpp", "src/host.cpp", True, ("include",)),
    ]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (
            "./k.cu:3:1: warning: w\n./k.cu:7:2: error: no x\n./k.cu:9:1: error: y",
            ("no x", "k.cu", 7),
        ),
        ('k.cu(4): error: identifier "x" is undefined', ('identifier "x" is undefined', "k.cu", 4)),
        ("/usr/h.h:1:1: error: bad\nk.cu:5:3: note: in instantiation", ("bad", "k.cu", 5)),
        ("In file included from k.cu:2:\n/usr/h.h:1:1: fatal error: bad", ("bad", "k.cu", 2)),
        ("k.cu:8: *** missing separator.  Stop.", ("missing separator. Stop.", "k.cu", 8)),
        ("ld: cannot find -lcudnn\nclang: error: linker failed", ("ld: cannot find -lcudnn",)),
        ("?", ("exited with status 1: ?",)),
    ],
)
def test_first_error(project, output, expected):
    project.write(KERNEL)
    assert first_error(Outcome(stderr=output, status=1), project.root) == Error(*expected)
