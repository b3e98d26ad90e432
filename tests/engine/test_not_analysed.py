"""What was not read, or cannot be fixed, is never passed off as ready. The limits are as stated."""

import json

import pytest

CODE = "import torch\nx = torch.ones(1).cuda()\n"
MEGABYTE = 1 << 20


def gaps(project, *arguments):
    report = project.scan(*arguments)
    assert report["fully_analysed"] == (not report["skipped"])
    return [entry["path"] for entry in report["skipped"]]


@pytest.mark.parametrize(
    ("patterns", "left_out"),
    [
        (["app"], ["core/"]),
        (["--sparse-index", "app", "core/cpu"], ["core/gpu/"]),
        (["--no-cone", "/*", "!b.py"], ["core/gpu/b.py"]),
    ],
)
def test_files_outside_a_sparse_checkout_are_listed(project, patterns, left_out):
    names = ("app/a.py", "app/deleted.py", "core/cpu/a.py", "core/gpu/a.py", "core/gpu/b.py")
    project.write(dict.fromkeys(names, CODE)).commit().git("sparse-checkout", "set", *patterns)
    (project.root / "app/deleted.py").unlink()
    assert gaps(project) == left_out
    assert gaps(project, "app") == gaps(project, "--exclude", "core/") == []


@pytest.mark.parametrize("name", ["kernel.cu.in", "kernel.zig", "SConstruct"])
def test_gpu_code_that_no_rule_reads_is_not_ready(project, name):
    report = project.write({name: "__global__ void k() { cudaFree(0); } // nvcc\n"}).scan()
    assert report["verdict"] == "blocked" or not report["fully_analysed"]


@pytest.mark.parametrize(
    ("name", "content"), [("k.ptx", b".version 8.0\n.target sm_80\n"), ("k.cubin", b"\x7fELF\0")]
)
def test_compiled_nvidia_code_is_listed(project, name, content):
    assert gaps(project.write({name: content})) == [name]


def test_a_submodule_that_an_archive_lacks_is_listed(project):
    modules = '[submodule "a"]\r\n\tpath = libs/a\r\n[submodule "b"]\r\n\tpath = libs/b\r\n'
    project.write({".gitmodules": modules.encode(), "libs/b/b.py": CODE})
    (project.root / "libs/a").mkdir()
    assert gaps(project) == ["libs/a/"]


def test_sources_are_read_where_cmake_was_run_among_them(project):
    project.write({"src/CMakeLists.txt": "", "src/CMakeCache.txt": "", "src/a.py": CODE})
    project.write({"out/CMakeCache.txt": "", "out/a.py": CODE})
    assert [finding["path"] for finding in project.findings()] == ["src/a.py"]


def test_a_needed_fix_that_apply_cannot_make_blocks(project):
    project.write({"a.py": "import tensorrt\n"})
    assert project.scan()["verdict"] == "ready-after-apply"
    (project.root / "rocm_compat").write_text("A file is in the way of the helper's folder.")
    assert project.cli("apply", "--dry-run").stdout == ""
    report = project.scan()
    assert report["verdict"] == "blocked"
    assert "rocm_compat is a file or a symbolic link" in report["findings"][0]["message"]


def notebook(size):
    picture = {"output_type": "display_data", "data": {"image/png": "#"}}
    cell = {"cell_type": "code", "source": CODE.splitlines(True), "outputs": [picture]}
    text = json.dumps({"cells": [cell], "nbformat": 4}, indent=1)
    return text.replace("#", "Q" * (size - len(text) + 1)).encode()


def padded(code):
    return lambda size: code.encode().ljust(size, b" ")


@pytest.mark.parametrize(
    ("name", "make", "megabytes"),
    [
        ("a.py", padded(f"{CODE}#"), 4),
        ("a.cu", padded("#include <cudnn.h>\n//"), 16),
        ("a.ipynb", notebook, 128),
    ],
)
def test_a_file_is_read_up_to_its_stated_limit(project, name, make, megabytes):
    report = project.write({name: make(megabytes * MEGABYTE)}).scan("--hipify", "builtin")
    assert report["findings"] and not report["skipped"]
    [entry] = project.write({name: make(megabytes * MEGABYTE + 1)}).scan()["skipped"]
    assert f"limit of {megabytes} MB" in entry["reason"]
    (project.root / name).unlink()
