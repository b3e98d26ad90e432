"""The package works where it is installed, with no checkout beside it."""

import os
import re
import shutil
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from rocm_migrate.api import helper_sources
from tests.support import CHECKOUT, FIXTURES, Sandbox, require_tool, run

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


def test_the_walkthrough_works_as_written_with_the_wheel(repository, tmp_path):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, repository)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        top_level = {name.partition("/")[0] for name in archive.namelist()}
        shipped = set(archive.namelist())
    assert wheel.name.endswith("-py3-none-any.whl")
    sources = [*CHECKOUT.glob("rocm_migrate/**/*.cpp"), *CHECKOUT.glob("rocm_migrate/**/*.h")]
    assert {file.relative_to(CHECKOUT).as_posix() for file in sources} < shipped
    assert {name for name in top_level if not name.endswith(".dist-info")} == {"rocm_migrate"}

    install(repository / ".venv", wheel)
    shutil.copytree(FIXTURES / "demo", repository / "fixtures/demo")
    page = (CHECKOUT / "docs/walkthrough.md").read_text("utf-8")
    blocks = "".join(re.findall(r"(?ms)^```console\n(.*?)^```$", page))
    steps = [step.partition("\n") for step in re.split(r"(?m)^\$ ", blocks)[1:]]
    script = "".join(f"{command}\nprintf '\\0'\n" for command, _, _ in steps)
    path = os.pathsep.join([str(Path(require_tool("hipcc")).parent), os.environ["PATH"]])
    env = {"PATH": path, "PIP_NO_INDEX": "1"}
    outputs = run("bash", "-ec", script, cwd=repository, env=env).stdout.split("\0")

    assert len(steps) > 10
    for (command, _, shown), output in zip(steps, outputs[:-1], strict=True):
        pattern = re.escape(shown).replace(re.escape("...\n"), "(?s:.*)")
        assert re.fullmatch(pattern, output), f"$ {command}\n{output}"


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
