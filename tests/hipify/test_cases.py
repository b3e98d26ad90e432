"""Each case in fixtures/cases/native does what its expected.txt says, in both layouts."""

import re

import pytest

from tests.hipify.compilers import (
    WAVE32,
    WAVE64,
    compile_for_amd,
    compile_for_nvidia,
    device_code,
    nvcc,
)
from tests.support import FIXTURES, read_tree

CASES = {
    folder.name: (folder / "expected.txt").read_text()
    for folder in sorted((FIXTURES / "cases/native").iterdir())
}
COMPILING = [name for name, expected in CASES.items() if expected.startswith("compiles")]
FLAGGED = [name for name in CASES if name not in COMPILING]
PORTED = {"hip": "kernel.hip", "single-source": "kernel.cu"}


def flags(layout):
    return "--layout", layout, "--hipify", "builtin"


def manual_lines(project, layout):
    findings = project.findings(*flags(layout))
    return [(f["path"], f["line"]) for f in findings if f["category"] == "manual"]


@pytest.mark.parametrize("layout", PORTED)
@pytest.mark.parametrize("case", COMPILING)
def test_builds_unaided_for_both_wave_widths(project, case, layout):
    project.copy(f"cases/native/{case}")
    assert manual_lines(project, layout) == []
    project.apply(*flags(layout))
    assert project.scan(*flags(layout))["verdict"] == "ready"
    compile_for_amd(project, PORTED[layout], architectures=(WAVE64, WAVE32))
    for pattern in re.findall(r"^device-code-has: (.*)", CASES[case], re.MULTILINE):
        assert re.search(pattern, device_code(project, PORTED[layout]))


@pytest.mark.parametrize("layout", PORTED)
@pytest.mark.parametrize("case", FLAGGED)
def test_is_flagged_on_its_line(project, case, layout):
    project.copy(f"cases/native/{case}")
    line = int(re.match(r"flagged: (\d+)", CASES[case])[1])
    assert ("kernel.cu", line) in manual_lines(project, layout)
    project.apply(*flags(layout))
    assert project.scan(*flags(layout))["verdict"] == "blocked"


@pytest.mark.parametrize("case", CASES)
def test_nvidia_keeps_working(project, case, tmp_path):
    project.copy(f"cases/native/{case}")
    originals = read_tree(project.root)
    project.apply(*flags("hip"))
    assert read_tree(project.root).items() > originals.items()

    if "cublas" not in case:
        project.apply(*flags("single-source"))
        compile_for_nvidia(project, "kernel.cu")
        return
    # A minimal toolkit has no cuBLAS, so show that nvcc reads the same code as before.
    (tmp_path / "cublas_v2.h").write_text("int the_header_of_cublas;\n")
    preprocess = ("kernel.cu", "-E", "-Xcompiler", "-P", "-I", tmp_path)
    before = nvcc(project, *preprocess).stdout.split()
    project.apply(*flags("single-source"))
    assert nvcc(project, *preprocess).stdout.split() == before


@pytest.mark.parametrize("layout", PORTED)
def test_comments_keep_their_bytes(project, layout):
    project.copy("cases/native/comment-non-utf8")
    foreign = re.findall(rb"/[/*].*[\x80-\xff].*", (project.root / "kernel.cu").read_bytes())
    project.apply(*flags(layout))
    ported = (project.root / PORTED[layout]).read_bytes()
    assert len(foreign) == 3
    assert all(comment in ported for comment in foreign)
