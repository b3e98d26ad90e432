"""Generated code is marked in `.gitattributes`. Git itself says what the marks mean."""

import pytest

from rocm_migrate.api import Concern
from rocm_migrate.engine.attributes import with_attributes
from rocm_migrate.engine.discovery import discover
from rocm_migrate.engine.plan import FileChange
from tests.support import Sandbox, read_tree

TRAIN = "import torch\nx = torch.ones(1).cuda()\n"
KERNEL = "#include <cuda_runtime.h>\n__global__ void k() {}\n"
BUILTIN = ("--hipify", "builtin")


def files_with(project, attribute):
    names = "\0".join(read_tree(project.root))
    project.git("init", "-q")
    rows = project.git("check-attr", "-z", "--stdin", attribute, input=names).stdout.split("\0")
    return {path for path, value in zip(rows[::3], rows[2::3], strict=False) if value == "set"}


def test_generated_code_is_marked_and_nothing_else(project):
    odd = "my kernels/#[é]*"
    own = {"train.py": TRAIN, "jobs/run.py": TRAIN, f"{odd}.cu": KERNEL, "my kernels/#éa.hip": ""}
    project.write({**own, "requirements.txt": "torch\n"}).cli("apply", *BUILTIN)
    unmarked = {*own, "requirements.txt", "requirements-rocm.txt", ".gitattributes"}
    generated = read_tree(project.root).keys() - unmarked
    assert {f"{odd}.hip", "jobs/rocm_compat.py", "rocm_compat/__init__.py"} < generated
    assert files_with(project, "linguist-generated") == generated
    assert files_with(project, "gitlab-generated") == generated
    assert project.read(".gitattributes").count("rocm_compat/") == 1


@pytest.mark.parametrize(
    "own", [b"*.bin binary", b"\xef\xbb\xbf# \xff\r\n*.bin binary\r\n"], ids=["no end", "Windows"]
)
def test_the_projects_own_attributes_stay(project, own):
    project.write({"train.py": TRAIN, "a.bin": "", ".gitattributes": own}).commit().apply()
    content = (project.root / ".gitattributes").read_bytes()
    assert content.startswith(own)
    assert content.count(b"\r\n") in (0, content.count(b"\n"))
    assert files_with(project, "binary") == {"a.bin"}
    assert "rocm_compat/__init__.py" in files_with(project, "linguist-generated")


def test_a_file_that_the_project_wants_to_see_stays_visible(project):
    own = "*.hip text -linguist-generated\nrocm_compat/__init__.py linguist-generated=false\n"
    project.write({"train.py": TRAIN, "k.cu": KERNEL, ".gitattributes": own}).cli("apply", *BUILTIN)
    helper = {path for path in read_tree(project.root) if path.startswith("rocm_compat/")}
    assert files_with(project, "linguist-generated") == helper - {"rocm_compat/__init__.py"}


def test_two_partial_runs_give_the_same_file_as_one(project, tmp_path):
    files = {"train.py": TRAIN, "a.cu": KERNEL, "z.cu": KERNEL}
    at_once = Sandbox(tmp_path / "at-once").write(files)
    at_once.cli("apply", *BUILTIN)
    project.write(files).cli("apply", "--ignore", "kernel")
    project.cli("apply", *BUILTIN)
    assert project.read(".gitattributes") == at_once.read(".gitattributes")


@pytest.mark.parametrize("obstacle", ["link", "utf-16", "excluded"])
def test_a_file_that_cannot_take_the_marks_does_not_stop_the_port(project, obstacle):
    own = "*.bin binary\n".encode("utf-16" if obstacle == "utf-16" else "ascii")
    project.write({"train.py": TRAIN, "linked" if obstacle == "link" else ".gitattributes": own})
    if obstacle == "link":
        (project.root / ".gitattributes").symlink_to("linked")
    project.cli("apply", *(["--exclude", ".git*"] if obstacle == "excluded" else []))
    assert "rocm_compat" in project.read("train.py")
    assert (project.root / ".gitattributes").read_bytes() == own


def test_another_rules_edit_of_the_file_is_kept(project):
    project.write({".gitattributes": "*.cu text\n"})
    changes = [
        FileChange(".gitattributes", b"*.cu text\n", b"*.cu text\n*.hip text\n"),
        FileChange("k.hip", None, b"", generated_for=Concern.KERNELS),
    ]
    assert with_attributes(discover([project.root]), changes) == changes
