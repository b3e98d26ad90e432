"""`apply --patch-dir`."""

import shutil
import subprocess

import pytest

from rocm_migrate.engine.findings import Concern
from rocm_migrate.review.wording import WORDING
from tests.review.samples import EVERY_CONCERN, MARKUP, SMALL, TRAIN, WAIT
from tests.support import Sandbox, read_tree, require_tool, run


def crlf(text):
    return text.replace("\n", "\r\n").encode()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "the series"


def series(project, folder, *flags):
    """The patches, and the tree that `apply` writes."""
    before = read_tree(project.root)
    project.cli("apply", "--patch-dir", folder, *flags)
    assert read_tree(project.root) == before
    applied = Sandbox(project.root.with_name("applied"))
    shutil.copytree(project.root, applied.root, dirs_exist_ok=True)
    applied.cli("apply", *flags)
    return sorted(folder.glob("*.patch")), applied


def test_every_concern_has_its_words():
    assert list(WORDING) == list(Concern)


def test_one_patch_a_concern_and_the_project_works_after_each(project, folder):
    project.write({**EVERY_CONCERN, "torch.py": "def ones(size): raise SystemExit('ran')"}).commit()
    patches, applied = series(project, folder, "--hipify", "builtin")
    for patch, concern in zip(patches, Concern, strict=True):
        project.git("am", "--keep-cr", patch)
        assert project.git("log", "-1", "--format=%s").stdout.strip() == WORDING[concern].subject
        changed = project.git("show", "--name-only", "--format=").stdout.split()
        code = set(changed) - {".gitattributes"}
        assert {"rocm_compat/" in path for path in code} == {concern is Concern.HELPER}
        assert ".gitattributes" in changed or concern is not Concern.HELPER
        assert project.python("train.py", check=False).stderr == "ran\n"
        if concern is Concern.KERNELS:
            run(require_tool("nvcc"), "-c", project.root / "kernels/fill.cu", "-o", folder / "fill")
    assert read_tree(project.root) == read_tree(applied.root)


def test_a_message_says_what_and_why(project, folder):
    setup = "from setuptools import setup\nsetup(name='net', packages=['net'])\n"
    project.write({"net/__init__.py": TRAIN, "setup.py": setup}).commit()
    project.git("am", "--keep-cr", *series(project, folder)[0])
    helper, devices = project.git("log", "-2", "--reverse", "--format=%b%x00").stdout.split("\0")[
        :2
    ]
    assert "* `net/rocm_compat/` (" in helper
    assert "- weights = torch.ones(2).cuda()\n" in devices
    assert "+ weights = torch.ones(2).to(rocm_compat.device())\n" in devices
    assert "`setup.py`: edited to match" in devices
    assert max(map(len, (helper + devices).split("\n"))) <= 72


def test_a_message_closes_no_issue(project, folder):
    project.write(
        {"fixes #1/a.py": "import torch\nx = torch.ones(1).cuda()  # fixes #2\n"}
    ).commit()
    project.cli("apply", "fixes #1", "--patch-dir", folder)
    project.git("am", *sorted(folder.glob("*.patch")))
    log = project.git("log").stdout
    assert "rocm_compat/`" in log and "#" not in log


def test_awkward_bytes_and_names_go_through_git_am(project, folder):
    files = {
        "dos.py": crlf(TRAIN),
        "mixed.py": crlf(WAIT) + b"print(1)\n",
        "latin.py": b"# coding: latin-1\nimport torch\nx = torch.ones(1).cuda()  # caf\xe9",
        "bom.py": b"\xef\xbb\xbf" + WAIT.encode(),
        "mail.py": 'import torch\nx = torch.ones(1).cuda()\n"""\nFrom me\n---\n-- \n"""\n',
        "--- x/diff --git.py": WAIT,
    }
    project.write({**files, **MARKUP}).commit()
    patches, applied = series(project, folder)
    project.git("am", "--keep-cr", *patches)
    assert read_tree(project.root) == read_tree(applied.root)
    assert all(b"rocm_compat" in (project.root / name).read_bytes() for name in files)


@pytest.mark.parametrize(
    ("autocrlf", "attributes"),
    [("true", ""), ("input", ""), ("false", "* text=auto eol=crlf"), ("false", "*.py eol=crlf")],
)
def test_converted_line_ends_commit_as_apply_would(project, folder, autocrlf, attributes):
    kernel = crlf("#include <cuda_runtime.h>\n__global__ void f() {}\nauto* g = cudaFree;\n")
    project.git("init", "-q", "-b", "main")
    project.git("config", "core.autocrlf", autocrlf)
    project.write({"train.py": crlf(TRAIN), "k.cu": kernel, ".gitattributes": attributes}).commit()
    patches, applied = series(project, folder, "--hipify", "builtin")
    project.git("am", "--keep-cr", *patches)
    trees = {side.git("rev-parse", "HEAD^{tree}").stdout for side in (project, applied.commit())}
    assert len(trees) == 1 and (project.root / "k.hip").exists()


@pytest.mark.parametrize("in_git", [True, False])
def test_the_printed_command_applies_it(project, folder, in_git, tmp_path):
    project.write({"sub folder/train.py": TRAIN})
    if in_git:
        project.commit()
        project.git("config", "user.name", "Test")
        project.git("config", "user.email", "test@example.com")
    command = project.cli("apply", "sub folder", "--patch-dir", folder).stderr.splitlines()[-1]
    subprocess.run(command, shell=True, cwd=tmp_path, check=True)
    assert "rocm_compat.device()" in project.read("sub folder/train.py")


def test_a_second_run_replaces_the_series_and_nothing_else(project, folder):
    project.write(SMALL).cli("apply", "--patch-dir", folder)
    first = read_tree(folder)
    project.cli("apply", "--patch-dir", folder)
    assert read_tree(folder) == first

    project.cli("apply", "--patch-dir", folder, "--runtime", "package")
    assert sorted(name[:4] for name in read_tree(folder)) == ["0000", "0001"]

    (folder / "0002-mine.patch").write_text("From me")
    before = read_tree(folder)
    assert "0002-mine.patch" in project.cli("apply", "--patch-dir", folder, expect=2).stderr
    assert read_tree(folder) == before


def test_warns_of_a_file_that_git_am_would_refuse(project, folder):
    project.write(SMALL).commit().write({"train.py": TRAIN + "# more\n"})
    assert "warning: train.py: commit it" in project.cli("apply", "--patch-dir", folder).stderr


@pytest.mark.parametrize("flags", [["train.py"], ["train.py/x"], [""], ["out", "--dry-run"]])
def test_a_folder_that_cannot_be_used(project, flags):
    result = project.write(SMALL).cli("apply", "--patch-dir", *flags, expect=2)
    assert "--patch-dir" in result.stderr
    assert set(read_tree(project.root)) == set(SMALL)


def test_new_files_that_git_ignores_are_committed(project, folder):
    project.write({**SMALL, ".gitignore": "rocm_*\n"}).commit()
    said = project.cli("apply", "--patch-dir", folder).stderr
    assert "git ignores the new rocm_compat/" in said and "git add -f" not in said
    project.git("am", *sorted(folder.glob("*.patch")))
    assert "rocm_compat/selector.py" in project.git("ls-files").stdout
    assert "Removed the earlier series" in project.cli("apply", "--patch-dir", folder).stderr


def test_the_summary_stays_short_however_many_files_there_are(project, folder):
    files = {"train.py": TRAIN, "requirements.txt": "cupy-cuda12x\n", "bad.py": "x.cuda(\n"}
    project.commit().write({f"d{n}/{name}": files[name] for n in range(30) for name in files})
    said = project.cli("apply", "--patch-dir", folder).stderr
    assert said.count("/bad.py: ") == 30 and len(said.splitlines()) < 30 + 20
    assert "30 paths were not analysed" in said
    assert "warning: d0/train.py and 29 more: commit it" in said
