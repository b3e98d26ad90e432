"""The three hipify engines, and what happens when one is missing, crashes or hangs."""

import importlib.util
import os
import sys
import tempfile
import time
from pathlib import Path

import pytest

from rocm_migrate.hipify.catalog.names import table
from rocm_migrate.hipify.engines.external import choose
from tests.hipify.compilers import compile_for_amd
from tests.support import read_tree, require_tool

KERNEL = "#include <cuda_runtime.h>\nvoid release(void *p) { cudaFree(p); }\n"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder that takes this test's temporary files."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def fake_perl(tmp_path, monkeypatch):
    def install(script):
        program = tmp_path / "bin/hipify-perl"
        program.parent.mkdir()
        program.write_text(script)
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)

    return install


@pytest.fixture
def nothing_installed(tmp_path, monkeypatch):
    (tmp_path / "only-git").mkdir()
    (tmp_path / "only-git/git").symlink_to(require_tool("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "only-git"))
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *rest: None if "torch" in name else find(name)
    )


def refusal(project, scratch, *arguments):
    """The error of an `apply` that must fail and leave nothing behind."""
    project.write({"kernel.cu": KERNEL, "train.py": "import torch\ntorch.ones(1).cuda()\n"})
    before = read_tree(project.root)
    result = project.cli("apply", *arguments, expect=2)
    assert read_tree(project.root) == before
    assert list(scratch.iterdir()) == []
    assert result.stdout == ""
    return " ".join(result.stderr.split())


@pytest.mark.parametrize("engine", ["builtin", "hipify-perl", "hipify-torch"])
def test_the_demo_compiles_after_each_engine(project, engine, scratch, monkeypatch):
    if engine == "hipify-perl":
        monkeypatch.setenv("PATH", os.path.dirname(require_tool(engine)), prepend=os.pathsep)
    project.copy("demo").cli("apply", "--hipify", engine)
    assert f"(engine: {engine})" in project.read("kernels/row_sum.hip")
    assert list(scratch.iterdir()) == []
    compile_for_amd(project, "kernels/row_sum.hip")


@pytest.mark.parametrize("engine", ["hipify-perl", "hipify-torch"])
def test_a_real_engine_answers_with_its_renames(engine, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(require_tool("hipify-perl")), prepend=os.pathsep)
    every_name = {*table().equivalents, *table().missing, "cudaOfMyOwn"}
    renames = choose(engine).rename(set(filter(str.isidentifier, every_name)))
    assert renames["cudaDeviceProp"] == "hipDeviceProp_t"
    assert "cudaOfMyOwn" not in renames


def test_a_newer_engine_adds_names_and_cannot_damage_strings(project, fake_perl):
    fake_perl('#!/bin/sh\nsed s/cuda/hip/g "$1"\n')
    project.write({"a.cu": 'void f() { cudaOfNextYear("cudaFree"); cudaDeviceProp p; }\n'})
    project.apply()
    assert 'hipOfNextYear("cudaFree"); hipDeviceProp_t p;' in project.read("a.hip")


def test_a_twin_that_the_headers_lack_is_an_unsafe_fix(project, fake_perl):
    fake_perl('#!/bin/sh\nsed s/cuda/hip/g "$1"\n')
    project.write({"a.cu": "void f() { cudaGraphConditionalHandleCreate(0, 0); }\n"})
    [finding] = project.findings("--select", "no-twin-name")
    assert (finding["category"], finding["fix"]) == ("manual", "unsafe")


def test_a_twin_that_hipify_torch_invents_is_not_offered(project):
    project.write({"a.cu": "void f() { cuCtxAttach(0, 0); }\n"})
    [finding] = project.findings("--select", "no-twin-name", "--hipify", "hipify-torch")
    assert finding["fix"] is None


def test_auto_falls_back_to_the_builtin_translator(project, nothing_installed):
    project.write({"kernel.cu": KERNEL}).apply()
    assert "(engine: builtin)" in project.read("kernel.hip")
    assert "hipFree(p)" in project.read("kernel.hip")


@pytest.mark.parametrize("engine", ["hipify-perl", "hipify-torch"])
def test_a_missing_engine_is_named(project, scratch, nothing_installed, engine):
    error = refusal(project, scratch, "--hipify", engine)
    assert f"{engine} is not installed" in error
    assert "--hipify builtin" in error


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("#!/bin/sh\ntouch litter; echo 'no Getopt.pm' >&2; exit 3\n", "status 3: no Getopt.pm"),
        ("#!/bin/sh\nkill -SEGV $$\n", "was ended by signal 11"),
        ("#!/bin/sh\nprintf '\\377 hello'\n", "printed something other than a translation"),
        ("#!/no/such/perl\n", "cannot be started"),
    ],
)
def test_a_crashing_engine_is_named(project, scratch, fake_perl, script, cause):
    fake_perl(script)
    error = refusal(project, scratch, "--hipify", "hipify-perl")
    assert "hipify-perl" in error
    assert cause in error


def test_auto_gets_round_a_crashing_engine_and_says_so(project, fake_perl):
    fake_perl("#!/bin/sh\nexit 3\n")
    summary = " ".join(project.write({"kernel.cu": KERNEL}).cli("apply").stderr.split())
    assert "hipify-perl failed with exit status 3, so the built-in translator was used" in summary
    assert "hipFree(p)" in project.read("kernel.hip")


def test_a_crashing_hipify_torch_is_named(project, scratch, tmp_path, monkeypatch):
    package = tmp_path / "site/hipify_torch"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "hipify_python.py").write_text("raise RuntimeError('half installed')\n")
    monkeypatch.syspath_prepend(package.parent)
    error = refusal(project, scratch, "--hipify", "hipify-torch")
    assert "hipify-torch failed with exit status 1: RuntimeError: half installed" in error


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_hanging_engine_is_ended_with_its_children(
    project, scratch, fake_perl, tmp_path, monkeypatch
):
    fake_perl(f"#!/bin/sh\nsleep 600 &\necho $! >'{tmp_path}/child'\nwait\n")
    monkeypatch.setenv("ROCM_MIGRATE_HIPIFY_TIMEOUT", "2")
    assert "did not finish in 2 seconds" in refusal(project, scratch, "--hipify", "hipify-perl")
    child = (tmp_path / "child").read_text().strip()
    deadline = time.monotonic() + 30
    while is_running(child):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(process):
    try:
        return "zombie" not in Path(f"/proc/{process}/status").read_text()
    except OSError:
        return False


def test_a_bad_time_limit_is_named(project, scratch, fake_perl, monkeypatch):
    fake_perl('#!/bin/sh\ncat "$1"\n')
    monkeypatch.setenv("ROCM_MIGRATE_HIPIFY_TIMEOUT", "soon")
    assert "ROCM_MIGRATE_HIPIFY_TIMEOUT is 'soon'" in refusal(project, scratch)


def test_the_engine_runs_once_for_all_workers(project, fake_perl, tmp_path, monkeypatch):
    fake_perl(f'#!/bin/sh\necho >>"{tmp_path}/runs"\ncat "$1"\n')
    monkeypatch.setattr("rocm_migrate.engine.analysis._FILES_PER_WORKER", 1)
    monkeypatch.setattr("rocm_migrate.engine.analysis._FILES_PER_TASK", 1)
    project.write({f"k{n}.cu": KERNEL for n in range(8)}).cli("apply", "--jobs", "2")
    assert (tmp_path / "runs").read_text() == "\n"
