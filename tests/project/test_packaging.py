import pytest

from tests.project.readers import indexes, requirements, summary

ROCM_FILE = "requirements-rocm.txt"
TORCH = "torch==2.5.1+rocm6.2"
MANIFESTS = {
    "PEP 621": (
        "pyproject.toml",
        '[project]\ndependencies = [\n"rich<14,>=13",\n"torch==2.5.1"]\n',
        4,
    ),
    "Poetry": (
        "pyproject.toml",
        '[tool.poetry.dependencies]\npython = "^3.9"\nrich = "^13"\ntorch = {version = "~2.5.0"}\n',
        4,
    ),
    "Pipenv": ("Pipfile", '[packages]\nrich = ">=13,<14"\ntorch = "==2.5.1"\n', 3),
    "setup.cfg": (
        "setup.cfg",
        "[options]\ninstall_requires =\n  rich>=13,<14\n  torch==2.5.1\n",
        4,
    ),
    "setup.py": (
        "setup.py",
        'BASE = ["rich>=13,<14"]\nBASE.append("torch==2.5.1")\nif x:\n    BASE += ["y"]\n'
        "setup(install_requires=BASE + [])\nraise SystemExit('never run')\n",
        2,
    ),
}


@pytest.mark.parametrize(("name", "text", "line"), MANIFESTS.values(), ids=MANIFESTS)
def test_each_kind_of_manifest(project, name, text, line):
    project.write({name: text})
    assert summary(project) == [(line, "mechanical")]
    project.apply("--select", "project")
    assert requirements(project, ROCM_FILE) == ["rich<14,>=13", TORCH]
    assert project.read(name) == text
    project.write({name: f"{text}# a comment does not make the ROCm file stale\n"})
    assert summary(project) == [(line, "works")]


def test_the_gpu_extra_is_ported_and_others_are_optional(project):
    project.copy("project_files/tool/pyproject.toml")
    assert summary(project) == [
        (4, "mechanical"),
        (8, "mechanical"),
        (9, "works"),
        (13, "mechanical"),
    ]
    project.apply()
    assert requirements(project, ROCM_FILE) == [
        "rich",
        "torch==2.8.0+rocm6.4",
        "onnxruntime-migraphx",
    ]
    assert indexes(project, ROCM_FILE) == ["https://download.pytorch.org/whl/rocm6.4"]
    assert "--no-deps" not in project.read(ROCM_FILE)


def test_the_lock_file_gives_the_version_and_sources_are_kept(project):
    manifest = """
        [project]
        dependencies = ["torch>=2", "clip", "tensorrt"]
        [tool.uv.sources]
        clip = { git = "https://example.com/clip.git", tag = "v1" }
    """
    project.write({"pyproject.toml": manifest, "uv.lock": 'name = "torch"\nversion = "2.5.1"\n'})
    project.apply()
    assert requirements(project, ROCM_FILE)[0] == TORCH
    assert "clip @ git+https://example.com/clip.git@v1" in project.read(ROCM_FILE)
    assert "pip install --no-deps ." in project.read(ROCM_FILE)


@pytest.mark.parametrize(
    ("pin", "rocm_files"),
    [(">=2", [ROCM_FILE]), ("==2.6.0", [ROCM_FILE, "requirements-setup-py-rocm.txt"])],
)
def test_one_rocm_file_serves_both_files_where_it_can(project, pin, rocm_files):
    setup = f"setup(install_requires=['torch{pin}'])\n"
    project.write({"requirements.txt": "torch==2.5.1\n", "setup.py": setup})
    project.apply()
    assert sorted(file.name for file in project.root.glob("*rocm*")) == rocm_files
    assert requirements(project, ROCM_FILE) == [TORCH]


def test_a_rocm_extra_settles_it(project):
    text = '[project]\n[project.optional-dependencies]\ncuda = ["torch"]\nrocm = ["torch"]\n'
    project.write({"pyproject.toml": text})
    assert summary(project) == [(3, "works")]


def test_broken_toml_is_named(project):
    project.write({"sub/pyproject.toml": '[project]\ndependencies = ["torch"\n'})
    (skipped,) = project.scan()["skipped"]
    assert skipped["path"] == "sub/pyproject.toml" and "not valid TOML" in skipped["reason"]


def test_leaving_the_locked_version_is_unsafe(project):
    lock = 'name = "torch"\nversion = "1.11.0"\n'
    project.write({"setup.py": "setup(install_requires=['torch'])\n", "poetry.lock": lock})
    (finding,) = project.findings()
    assert finding["fix"] == "unsafe" and "from PyTorch 1.11.0" in finding["message"]
