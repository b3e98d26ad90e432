"""The package works where it is installed, with no checkout beside it."""

import sys
import sysconfig
import venv
import zipfile

import pytest

from rocm_migrate.api import helper_sources
from tests.support import CHECKOUT, Sandbox, run

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


@pytest.fixture
def repository(tmp_path):
    """A repository of the source as it is now, whether or not that is committed."""
    copy = Sandbox(tmp_path / "repository")
    wanted = ("pyproject.toml", "README.md", "rocm_migrate", "codemods", "hipify", "rocm_compat")
    for name in wanted:
        files = [CHECKOUT / name, *(CHECKOUT / name).rglob("*")]
        sources = (f for f in files if f.is_file() and "__pycache__" not in f.parts)
        copy.write({file.relative_to(CHECKOUT): file.read_bytes() for file in sources})
    return copy.commit().root


def install(folder, requirement):
    """The command, in an environment that borrows only its dependencies from this one."""
    venv.create(folder, symlinks=True)
    run(*PIP, "install", *OFFLINE, "--ignore-installed", "--prefix", folder, requirement)
    packages = next(folder.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "bin/python"
    found = run(python, "-c", "import rocm_migrate; print(rocm_migrate.__file__)", cwd=folder)
    assert found.stdout.startswith(str(packages))
    return [python, folder / "bin/rocm-migrate"]


def test_the_demo_runs_after_a_port_by_the_wheel(project, repository, tmp_path):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, repository)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        top_level = {name.partition("/")[0] for name in archive.namelist()}
        shipped = set(archive.namelist())
    assert wheel.name.endswith("-py3-none-any.whl")
    sources = [*CHECKOUT.glob("rocm_migrate/**/*.cpp"), *CHECKOUT.glob("rocm_migrate/**/*.h")]
    assert {file.relative_to(CHECKOUT).as_posix() for file in sources} < shipped
    assert {name for name in top_level if not name.endswith(".dist-info")} == {"rocm_migrate"}

    project.copy("demo")
    run(*install(tmp_path / "environment", wheel), "apply", cwd=project.root)
    assert "loss 0.0" in project.python("train.py").stdout
    assert project.python("serve.py").stdout == "classes [0, 1]\n"
    assert "hipGetLastError" in project.read("kernels/row_sum.hip")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_helper_installs_alone(project, repository, tmp_path, source):
    requirement = f"git+{repository.as_uri()}#subdirectory=rocm_compat"
    if source == "wheel":
        run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, repository / "rocm_compat")
        [requirement] = tmp_path.glob("rocm_compat-*.whl")
    site = tmp_path / "site"
    run(*PIP, "install", "--no-build-isolation", "--no-index", "--target", site, requirement)
    installed = {file.relative_to(site).as_posix() for file in site.rglob("*.py")}
    assert installed == {f"rocm_compat/{file}" for file in helper_sources()}

    program = "import tensorrt as trt\nprint(trt.Builder(trt.Logger()).num_DLA_cores)\n"
    project.write({"main.py": program}).apply("--runtime", "standalone")
    assert not list(project.root.glob("rocm_compat*"))
    assert project.python("main.py", path=[site]).stdout == "0\n"
    project.write({"requirements.txt": f"{requirement}\n", "new.py": program}).apply()
    assert not list(project.root.glob("rocm_compat*"))
    assert project.python("new.py", path=[site]).stdout == "0\n"


def test_a_git_url_gives_the_same_patch_as_the_checkout(project, repository, tmp_path):
    command = install(tmp_path / "environment", f"git+{repository.as_uri()}")
    project.copy("demo")
    patch = run(*command, "apply", "--dry-run", cwd=project.root, text=False).stdout
    assert b"rocm_compat.device()" in patch
    assert patch == project.cli("apply", "--dry-run").stdout_bytes
