"""CuPy, xformers, flash-attn and bitsandbytes are installed for the PyTorch that is pinned."""

import inspect
import json
import os
import re
import sys
import tarfile
import zipfile

import pytest

from tests.project.readers import requirements, summary
from tests.support import run

ROCM_FILE = "requirements-rocm.txt"
XFORMERS = "xformers@https://download.pytorch.org/whl/rocm{}-manylinux_2_28_x86_64.whl"


def ported(project, text):
    project.write({"requirements.txt": text.replace(" ", "\n")}).apply("--select", "project")
    return [line.replace(" ", "") for line in requirements(project, ROCM_FILE)]


@pytest.mark.parametrize(
    ("listed", "installed"),
    [
        ("torch cupy", ["torch==2.10.0+rocm7.0", "cupy-rocm-7-0"]),
        ("torch==2.12.1 cupy-cuda12x", ["torch==2.12.1+rocm7.2", "cupy-rocm-7-0"]),
        ("torch==2.8.0 cupy-cuda12x", ["torch==2.8.0+rocm6.4", "amd-cupy>=13.4.0"]),
        ("torch==2.5.1 cupy-cuda12x", ["torch==2.5.1+rocm6.2", "cupy<14"]),
        ("torch cupy numpy<2", ["torch==2.9.1+rocm6.4", "amd-cupy>=13.4.0", "numpy<2"]),
        ("torch==2.7.1 bitsandbytes", ["torch==2.7.1+rocm6.3", "bitsandbytes<0.50"]),
        ("torch bitsandbytes==0.49.0", ["torch==2.13.0+rocm7.1", "bitsandbytes==0.49.0"]),
        (
            "xformers==0.0.32.post1",
            [XFORMERS.format("6.3/xformers-0.0.32.post1-cp39-abi3"), "torch==2.8.0+rocm6.3"],
        ),
        (
            "torch==2.10.0 xformers",
            ["torch==2.10.0+rocm7.1", XFORMERS.format("7.1/xformers-0.0.35-py39-none")],
        ),
    ],
)
def test_pytorch_and_the_package_are_for_one_rocm(project, listed, installed):
    assert ported(project, listed) == installed
    assert project.scan("--select", "project")["verdict"] == "ready"


def test_wheels_for_single_pythons_are_chosen_by_markers(project):
    torch, *wheels = ported(project, "torch==2.5.1 xformers==0.0.28.post3")
    assert torch == "torch==2.5.1+rocm6.1" and len(wheels) == 4
    wheel = XFORMERS.format("6.1/xformers-0.0.28.post3-cp311-cp311")
    assert f'{wheel};python_version=="3.11"' in wheels


@pytest.mark.parametrize(
    "listed",
    [
        "torch==2.1.0 xformers",
        "torch==2.1.0 flash-attn",
        "torch==2.4.1 bitsandbytes",
        "torch==2.9.0 flash-attn-3",
    ],
)
def test_a_package_with_no_build_for_that_pytorch_blocks(project, listed):
    assert len(ported(project, listed)) == 1
    assert summary(project) == [(1, "works"), (2, "manual")]


def test_plain_numba_gets_numba_hip_where_the_code_has_kernels(project):
    project.write({"kernel.py": "from numba import cuda\n"})
    assert ported(project, "numba") == ["numba", "numba-hip"]


def test_a_package_and_its_requirements_share_one_rocm_file(project):
    manifest = "[project]\nname = 'app'\ndependencies = ['torch', 'flash-attn']\n"
    ported(project.write({"pyproject.toml": manifest}), "torch flash-attn")
    assert [file.name for file in project.root.glob("*rocm*")] == [ROCM_FILE]


def test_a_dockerfile_says_what_the_compilation_needs(project):
    dockerfile = "FROM nvidia/cuda:12.4.1-devel-ubuntu22.04\nCOPY . .\n"
    project.write({"Dockerfile": f"{dockerfile}RUN pip install -r requirements.txt\n"})
    ported(project, "torch flash-attn")
    assert "GPU_ARCHS" in project.read("Dockerfile.rocm")


def test_the_command_in_the_file_builds_flash_attn_against_the_rocm_pytorch(project, tmp_path):
    """Like the real one, this flash-attn imports PyTorch while pip reads its metadata."""
    index, site = tmp_path / "index", tmp_path / "site"
    index.mkdir()
    versions = {"ninja": "1", "packaging": "1", "psutil": "1", "setuptools": "1", "wheel": "1"}
    for name, version in [*versions.items(), ("torch", "2.9.1+rocm6.4"), ("torch", "2.16.0")]:
        with zipfile.ZipFile(index / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            write_wheel(wheel, name, version)
    source = tmp_path / "flash_attn-2.8.3"
    source.mkdir()
    (source / "pyproject.toml").write_text(BACKEND_SETTINGS)
    (source / "backend.py").write_text(BACKEND)
    with tarfile.open(index / f"{source.name}.tar.gz", "w:gz") as archive:
        archive.add(source, source.name)

    project.write({"model.py": "import flash_attn\n"})
    assert ported(project, "torch==2.9.1 flash-attn") == ["torch==2.9.1+rocm6.4", "flash-attn"]
    assert project.scan()["verdict"] == "ready"
    command = re.search(r"# On ROCm: (.*)", project.read(ROCM_FILE))[1]
    offline = f"--isolated --disable-pip-version-check install --no-index -f {index} -t {site}"
    command = command.replace("pip install", f"{sys.executable} -m pip {offline}", 1)
    command = command.replace("&& pip install", f"&& {sys.executable} -m pip {offline}-2")
    run("bash", "-c", command, cwd=project.root, env={**os.environ, "PYTHONPATH": str(site)})
    assert json.loads((tmp_path / "site-2/flash_attn.json").read_text()) == "2.9.1+rocm6.4"


def write_wheel(wheel, name, version):
    info = f"{name}-{version}.dist-info"
    wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}")
    wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
    wheel.writestr(f"{info}/RECORD", "")
    if name == "torch":
        wheel.writestr("torch.py", f"__version__ = {version!r}")


BACKEND_SETTINGS = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
BACKEND = f"""
import json, zipfile, torch
{inspect.getsource(write_wheel)}
def build_wheel(folder, config_settings=None, metadata_directory=None):
    name = "flash_attn-2.8.3-py3-none-any.whl"
    with zipfile.ZipFile(folder + "/" + name, "w") as wheel:
        write_wheel(wheel, "flash_attn", "2.8.3")
        wheel.writestr("flash_attn.json", json.dumps(torch.__version__))
    return name
"""


def test_a_comment_that_an_earlier_release_left_still_blocks(project):
    ported(project, "torch==2.9.1 flash-attn")
    earlier = project.read(ROCM_FILE).replace("\nflash-attn\n", "\n# TODO(rocm): flash-attn\n")
    assert (2, "manual") in summary(project.write({ROCM_FILE: earlier}))
