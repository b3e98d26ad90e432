import nbformat
import pytest

DEVICES = "--device /dev/kfd --device /dev/dri --group-add video"
WORKFLOW = ".github/workflows/test.yml"
BLOCKERS = [
    ("run.sh", "docker run --rm \\\n  --gpus all app", f"`{DEVICES}`"),
    (
        "run.sh",
        "docker run --gpus '\"device=1,2\"' app",
        f"`{DEVICES} -e ROCR_VISIBLE_DEVICES=1,2`",
    ),
    ("run.sh", "nvidia-docker run app", f"`docker run {DEVICES}`"),
    ("run.sh", "podman run --device nvidia.com/gpu=all app", f"`{DEVICES}`"),
    ("run.sh", "apptainer exec --nv app.sif true", "`--rocm`"),
    ("Makefile", "run:\n\tdocker run --runtime=nvidia app", f"`{DEVICES}`"),
    (
        ".devcontainer/devcontainer.json",
        '{"runArgs": [\n"--gpus",\n"all"]}',
        '`"--device", "/dev/kfd", ',
    ),
    (
        ".devcontainer.json",
        '{"features": {"ghcr.io/devcontainers/features/nvidia-cuda:1": {}}}',
        "`rocm/dev",
    ),
    ("Jenkinsfile", "docker.image('app').inside('--gpus all') {}", f"`{DEVICES}`"),
    ("app.def", "Bootstrap: docker\nFrom: nvidia/cuda:12.1.0-base-ubuntu22.04", "`rocm/dev"),
    ("setup.sh", "uv pip install torch==2.6.0 --torch-backend=cu126", "==2.6.0+rocm6.2.4 --extra"),
    ("pixi.toml", '[dependencies]\npytorch-cuda = "12.1"', "doctor --gpu"),
    ("tox.ini", "[testenv]\ndeps = torch==2.1.0+cu118", "doctor --gpu"),
    ("requirements.txt", "cudatoolkit=11.3.1=h2bc3f7f_2\nnumpy=1.23.5=pypi_0", "doctor --gpu"),
    (WORKFLOW, "container:\n  options: --gpus all", f"`{DEVICES}`"),
    (WORKFLOW, "container: nvidia/cuda:12.4.1-devel-ubuntu22.04", "`rocm/dev-ubuntu-22.04:"),
    (WORKFLOW, "steps:\n- uses: Jimver/cuda-toolkit@v0.2", "`rocm/dev-ubuntu-24.04`"),
    (WORKFLOW, "steps:\n- name: nvidia-smi\n  run: nvidia-smi", "`amd-smi`"),
    (
        WORKFLOW,
        "steps:\n- run: 'pip install torch==2.4.1+cu121'",
        "`pip install torch==2.4.1+rocm6.1 ",
    ),
    ("pod.yaml", "limits: {nvidia.com/gpu: 2}", "`amd.com/gpu: 2`"),
    (
        "chart/pod.yaml",
        "limits:\n  nvidia.com/gpu: {{ .Values.n }}",
        "`amd.com/gpu: {{ .Values.n }}`",
    ),
    ("job.slurm", "#SBATCH --gres=gpu:a100:4", "`--gres=gpu:4`"),
    ("job.sh", "srun --gpus=h100:2 python a.py", "`--gpus=2`"),
    ("job.sh", "module load gcc CUDA/12.1", "`module load rocm`"),
    ("count.sh", 'N="$(nvidia-smi -L | wc -l)"', "`amd-smi`"),
    ("build", "#!/bin/sh\nnvcc -o a a.cu", "`hipcc`"),
    ("setup.sh", "V=2.6.0\nsudo -H pip install torch==$V", "torch==2.6.0+rocm6.2.4 "),
    ("setup.sh", "apt-get install -y git libcudnn8", "`apt-get install -y git`"),
    ("setup.bat", "pip install torch==2.6.0+cu124", "is known for Windows"),
]
HARMLESS = [
    ("a.sh", "python train.py --gpus 2\ndocker run app python train.py --gpus 2"),
    ("b.sh", "# docker run --gpus all app\necho run nvidia-smi, or pip install tensorrt"),
    ("c.sh", "nvidia-smi\nif nvidia-smi; then x; fi\nnvcc --version || true"),
    ("d.sh", "command -v nvidia-smi && N=$(nvidia-smi -L)"),
    ("e.sh", "if [ -e /dev/kfd ]; then a; else docker run --gpus all app; fi"),
    ("f.sh", "#SBATCH --gres=gpu:4\npip install torch numpy"),
    ("g.yml", "steps:\n- run: pip install torch==2.4.1\nurl: https://github.com/pytorch/pytorch"),
]


@pytest.mark.parametrize(("path", "text", "replacement"), BLOCKERS)
def test_the_finding_has_the_replacement(project, path, text, replacement):
    project.write({path: text})
    (finding,) = project.findings("--select", "project")
    assert finding["category"] == "manual" and replacement in finding["message"]


def test_what_does_not_block(project):
    project.write(dict(HARMLESS))
    assert [f for f in project.findings("--select", "project") if f["category"] != "works"] == []


def test_a_notebooks_commands(project):
    project.copy("project_files/setup.ipynb")
    shown, install = project.findings("--select", "project")
    assert (shown["category"], shown["cell"], shown["line"]) == ("works", 2, 9)
    assert (install["category"], install["cell"], install["line"]) == ("manual", 2, 10)
    assert "`pip install -q torch==2.4.1+rocm6.1 --extra-index-url" in install["message"]
    before = nbformat.reads(project.read("setup.ipynb"), 4)
    project.apply()
    after = nbformat.reads(project.read("setup.ipynb"), 4)
    nbformat.validate(after)
    assert after.cells[:2] == before.cells[:2] and "rocm_compat.device()" in after.cells[2].source


def test_a_notebook_that_keeps_the_output_of_nvidia_smi(project):
    cell = nbformat.v4.new_code_cell("gpus = !nvidia-smi -L")
    project.write({"a.ipynb": nbformat.writes(nbformat.v4.new_notebook(cells=[cell]))})
    assert [(f["rule"], f["category"]) for f in project.findings()] == [
        ("nvidia-command", "manual")
    ]
