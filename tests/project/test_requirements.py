import json
import sys
import zipfile

import pytest

from rocm_migrate.facts.wheels import is_frozen_index, is_placeholder, torch_builds
from tests.project.readers import indexes, requirements, summary
from tests.support import run

ROCM_FILE = "requirements-rocm.txt"
UPSTREAM = "https://download.pytorch.org/whl/rocm"


def ported(project, text, *arguments):
    project.write({"requirements.txt": text})
    project.apply("--select", "project", *arguments)
    return requirements(project, ROCM_FILE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("torch==2.1.0+cu118\nnumpy\n", ["torch==2.1.0+rocm5.6", "numpy"]),
        ("torch>=2.2,<2.5\ntorchvision\n", ["torch==2.4.1+rocm6.1", "torchvision==0.19.1+rocm6.1"]),
        ("torchvision==0.21.0\n", ["torchvision==0.21.0+rocm6.2.4", "torch==2.6.0+rocm6.2.4"]),
        ("torch~=2.7.0\ntriton==3.3\nnvidia-nccl-cu12\n", ["torch==2.7.1+rocm6.3"]),
        (
            "https://download.pytorch.org/whl/cu118/torch-2.0.1%2Bcu118-cp310-cp310-linux_x86_64.whl",
            ["torch==2.0.1+rocm5.4.2"],
        ),
        (
            "torch==2.2.2; sys_platform == 'darwin'\ntorch==2.5.1; sys_platform != 'darwin'\n",
            [
                'torch==2.2.2; sys_platform == "darwin"',
                'torch==2.5.1+rocm6.2; sys_platform != "darwin"',
            ],
        ),
        (
            f"torch==2.3.1 \\\n  --hash=sha256:{'a' * 64}\nsix==1.16.0 --hash=sha256:{'b' * 64}",
            ["torch==2.3.1+rocm6.0", "six==1.16.0"],
        ),
    ],
)
def test_the_rocm_file_keeps_the_projects_version(project, text, expected):
    assert ported(project, text) == expected
    assert indexes(project, ROCM_FILE) == [
        UPSTREAM + project.read(ROCM_FILE).split("+rocm")[1].split()[0].strip(";")
    ]
    assert "--hash" not in project.read(ROCM_FILE)
    assert project.scan("--select", "project")["verdict"] == "ready"


@pytest.mark.parametrize(
    "text",
    [
        "numpy\n# torch\ntorchdata\n",
        "torch==2.1.0+cpu\n",
        "--index-url https://download.pytorch.org/whl/rocm6.2\ntorch\n",
    ],
)
def test_what_has_no_cuda_is_left_alone(project, text):
    project.write({"requirements.txt": text, "requirements-cpu.txt": "torch\n"})
    assert summary(project) == []


def test_a_version_with_no_rocm_build_is_said_and_not_guessed(project):
    project.write({"requirements.txt": "torch==1.9.1\n"})
    (finding,) = project.findings()
    assert (finding["category"], finding["fix"]) == ("manual", "unsafe")
    assert "No ROCm build of `torch==1.9.1` is known" in finding["message"]
    assert project.apply() == b""
    assert ported(project, "torch==1.9.1\n", "--unsafe-fixes") == ["torch==1.13.1+rocm5.2"]


def test_the_python_of_the_project_limits_the_choice(project):
    project.write({".python-version": "3.9\n"})
    assert ported(project, "torch\n") == ["torch==2.8.0+rocm6.4"]


def test_tensorrt_gives_way_to_what_the_adapter_needs(project):
    found = ported(project, "tensorrt\npycuda\ntorch\nonnxruntime-gpu\ntensorflow[and-cuda]\n")
    names = [each.partition("==")[0] for each in found]
    assert {"numpy", "onnx", "onnxruntime", "migraphx"} <= set(names)
    assert {"tensorrt", "pycuda", "onnxruntime-gpu"}.isdisjoint(names)
    assert all("+rocm" in each for each in found if is_placeholder(each.partition("==")[0]))
    assert not any(map(is_frozen_index, indexes(project, ROCM_FILE)))
    assert torch_builds()[0].index_url in indexes(project, ROCM_FILE)


def test_includes_are_followed_even_in_a_circle(project):
    project.write(
        {
            "requirements/base.txt": "torch==2.6.0\n-r ../pins.txt\n",
            "pins.txt": "nvidia-cublas-cu12\nrich\n-r requirements/base.txt\n",
            "requirements/lint.txt": "ruff\n",
        }
    )
    text = "-r requirements/base.txt\n-r requirements/lint.txt\ntorchvision\n"
    expected = ["torch==2.6.0+rocm6.2.4", "rich", "ruff", "torchvision==0.21.0+rocm6.2.4"]
    assert ported(project, text) == expected


def test_a_rocm_file_follows_its_original_until_a_person_edits_it(project):
    ported(project, "torch==2.1.0\n")
    assert ported(project, "torch==2.6.0\n") == ["torch==2.6.0+rocm6.2.4"]
    project.write(
        {ROCM_FILE: project.read(ROCM_FILE) + "rich\n", "requirements.txt": "torch==2.8.0\n"}
    )
    assert summary(project) == [(1, "manual")]
    assert project.apply() == b""


def test_deleting_a_reminder_settles_its_finding(project):
    assert ported(project, "torch==2.6.0\napex\n") == ["torch==2.6.0+rocm6.2.4"]
    assert summary(project) == [(1, "works"), (2, "manual")]
    project.write({ROCM_FILE: project.read(ROCM_FILE).replace("# TODO(rocm): apex\n", "")})
    assert summary(project) == [(1, "works"), (2, "works")]


def test_the_projects_own_rocm_file_is_respected(project):
    own = f"--index-url {UPSTREAM}6.2\ntorch\n"
    project.write({"requirements_cuda.txt": "torch\n", "requirements_amd.txt": own})
    assert summary(project) == [(1, "works")]


def test_pip_prefers_the_rocm_wheel_to_a_newer_cuda_one(project, tmp_path):
    for version in ("2.4.1", "2.4.1+rocm6.1", "2.4.1+xpu", "2.9.0"):
        with zipfile.ZipFile(tmp_path / f"torch-{version}-py3-none-any.whl", "w") as wheel:
            info = f"torch-{version}.dist-info"
            wheel.writestr(
                f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n"
            )
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
    ported(project, "torch==2.4.*\n")
    options = "--isolated install --dry-run --ignore-installed --no-index -q --report -".split()
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", *options, "-f", tmp_path]
    (chosen,) = json.loads(run(*pip, "-r", project.root / ROCM_FILE).stdout)["install"]
    assert chosen["metadata"]["version"] == "2.4.1+rocm6.1"


def test_a_collection_of_examples_gets_rocm_files_only_where_it_names_cuda(project):
    project.write({f"{name}/requirements.txt": "torch\n" for name in "abcd"})
    project.write({"e/requirements.txt": "torch==2.1.0+cu118\n", "requirements.txt": "torch\n"})
    project.apply()
    rocm_files = [
        file.relative_to(project.root).as_posix() for file in project.root.rglob(ROCM_FILE)
    ]
    assert sorted(rocm_files) == [f"e/{ROCM_FILE}", ROCM_FILE]
    first = project.findings()[0]
    assert first["category"] == "works" and torch_builds()[0].index_url in first["message"]


def test_a_frozen_index_is_not_carried_over(project):
    ported(project, "-i https://rocm.nightlies.amd.com/v2/gfx110X-dgpu/\ntorch\n")
    assert indexes(project, ROCM_FILE) == [torch_builds()[0].index_url]
    assert "nightlies" not in project.read(ROCM_FILE)


def test_an_old_numpy_rules_out_a_pytorch_that_needs_a_new_python(project):
    assert ported(project, "torch\nnumpy==1.19.5\n")[0] == "torch==2.8.0+rocm6.4"
    assert torch_builds()[0].torch in ported(project, "torch\nnumpy>=1.19,<2\n")[0]


def test_a_nightly_is_nearest_to_its_release(project):
    nightly = "torch==2.6.0.dev20241112+cu121\n"
    assert ported(project, nightly, "--unsafe-fixes") == ["torch==2.6.0+rocm6.2.4"]


def test_companions_follow_the_markers_of_pytorch(project):
    new, old = 'python_version >= "3.10"', 'python_version < "3.10"'
    assert ported(project, f"torch==2.7.1; {new}\ntorch==2.4.1; {old}\ntorchvision\n")[2:] == [
        f"torchvision==0.22.1+rocm6.3; {new}",
        f"torchvision==0.19.1+rocm6.1; {old}",
    ]


def test_a_rocm_file_follows_the_python_of_the_project(project):
    ported(project, "torch\n")
    project.write({".python-version": "3.8\n"})
    assert ported(project, "torch\n") == ["torch==2.4.1+rocm6.1"]


@pytest.mark.parametrize(
    ("listed", "installed", "flags"),
    [
        ("cupy>=5", "cupy-rocm-7-0", []),
        ("cupy-cuda12x==14.0.1", "cupy-rocm-7-0==14.0.1", []),
        ("cupy-cuda11x==9.6.0", "cupy-rocm-7-0", ["--unsafe-fixes"]),
        ("bitsandbytes==0.41.1", "bitsandbytes>=0.50.2", ["--unsafe-fixes"]),
        ("flash-attn==2.5.8", "flash-attn>=2.6.2", ["--unsafe-fixes"]),
        ("numba==0.56.4", "numba>=0.58,<0.64", ["--unsafe-fixes"]),
        ("numba-cuda[cu12]", "numba-hip", []),
        ("numba", "numba-hip", []),
    ],
)
def test_the_rocm_build_is_installed_and_another_version_is_unsafe(
    project, listed, installed, flags
):
    project.write({"requirements.txt": f"torch\n{listed}\n", "k.py": "from numba import cuda\n"})
    assert bool(project.cli("apply", "--dry-run", "--select", "project").stdout) == (not flags)
    project.apply("--select", "project", *flags)
    assert installed in project.read(ROCM_FILE).splitlines()
