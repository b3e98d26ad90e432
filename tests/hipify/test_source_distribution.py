"""The headers that a port generates reach the source distribution of a PyTorch extension."""

import re
import sys
import tarfile

import pytest

from tests.support import run

SETUP = """
    from setuptools import Extension, setup
    CUDAExtension = Extension
    setup(name="e", version="1", ext_modules=[CUDAExtension("e", ["csrc/k.cu"])])
"""
KERNEL = "__global__ void k(float *p) { *p = __fadd_rz(p[1], p[2]); }\n"


@pytest.mark.parametrize(
    ("manifest", "is_edited"),
    [(None, True), (b"include *.h", True), (b"recursive-include csrc *.h\r\n", False)],
)
def test_a_generated_header_is_shipped(project, manifest, is_edited):
    project.write({"setup.py": SETUP, "csrc/k.cu": KERNEL})
    project.write({"MANIFEST.in": manifest} if manifest else {})
    assert (b"MANIFEST.in" in project.apply("--hipify", "builtin")) is is_edited
    run(sys.executable, "setup.py", "-q", "sdist", cwd=project.root)
    with tarfile.open(project.root / "dist/e-1.tar.gz") as archive:
        assert "e-1/csrc/cuda_to_hip_directed_rounding.h" in archive.getnames()


@pytest.mark.parametrize("other_build", [{}, {"Makefile": "all: ; nvcc k.cu\n"}])
def test_a_linked_source_compiles_from_the_distribution(project, other_build):
    project.write({"py/setup.py": SETUP.replace("csrc/", ""), "k.cu": KERNEL, **other_build})
    project.write({"py/MANIFEST.in": "include k.cu\n"})
    (project.root / "py/k.cu").symlink_to("../k.cu")
    project.apply("--hipify", "builtin")
    assert project.apply("--hipify", "builtin") == b""
    run(sys.executable, "setup.py", "-q", "sdist", cwd=project.root / "py")
    with tarfile.open(project.root / "py/dist/e-1.tar.gz") as archive:
        shipped = {name.removeprefix("e-1/") for name in archive.getnames()}
    texts = [project.read(f"py/{name}") for name in shipped if name.endswith((".cu", ".h"))]
    included = set(re.findall(r'#include "(.*)"', "".join(texts)))
    assert "cuda_to_hip_directed_rounding.h" in included
    assert included <= shipped
