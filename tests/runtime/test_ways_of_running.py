"""Every file still runs every way that it did."""

import sys
import zipfile

import pytest

from tests.support import run

USES_DEVICE = "import torch\nDEVICE = torch.device('cuda')\n"
SCRIPT = USES_DEVICE + "if __name__ == '__main__':\n    print(DEVICE)\n"
SETUP = "from setuptools import find_packages, setup\n"


def imported(module):
    return "-c", f"import {module} as m; print(m.DEVICE)"


def copies(project):
    return [
        p.parent.relative_to(project.root).as_posix() for p in project.root.rglob("selector.py")
    ]


def test_loose_scripts(project, prints):
    project.write({"top.py": SCRIPT, "tools/deep/train.py": SCRIPT}).apply()
    assert copies(project) == ["rocm_compat"]
    assert prints(project.root / "top.py", cwd="/") == "cpu"
    assert prints("tools/deep/train.py") == prints("train.py", cwd="tools/deep") == "cpu"
    assert prints("-m", "tools.deep.train") == prints(*imported("tools.deep.train")) == "cpu"


def test_a_module_imported_by_a_script_that_needed_no_edit(project, prints):
    project.write(
        {
            "exp/models/net.py": USES_DEVICE,
            "exp/run.py": "from models.net import DEVICE\nprint(DEVICE)\n",
            "lib/layers/conv.py": USES_DEVICE,
            "bin/go.py": "import sys\nsys.path.append('lib')\n"
            "from layers import conv\nprint(conv.DEVICE)",
        }
    ).apply()
    assert prints("exp/run.py") == prints("bin/go.py") == "cpu"
    assert not (project.root / "exp/models/rocm_compat.py").exists()


def test_under_pytest(project, prints):
    test = USES_DEVICE + "def test_it():\n    assert DEVICE == 'cpu'\n"
    project.write(
        {"tests/test_a.py": test, "sub/checks/__init__.py": "", "sub/checks/test_b.py": test}
    )
    project.apply()
    for target in ("tests", "sub"):
        arguments = ["-m", "pytest", "-q", "-p", "no:xdist", project.root / target]
        assert "1 passed" in prints(*arguments, cwd="..")


def test_files_of_a_package_run_directly_without_its_init(project, prints):
    project.write(
        {
            "setup.py": SETUP + "setup(name='pkg', packages=find_packages())\n",
            "pkg/__init__.py": "import os\nassert 'DIRECT' not in os.sys.argv\n",
            "pkg/cli.py": SCRIPT,
            "pkg/tools/run.py": "import helper\nprint(helper.DEVICE)\n",
            "pkg/tools/helper.py": USES_DEVICE,
            "pkg/tools/__init__.py": "",
            "scripts/loose.py": SCRIPT,
        }
    ).apply()
    assert copies(project) == ["pkg/rocm_compat"]
    for script in ("pkg/cli.py", "pkg/tools/run.py", "scripts/loose.py"):
        assert prints(script, "DIRECT") == "cpu"
    assert prints("-m", "pkg.cli") == prints(*imported("pkg.tools.helper")) == "cpu"


def test_a_project_that_is_itself_a_package(project, prints):
    project.write({"__init__.py": "from .nodes import DEVICE\n", "nodes.py": SCRIPT}).apply()
    assert prints(*imported("project"), cwd="..") == prints("nodes.py") == "cpu"


BUILD = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
PROJECT = BUILD + '[project]\nname = "pkg"\nversion = "1"\n'
PACKAGING = {
    "found": ("pkg", {"setup.py": SETUP + "setup(name='pkg', packages=find_packages())"}),
    "listed": ("pkg", {"setup.py": SETUP + "P = [\n  'pkg',\n]\nsetup(name='x', packages=P)"}),
    "included": ("pkg", {"setup.py": SETUP + "setup(packages=find_packages(include=['pkg']))"}),
    "cfg": ("pkg", {"setup.cfg": "[options]\npackages =\n    pkg\n", "pyproject.toml": BUILD}),
    "toml": ("pkg", {"pyproject.toml": PROJECT + '[tool.setuptools]\npackages = ["pkg"]\n'}),
    "src": ("src/pkg", {"pyproject.toml": PROJECT}),
    "variable": ("pkg", {"setup.py": SETUP + "N = 'pkg'\nsetup(name=N, packages=[N])"}),
    "item": ("pkg", {"setup.py": SETUP + "k = {}\nk['packages'] = ['pkg']\nsetup(name='x', **k)"}),
    "renamed": ("lib", {"setup.py": SETUP + "setup(package_dir={'pkg': 'lib'}, packages=['pkg'])"}),
    "inline": (
        "pkg",
        {"pyproject.toml": PROJECT + '[tool.setuptools]\npackages = {find = {include = ["pkg"]}}'},
    ),
    "discovered module": ("", {"pyproject.toml": PROJECT}),
    "module": ("", {"setup.py": SETUP + "setup(name='pkg', py_modules=['pkg'])"}),
}


@pytest.mark.parametrize("kind", PACKAGING)
def test_installed_from_a_wheel(project, prints, tmp_path, kind):
    folder, files = PACKAGING[kind]
    code = {
        f"{folder}/__init__.py": "from pkg.net import DEVICE\n",
        f"{folder}/net.py": USES_DEVICE,
    }
    project.write({**files, **(code if folder else {"pkg.py": USES_DEVICE})}).apply()
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    run(sys.executable, "-c", build, cwd=project.root)
    with zipfile.ZipFile(next(project.root.glob("dist/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    assert prints(*imported("pkg"), cwd="/", path=[tmp_path / "installed"]) == "cpu"


@pytest.mark.parametrize(
    "code",
    [
        '#!/usr/bin/env python\n"""Doc."""\nfrom __future__ import annotations\n'
        "DEVICE = 'cuda'\nimport torch\nassert __doc__\n",
        "def keep(f): return f\n"
        "@keep\ndef f():\n    import torch\n    return torch.device('cuda')\n"
        "DEVICE = f()\n",
        "import torch; DEVICE = torch.device('cuda')",
        "rocm_compat = 1\n" + USES_DEVICE + "assert rocm_compat == 1\n",
        "try:\n    import torch\nexcept ImportError:\n    pass\nDEVICE = torch.device('cuda')\n",
    ],
)
def test_the_import_lands_where_it_works(project, prints, code):
    project.write({"main.py": code}).apply()
    assert prints(*imported("main")) == "cpu"
    assert project.read("main.py").count("import rocm_compat") == 1


def test_a_later_run_adds_only_what_is_new(project, prints):
    project.write({"main.py": USES_DEVICE}).apply()
    assert sorted(p.name for p in (project.root / "rocm_compat").iterdir()) == [
        "__init__.py",
        "selector.py",
    ]
    project.write({"main.py": project.read("main.py") + "torch.cuda.synchronize()\n"})
    assert project.apply().count(b"new file") == 1
    assert project.read("main.py").count("import rocm_compat") == 1
    assert prints(*imported("main")) == "cpu"


def test_an_old_helper_is_renewed_unless_it_was_edited(project):
    from rocm_migrate.api import stamp

    project.write({"main.py": USES_DEVICE}).apply()
    current = project.read("rocm_compat/selector.py")
    old = stamp(b"old = True\n", origin="its rocm_compat", source=b"old")
    project.write({"rocm_compat/selector.py": old}).apply()
    assert project.read("rocm_compat/selector.py") == current

    project.write({"rocm_compat/selector.py": old + b"mine = True\n"})
    assert project.apply() == b""
    assert [f["rule"] for f in project.findings() if f["category"] == "manual"] == [
        "outdated-helper"
    ]


def test_a_users_own_rocm_compat_is_never_overwritten_or_shadowed(project):
    project.write({"main.py": USES_DEVICE, "rocm_compat/__init__.py": "mine = 1\n"})
    assert project.apply() == b""
    assert "has the helper's name" in project.findings()[0]["message"]
    assert "is in the way" in project.cli("apply", "--unsafe-fixes").stderr
    assert project.read("main.py") == USES_DEVICE


def test_the_package_runtime_adds_no_files(project):
    project.write({"main.py": SCRIPT}).apply("--runtime", "package")
    assert [file.name for file in project.root.iterdir()] == ["main.py"]
    assert run(sys.executable, "main.py", cwd=project.root).stdout == "cpu\n"


def test_a_module_that_is_only_named_setup_builds_nothing(project):
    module = "import torch\ndef setup():\n    return torch.device('cuda')\n"
    project.write({"setup.py": SETUP + "setup(name='pkg')", "pkg/__init__.py": ""})
    project.write({"pkg/jobs/__init__.py": "", "pkg/jobs/setup.py": module}).apply()
    assert "sys.path" not in project.read("pkg/jobs/setup.py")


@pytest.mark.parametrize(
    ("path", "imports"),
    [
        ("main.py", "import os\n\nimport torch\n"),
        ("main.py", "import torch\n\nimport alpha\nimport zeta\nfrom alpha import a\n"),
        ("main.py", "import torch\n\nfrom zeta import z\n"),
        ("pkg/net.py", "import torch\n\nfrom pkg.layers import conv\n"),
        ("pkg/net.py", "import torch\n\nfrom .layers import conv\n"),
        ("pkg/net.py", "import os\n\nimport torch\n"),
    ],
)
def test_sorted_imports_stay_sorted(project, path, imports):
    project.write({"alpha.py": "", "zeta.py": "", path: imports + "\nd = torch.device('cuda')\n"})
    if path.startswith("pkg"):
        project.write({"setup.py": SETUP + "setup(name='pkg')", "pkg/__init__.py": ""})
    assert project.apply()
    ruff = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=I"]
    assert run(*ruff, path, cwd=project.root).stdout == "All checks passed!\n"


def test_an_example_with_packaging_of_its_own_shares_the_main_copy(project, prints):
    files = {
        "setup.py": SETUP + "setup(name='pkg', packages=find_packages())",
        "pkg/__init__.py": USES_DEVICE,
        "example/setup.py": SETUP + "setup(name='example', packages=find_packages())",
        "example/tools/__init__.py": "",
        "example/tools/base.py": "import pkg\n",
        "example/nets/__init__.py": "from tools import base\n" + USES_DEVICE,
    }
    project.write(files).apply()
    assert [file.parent.name for file in project.root.rglob("rocm_compat*")] == ["pkg"]
    assert prints(*imported("nets"), cwd="example", path=[project.root]) == "cpu"
