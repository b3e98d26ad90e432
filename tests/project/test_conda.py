import pytest
import yaml

from tests.project.readers import requirements, summary

INDEX = "--extra-index-url https://download.pytorch.org/whl/rocm5.6"
PYTHON = "python>=3.8,<3.12"
WHEELS = [INDEX, "torch==2.1.2+rocm5.6"]


def rocm_file_of(project):
    project.apply("--select", "project")
    rocm_file = yaml.safe_load(project.read("environment-rocm.yml"))
    # Conda hands its pip list to pip as a requirements file.
    for entry in rocm_file["dependencies"]:
        if isinstance(entry, dict):
            project.write({"from-conda.list": "\n".join(entry["pip"])})
            assert requirements(project, "from-conda.list")
    return rocm_file


def test_pytorch_moves_to_pip(project):
    project.copy("project_files/environment.yml")
    assert summary(project) == [*((n, "mechanical") for n in (7, 8, 9)), (12, "manual")]
    pip = [*WHEELS, "pytorch-lightning==2.1.*", "tqdm"]
    assert rocm_file_of(project) == {
        "name": "café",
        "channels": ["pytorch"],
        "dependencies": ["python=3.10", "scipy", "pip", {"pip": pip}],
    }
    assert "# for the filters" in project.read("environment-rocm.yml")


@pytest.mark.parametrize(
    "text",
    [
        "dependencies:\n- pip\n- pytorch=2.1.2=py3.10_cuda11.8_cudnn8.7.0_0\n- libcublas=11\n",
        "channels: [nvidia]\ndependencies: [pip, pytorch::pytorch==2.1.2, cudatoolkit]\n",
        "dependencies:\n  - pip\n  - pip: ['torch==2.1.2+cu118']\n",
        "dependencies:\n  - pip:\n  - pip\n  - pytorch 2.1.*\nprefix: /opt/env\n",
        "dependencies:\n  - pip\n  - pip:\n    - -f https://download.pytorch.org/whl/cu118\n"
        "    - torch==2.1.2\n",
    ],
)
def test_other_spellings(project, text):
    project.write({"environment.yml": text})
    rocm_file = rocm_file_of(project)
    assert (
        rocm_file["dependencies"] == [PYTHON, "pip", {"pip": WHEELS}]
        and "channels" not in rocm_file
    )


def test_a_requirements_file_is_replaced_by_its_rocm_file(project):
    text = "dependencies:\n- python=3.8\n- pip\n- pip:\n  - -r requirements.txt\n"
    project.write({"environment.yml": text, "requirements.txt": "torch\n"})
    assert rocm_file_of(project)["dependencies"][-1] == {"pip": ["-r requirements-rocm.txt"]}
    assert requirements(project, "requirements-rocm.txt") == ["torch==2.4.1+rocm6.1"]


def test_cpu_environments_and_helm_charts_are_left_alone(project):
    chart = "dependencies:\n- name: cuda\n  version: 1\n"
    project.write({"environment.yml": "dependencies: [pytorch, cpuonly]\n", "Chart.yaml": chart})
    assert summary(project) == []


def test_nothing_is_left_to_bring_condas_pytorch_back(project):
    specs = "pip, pytorch=2.1.2, pyg::pyg=2.4.0, torchtext, pytorch3d::pytorch3d"
    project.write({"environment.yml": f"dependencies: [{specs}]\n"})
    pip = [*WHEELS, "torch-geometric==2.4.0", "torchtext"]
    assert rocm_file_of(project)["dependencies"] == [PYTHON, "pip", {"pip": pip}]
    assert project.scan()["verdict"] == "blocked"


def test_an_open_range_of_pythons_is_closed(project):
    project.write({"environment.yml": "dependencies:\n- python >= 3.9\n- pytorch=2.1.2\n"})
    assert rocm_file_of(project)["dependencies"][0] == "python>=3.9,>=3.8,<3.12"


def test_a_python_with_no_wheels_is_not_called_safe(project):
    project.write({"environment.yml": "dependencies:\n- python=3.6\n- pytorch\n"})
    (finding,) = project.findings()
    assert finding["fix"] == "unsafe" and "no wheels for Python 3.6" in finding["message"]


def test_a_package_moves_to_the_pytorch_that_its_environment_does(project):
    files = {"environment.yml": "dependencies:\n- pytorch=1.11.0\n"}
    project.write({**files, "setup.py": "setup(install_requires=['torch'])"})
    project.apply("--select", "project", "--unsafe-fixes")
    assert requirements(project, "requirements-rocm.txt") == ["torch==1.13.1+rocm5.2"]
