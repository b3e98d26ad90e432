import pytest

from rocm_migrate.facts import load_table
from tests.project.readers import instructions, services, summary

CUDA = "FROM nvidia/cuda:12.1.1-devel-ubuntu22.04\n"
TORCH = "FROM pytorch/pytorch:2.6.0-cuda12.4-cudnn9-runtime\n"
WHEEL = "torch==2.1.0+rocm5.6 --extra-index-url https://download.pytorch.org/whl/rocm5.6"
LEFT_TO_A_PERSON = """\
RUN pip install flash-attn rich
RUN ["pip", "install", "torch==2.1.0+cu118"]
RUN bash -c "pip install torch==2.1.0"
RUN git clone https://github.com/NVIDIA/apex && pip install ./apex
RUN --mount=type=bind,target=/src sh /src/get.sh
"""
PROJECT = {
    "requirements.txt": "torch>=2\n",
    "pyproject.toml": '[project]\ndependencies = ["torch"]\n',
}


def rocm_file_of(project, text, files=None):
    project.write({"Dockerfile": text, **(files or {})})
    project.apply("--select", "project")
    return instructions(project, "Dockerfile.rocm")


def test_a_whole_dockerfile(project):
    project.copy("project_files").apply("--select", "project")
    assert project.read("Dockerfile.rocm").startswith("# syntax=")
    assert instructions(project, "Dockerfile.rocm") == [
        "FROM rocm/dev-ubuntu-22.04:6.4-complete AS base",
        "ENV LANG C.UTF-8",
        'ARG PYTORCH_ROCM_ARCH="gfx908;gfx90a;gfx942;gfx1030;gfx1100;gfx1101;gfx1102;'
        'gfx1200;gfx1201"',
        'ENV TORCH_CUDA_ARCH_LIST "8.0 9.0"',
        "RUN apt-get update && apt-get install -y python3-pip",
        "WORKDIR /app",
        "COPY requirements.txt ./",
        "COPY requirements-rocm.txt ./",
        "COPY requirements/ requirements/",
        "RUN pip install --no-cache-dir -r requirements-rocm.txt",
        "FROM base",
        "COPY . .",
        "CMD python3 train.py",
    ]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (
            "RUN pip3 install torch==2.1.0 --index-url https://download.pytorch.org/whl/cu121",
            [f"RUN pip3 install {WHEEL}"],
        ),
        (
            "ARG V=2.1.0\nRUN conda install -y pytorch==$V pytorch-cuda=12.1 -c nvidia",
            ["ARG V=2.1.0", f"RUN pip install {WHEEL}"],
        ),
        (
            "COPY requirements.txt /tmp/r.txt\nRUN pip install -r /tmp/r.txt",
            ["COPY requirements-rocm.txt /tmp/", "RUN pip install -r /tmp/requirements-rocm.txt"],
        ),
        (
            "RUN --mount=type=bind,source=requirements.txt,target=/r.txt pip install -r /r.txt",
            [
                "RUN --mount=type=bind,source=requirements.txt,target=/r.txt --mount=type=bind,"
                "source=requirements-rocm.txt,target=/requirements-rocm.txt "
                "pip install -r /requirements-rocm.txt"
            ],
        ),
        (
            "COPY . /src\nRUN cd /src && pip install -e .",
            ["RUN cd /src && pip install -r requirements-rocm.txt && pip install -e ."],
        ),
        (
            "COPY . .\nRUN poetry install --no-root",
            ["RUN poetry run pip install -r requirements-rocm.txt"],
        ),
        (
            "COPY . .\nRUN uv sync --frozen --no-install-project",
            [
                "ENV UV_NO_SYNC 1",
                "RUN uv venv --allow-existing && uv pip install --index-strategy unsafe-best-match "
                "-r requirements-rocm.txt",
            ],
        ),
        (
            "COPY . .\nRUN git clone $URL other && cd other && pip install -r requirements.txt",
            ["RUN git clone $URL other && cd other && pip install -r requirements.txt"],
        ),
        (
            "ENV CUDA_HOME=/usr/local/cuda LD_LIBRARY_PATH=/usr/local/cuda-12.1/lib64",
            ["ENV ROCM_HOME /opt/rocm LD_LIBRARY_PATH /opt/rocm/lib"],
        ),
    ],
)
def test_steps(project, steps, expected):
    assert rocm_file_of(project, CUDA + steps, PROJECT)[-len(expected) :] == expected


def test_the_images_own_pytorch_is_kept_where_it_meets_the_pins(project):
    steps = ["COPY . .", "RUN pip install -r requirements.txt torchvision"]
    image, *rest = rocm_file_of(project, TORCH + "\n".join(steps), PROJECT)
    assert image.endswith("pytorch_release_2.6.0") and rest == steps


def test_only_listed_images_are_named(project):
    images = [f"pytorch/pytorch:2.{minor}.0-cuda12.1-cudnn8-devel" for minor in range(16)]
    images += [f"nvcr.io/nvidia/pytorch:{year}.06-py3" for year in range(19, 28)]
    images += [f"nvidia/cuda:12.0.0-base-{os}" for os in ("ubuntu18.04", "ubuntu26.04", "ubi8")]
    project.write({f"{i}/Dockerfile": f"FROM {image}\n" for i, image in enumerate(images)})
    project.apply("--unsafe-fixes")
    named = [instructions(project, f"{i}/Dockerfile.rocm")[0][5:] for i in range(len(images))]
    known = load_table("containers")["images"]
    assert set(named) <= {*known["pytorch"], *known["toolkit"]}
    assert all(f"_2.{minor}." in named[minor] for minor in range(16))


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        ("FROM nvcr.io/nvidia/l4t-pytorch:r35.1.0-pth1.12-py3\n", [(1, "manual")]),
        ("FROM pytorch/pytorch:1.9.0-cuda10.2-cudnn7-runtime\n", [(1, "manual")]),
        ("FROM nvcr.io/nvidia/pytorch:21.08-py3\n", [(1, "manual")]),
        ("FROM python:3.12\nRUN pip install torch\n", []),
        ("FROM rocm/pytorch:latest\nRUN pip install torch\n", []),
    ],
)
def test_no_rocm_file(project, text, findings):
    project.write({"Dockerfile": text, "dockerfile_tools.py": "from cuda12 import x\n"})
    assert summary(project) == findings
    assert project.apply("--select", "project") == b""


def test_what_is_left_gets_a_reminder(project):
    rocm_file_of(
        project,
        CUDA + "RUN nvcc -o a a.cu\n" + LEFT_TO_A_PERSON,
        {"get.sh": "pip install pycuda\n"},
    )
    found = summary(project, "--ignore", "cuda-install")
    assert found == [(1, "works"), *((line, "manual") for line in range(2, 8))]
    assert project.read("Dockerfile.rocm").count("# TODO(rocm)") == 6


def test_the_adapter_takes_the_place_of_an_images_tensorrt(project):
    steps = rocm_file_of(
        project, "FROM nvcr.io/nvidia/pytorch:24.05-py3", {"a.py": "import tensorrt"}
    )
    assert steps[1] == "RUN pip install numpy onnx onnxruntime" and " migraphx " in steps[2]


def test_compose_merges_the_override(project):
    project.copy("project_files").apply("--select", "project")
    merged = services(project, "compose.yml", "compose.rocm.yml")
    assert "nvidia" not in str(merged) and "gpus" not in merged["short"]
    for name in ("train", "notebook", "short"):
        assert "/dev/kfd" in str(merged[name]["devices"]) and merged[name]["group_add"] == ["video"]
    train = merged["train"]
    assert train["build"]["dockerfile"] == "Dockerfile.rocm" and "image" not in train
    assert train["environment"] == {"SEED": "1", "ROCR_VISIBLE_DEVICES": "0,2"}
    assert train["deploy"]["resources"]["limits"]
    assert merged["notebook"]["image"].endswith("pytorch_release_2.6.0")
    assert merged["cache"] == services(project, "compose.yml")["cache"]


def test_a_service_that_extends_another_file(project):
    project.write(
        {
            "base.yml": """
                services:
                  base:
                    build: {context: app, dockerfile: docker/Dockerfile}
                    devices: [/dev/snd, nvidia.com/gpu=all]
            """,
            "compose.yml": "services:\n  web:\n    extends: {file: base.yml, service: base}\n",
            "app/docker/Dockerfile": "FROM python:3.11\nRUN pip install torch==2.1.0\n",
        }
    )
    project.apply()
    web = services(project, "compose.yml", "compose.rocm.yml")["web"]
    assert "nvidia" not in str(web) and "/dev/snd" in str(web) and "/dev/kfd" in str(web)
    assert web["build"]["dockerfile"] == "docker/Dockerfile.rocm"
    assert instructions(project, "app/docker/Dockerfile.rocm")[1] == f"RUN pip install {WHEEL}"
    assert not (project.root / "base.rocm.yml").exists()
    assert project.scan()["verdict"] == "ready"


def test_a_folder_for_rocm_serves_every_variant(project):
    project.write(
        {"docker-cuda/Dockerfile.base": CUDA, "docker-rocm/Dockerfile": "FROM rocm/pytorch"}
    )
    assert summary(project) == [(1, "works")]


def test_the_stage_that_runs_has_the_rocm_of_the_stage_that_builds(project):
    first, _, second = rocm_file_of(project, f"{CUDA}RUN pip install torch==2.1.0\n{CUDA}")
    assert first == second == "FROM rocm/dev-ubuntu-22.04:5.6-complete"


def test_the_repairs_of_nvidias_apt_repository_go(project):
    steps = """\
RUN rm -f /etc/apt/sources.list.d/cuda.list /etc/apt/sources.list.d/nvidia-ml.list && apt-get update
RUN apt-key del 7fa2af80 && \\
    wget https://developer.download.nvidia.com/compute/cuda/repos/cuda-keyring_1.0-1_all.deb && \\
    dpkg -i cuda-keyring_1.0-1_all.deb
RUN true
"""
    assert rocm_file_of(project, CUDA + steps)[1:] == ["RUN apt-get update", "RUN true"]
    assert project.scan()["verdict"] == "ready"


def test_only_the_arguments_that_named_the_image_go(project):
    head = "ARG V=12.1.1\nARG OS=22.04\nARG BASE=nvidia/cuda:$V-base-ubuntu$OS\nARG OWN\n"
    rocm_file = rocm_file_of(project, head + "FROM ${BASE}\nARG OS\n")
    assert [line for line in rocm_file if "ARG" in line] == ["ARG OS=22.04", "ARG OWN", "ARG OS"]


def test_the_rocm_file_gives_the_command_that_builds_it(project):
    contexts = {"docker": ("COPY . .", "."), "a": ("COPY . .", "a"), "b": ("COPY lib /lib", ".")}
    project.write({f"{name}/Dockerfile": CUDA + step for name, (step, _) in contexts.items()})
    project.write({"lib/a.txt": ""}).apply()
    for name, (_, context) in contexts.items():
        rocm_file = f"{name}/Dockerfile.rocm"
        assert f"# Build it with: docker build -f {rocm_file} {context}\n" in project.read(
            rocm_file
        )


def test_a_rocm_file_that_dockerignore_hides_is_a_finding(project):
    steps = "COPY . .\nRUN pip install -r requirements.txt"
    rocm_file_of(
        project, CUDA + steps, {"requirements.txt": "torch", ".dockerignore": "*\n!req*ts.txt"}
    )
    (finding,) = (f for f in project.findings() if f["category"] == "manual")
    assert "`.dockerignore` lets" in finding["message"] and not finding["blocking"]
    project.write({".dockerignore": "*\n!requirements*.txt"})
    assert {finding["category"] for finding in project.findings()} == {"works"}


def test_the_rocm_file_follows_the_files_that_it_installs(project):
    steps = "COPY . .\nRUN pip install -r requirements.txt"
    assert rocm_file_of(project, CUDA + steps, {"requirements.txt": "rich"})[-1].endswith("ts.txt")
    assert rocm_file_of(project, CUDA + steps, {"requirements.txt": "torch"})[-1].endswith(
        "-rocm.txt"
    )
    assert project.apply("Dockerfile") == b""
