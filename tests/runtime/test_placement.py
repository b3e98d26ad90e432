"""The helper lands where a project's layout and packaging need it."""

import json
import shutil

import pytest

USES_DEVICE = "import torch\nDEVICE = torch.device('cuda')\n"
SCRIPT = USES_DEVICE + "print(DEVICE)\n"
PROJECT = '[build-system]\nbuild-backend = "{}"\n[project]\nname = "acme-net"\n'
HATCH = PROJECT.format("hatchling.build") + "[tool.hatch.build.targets.wheel]\n"
SETUP = "from setuptools import setup, find_packages\nsetup({})"


@pytest.mark.parametrize(
    ("folder", "packaging"),
    [
        ("python/net", HATCH + 'packages = ["python/net"]'),
        ("src/acme/net", HATCH + 'only-include = ["src/acme/net"]\nsources = ["src"]'),
        ("acme/net", PROJECT.format("flit_core") + '[tool.flit.module]\nname = "acme.net"'),
        ("lib/net", PROJECT.format("pdm.backend") + '[tool.pdm.build]\npackage-dir = "lib"'),
        ("src/acme/net", '[tool.poetry]\npackages = [{include = "acme/net", from = "src"}]'),
        ("odd/place/net", PROJECT.format("a_back_end_of_its_own")),
    ],
)
def test_the_shipped_folder_is_enough_by_itself(project, prints, tmp_path, folder, packaging):
    files = {f"{folder}/__init__.py": "", f"{folder}/m.py": USES_DEVICE}
    project.write({"pyproject.toml": packaging, **files}).apply()
    shutil.copytree(project.root / folder, tmp_path / "installed/renamed")
    program = "from renamed import m; print(m.DEVICE)"
    assert prints("-c", program, cwd="/", path=[tmp_path / "installed"]) == "cpu"


RUNS = {
    "a package named src": (
        {
            "setup.py": SETUP.format("packages=find_packages()"),
            "src/__init__.py": "",
            "src/nets/__init__.py": "",
            "src/nets/m.py": USES_DEVICE,
        },
        ["-c", "from src.nets.m import DEVICE; print(DEVICE)"],
    ),
    "a package with no __init__": (
        {
            "setup.py": SETUP.format("packages=find_packages()"),
            "ldm/a/__init__.py": USES_DEVICE,
            "ldm/b/__init__.py": "import ldm.a\n" + USES_DEVICE,
        },
        ["-c", "from ldm.b import DEVICE; print(DEVICE)"],
    ),
    "-m beside a package": (
        {"setup.py": SETUP.format("name='p'"), "p/__init__.py": "", "tools/train.py": SCRIPT},
        ["-m", "tools.train"],
    ),
    "a folder with __main__": (
        {"app/__init__.py": "", "app/__main__.py": USES_DEVICE + "_ = print(DEVICE)\n"},
        ["app"],
    ),
    "an import at run time": (
        {"exp/go.py": "print(__import__('nets.m').m.DEVICE)", "exp/nets/m.py": USES_DEVICE},
        ["exp/go.py"],
    ),
    "a module that edits the path": (
        {
            "tools/paths.py": "import sys\ndef add(p): sys.path.append(p)\nadd('lib')\n",
            "tools/go.py": "import paths\nfrom core.m import DEVICE\nprint(DEVICE)\n",
            "lib/core/m.py": USES_DEVICE,
        },
        ["tools/go.py"],
    ),
    "a use above the edit of the path": (
        {
            "setup.py": SETUP.format("name='p'"),
            "p/__init__.py": "",
            "demo/go.py": SCRIPT + "import sys\nsys.path.append('.')\nimport p\n",
        },
        ["demo/go.py"],
    ),
    "an import for type checkers alone": (
        {"go.py": "TYPE_CHECKING = False\nif TYPE_CHECKING:\n    import rocm_compat\n" + SCRIPT},
        ["go.py"],
    ),
}


@pytest.mark.parametrize("way", RUNS)
def test_it_still_runs(project, prints, way):
    files, command = RUNS[way]
    project.write(files).apply()
    assert prints(*command) == "cpu"


def test_a_part_of_a_project_is_ported_for_the_whole(project, prints):
    main = "from lib.nets.m import DEVICE\nprint(DEVICE)\n"
    project.write({"main.py": main, "other.py": SCRIPT, "lib/nets/m.py": USES_DEVICE}).commit()
    project.apply("lib/nets")
    assert prints("main.py") == "cpu" and project.read("other.py") == SCRIPT


def test_a_folder_that_stands_alone_keeps_the_port_inside_it(project):
    project.write({"main.py": "import nets\n", "examples/nets/m.py": SCRIPT}).commit()
    project.apply("examples/nets")
    changed = project.git("status", "--porcelain").stdout.splitlines()
    assert changed and all(line[3:].startswith("examples/nets/") for line in changed)


def test_a_module_of_the_helper_that_is_missing_is_added(project, prints):
    project.write({"main.py": SCRIPT}).apply()
    project.write({"main.py": project.read("main.py") + "rocm_compat.synchronize()\n"})
    shutil.rmtree(project.root / "rocm_compat")
    assert project.scan()["verdict"] == "ready-after-apply"
    project.apply()
    assert prints("main.py") == "cpu"


def test_a_helper_that_git_would_ignore_is_warned_of(project):
    project.write({"main.py": SCRIPT, ".gitignore": "*_compat/\n"}).commit()
    assert "git ignores the new rocm_compat/__init__.py" in project.cli("apply").stderr


def test_an_excluded_file_is_not_edited_for_the_helper(project):
    setup = SETUP.format("packages=['p']")
    project.write({"setup.py": setup, "p/__init__.py": USES_DEVICE})
    result = project.cli("apply", "--exclude", project.root / "setup.py")
    assert "setup.py: is excluded" in result.stderr
    assert (project.read("setup.py"), project.read("p/__init__.py")) == (setup, USES_DEVICE)


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell} for cell in cells]
    return {"a.ipynb": json.dumps({"nbformat": 4, "cells": code})}


@pytest.mark.parametrize(
    ("files", "fix"),
    [
        ({"a.py": "# /// script\n# ///\n" + SCRIPT}, "unsafe"),
        ({"a.py": SCRIPT, "Dockerfile": "FROM python\nCOPY a.py /app/"}, "unsafe"),
        ({"a.py": SCRIPT, "docker/Dockerfile": 'FROM python\nCOPY ["./*.py", "./"]'}, "unsafe"),
        ({"app/a.py": SCRIPT, "Dockerfile": "FROM python\nADD app/ /app"}, "unsafe"),
        ({"a.py": SCRIPT, "Dockerfile": "FROM python\nCOPY a.py ./\nCOPY . ."}, "safe"),
        ({"a.py": SCRIPT, "Dockerfile": "FROM python\nCOPY a.py .\nCOPY rocm_compat r"}, "safe"),
        ({"a.py": SCRIPT, "Dockerfile": "FROM python\nCOPY start.sh /"}, "safe"),
        ({"modeling.py": SCRIPT, "config.json": '{"auto_map": {}}'}, "unsafe"),
        (notebook("from google.colab import drive", SCRIPT), "unsafe"),
        (notebook("%cd /tmp", SCRIPT), "unsafe"),
        (notebook("import torch", "%reset -f", SCRIPT), "unsafe"),
        (notebook("%%timeit\n" + SCRIPT), "unsafe"),
        (notebook("import torch", "%cd /tmp", "%%timeit\n" + SCRIPT), "safe"),
        (notebook("y = 1  # rocm-migrate: ignore\n" + SCRIPT), "safe"),
    ],
)
def test_a_fix_is_unsafe_where_the_import_may_not_hold(project, files, fix):
    assert [finding["fix"] for finding in project.write(files).findings()] == [fix]
