"""The shared analyses, on the cases where rules have reason to need the same answer."""

import pytest

from rocm_migrate.api import modules_in

SETUP = "import os, torch\nfrom torch.utils.cpp_extension import CUDAExtension\nflags = []\n"
BUILD = '\nCUDAExtension("e", [], extra_compile_args={"nvcc": flags})\n'
# Each marks a location with PLACE, and says whether ROCm gets there.
GUARDS = {
    "if not NO_HIP:\n    PLACE": True,
    "if not WITHOUT_ROCM:\n    PLACE": True,
    "if torch.version.hip:\n    raise OSError\nPLACE": True,
    "if os.environ['TARGET'] == 'xpu':\n    PLACE": False,
    "if NO_HIP:\n    PLACE": False,
    "amd = torch.version.hip is not None\nif not amd:\n    PLACE": False,
    "if getattr(torch.version, 'hip', None) is None:\n    PLACE": False,
    "if os.environ['TARGET'] != 'rocm':\n    PLACE": False,
    "for _ in [1]:\n    if torch.version.hip:\n        continue\n    PLACE": False,
    "def f():\n    if torch.version.cuda:\n        0\n    else:\n        return\n    PLACE": False,
    "def _more():\n    PLACE\nif torch.version.hip is None:\n    _more()": False,
    "match os.environ['TARGET']:\n    case 'nvidia':\n        PLACE": False,
    "def f():\n    if torch.version.hip:\n        return\n"
    + "    assert a\n" * 30
    + "    PLACE": False,
}


def categories(project, files, rule):
    project.write(files)
    findings = project.findings("--select", rule)
    return [[f["category"] for f in findings if f["path"] == path] for path in files]


@pytest.mark.parametrize(
    ("rule", "place", "name"),
    [
        ("extension-flags", 'flags.extend(["--use_fast_math"])', "setup.py"),
        ("cuda-version", "float(torch.version.cuda)", "app.py"),
    ],
)
def test_build_and_vendor_rules_agree_on_what_rocm_reaches(project, rule, place, name):
    scripts = (SETUP + guard.replace("PLACE", place) + BUILD for guard in GUARDS)
    found = categories(project, {f"p{i}/{name}": s for i, s in enumerate(scripts)}, rule)
    assert {guard: each[-1] != "works" for guard, each in zip(GUARDS, found, strict=True)} == GUARDS


def test_a_public_function_may_be_called_from_another_file(project):
    code = "import torch\ndef f():\n    float(torch.version.cuda)\nif not torch.version.hip:\n  f()"
    assert categories(project, {"a.py": code}, "cuda-version") == [["manual"]]


@pytest.mark.parametrize(
    ("handler", "goes_on"),
    [
        ("pass", True),
        ("raise unittest.SkipTest('no')", True),
        ("raise SystemExit('install it')", False),
        ("print('install it'); sys.exit(1)", False),
        ("raise", False),
    ],
)
def test_an_import_is_optional_only_if_the_program_goes_on(project, handler, goes_on):
    attempt = f"try:\n    import {{}}\nexcept ImportError:\n    {handler}\n"
    project.write({"a.py": attempt.format("tensorrt"), "b.py": attempt.format("cupy")})
    tensorrt, cupy = project.findings("--select", "tensorrt-import,nvidia-import")
    assert ("feature test" in tensorrt["message"]) == (cupy["category"] == "works") == goes_on


def test_an_error_that_is_raised_again_may_be_caught_further_out(project):
    code = "try:\n  try:\n    import cupy\n  except ImportError:\n    raise\nexcept Exception:\n  0"
    assert categories(project, {"a.py": code}, "nvidia-import") == [["works"]]


@pytest.mark.parametrize(
    ("others", "is_own"),
    [
        (["{}/__init__.py"], True),
        (["tools/{}.py"], True),
        (["tools/{}/__init__.py"], True),
        (["libs/one/setup.py", "libs/one/{}/__init__.py"], True),
        (["examples/{}/__init__.py"], False),
        (["{}/notes.py"], False),
    ],
)
def test_a_module_is_the_projects_own_only_where_python_would_find_it(project, others, is_own):
    project.write({path.format(name): "" for path in others for name in ("tensorrt", "cupy")})
    files = {"tools/a.py": "import tensorrt\n", "tools/b.py": "import cupy\n"}
    found = categories(project, files, "tensorrt-import,nvidia-import")
    assert found == ([[], []] if is_own else [["mechanical"], ["manual"]])


def test_imports_are_read_from_statements_and_not_from_comments_or_prose():
    code = b"""\xef\xbb\xbfimport a, b as c\r
if x: from d.e import (f,
    g)
# import no1
x = 1  # see: import no2
We import no3 here.
    "import h\\n",
"""
    assert modules_in(code) == {"a", "b", "d.e", "d.e.f", "d.e.g", "h"}


def test_a_value_is_followed_through_pairs_and_defaults(project):
    files = {
        "a.py": "import torch\nv, n = torch.version.cuda, 1\nv.split()\n",
        "b.py": "import torch\ndef f(v=torch.version.cuda):\n    v.split()\n",
        "c.py": "import torch\nv, n = torch.version.cuda, '1'\nn.split()\n",
    }
    assert categories(project, files, "cuda-version") == [["manual"], ["manual"], ["works"]]


def test_packages_that_a_setup_script_adds_later_are_shipped_too(project):
    setup = "from setuptools import setup\np = ['a']\np += ['b']\nsetup(name='a', packages=p)\n"
    project.write({"setup.py": setup, "a/__init__.py": "import os\n"})
    project.write({"b/__init__.py": "import torch\ntorch.ones(1).cuda()\n"})
    project.apply()
    assert "'b', 'b.rocm_compat'" in project.read("setup.py")
