"""What is NVIDIA's and may stay so blocks nothing."""

import pytest

COUNTS_GPUS = "N=$(nvidia-smi -L | wc -l)\n"


@pytest.mark.parametrize(
    ("path", "text", "blocks"),
    [
        ("train.sh", COUNTS_GPUS, True),
        ("ci/train.sh", COUNTS_GPUS, False),
        ("install_driver.sh", COUNTS_GPUS, False),
        (".github/workflows/a.yml", "steps:\n  - run: nvcc -c k.cu\n", False),
        ("run.sh", "nsys profile python train.py\n", False),
        ("run.sh", "docker run --gpus all nvidia/cuda:12.4.1-devel-ubuntu22.04\n", False),
        ("run.sh", "pip install cupy-cuda12x\n", False),
        ("run.sh", 'CMAKE_ARGS="-DGGML_CUDA=on" pip install llama-cpp-python\n', False),
        ("run.sh", "ffmpeg -i a.mp4 -c:v h264_nvenc b.mp4\n", True),
        ("run.sh", "ffmpeg -hwaccel cuda -i a.mp4 b.mp4 || ffmpeg -i a.mp4 b.mp4\n", False),
        ("job.slurm", "#SBATCH --gres=gpu:a100:4\n", False),
        ("Dockerfile", "FROM nvcr.io/nvidia/l4t-base:r32\n", False),
        ("Dockerfile", "FROM nvidia/cuda:12.4.1-devel-ubuntu22.04\nRUN nvcc a.cu\n", False),
        ("requirements.txt", "tensorrt-llm\n", True),
        ("requirements.txt", "torch==1.9.1\n", True),
        ("requirements.txt", "gputil\n", False),
        ("requirements-dev.txt", "tensorrt-llm\n", False),
    ],
)
def test_manual_findings(project, path, text, blocks):
    report = project.write({path: text}).scan()
    assert {f["blocking"] for f in report["findings"] if f["category"] == "manual"} == {blocks}
    assert (report["verdict"] == "blocked") == blocks


@pytest.mark.parametrize(
    "line",
    [
        "pip install torch==${VERSION}+cpu -f https://download.pytorch.org/whl/torch_stable.html",
        'options=(\n  -DCMAKE_CUDA_COMPILER="$CUDA_PATH/bin/nvcc"\n)',
        'parts=(\n  "nvcc"\n)',
    ],
)
def test_false_alarms(project, line):
    assert project.write({"run.sh": f"{line}\n"}).findings() == []
