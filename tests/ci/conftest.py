import shutil
import sysconfig

import pytest

from tests.support import CHECKOUT, Sandbox

_SHIPPED = ("pyproject.toml", "README.md", "action.yml", ".pre-commit-hooks.yaml")


@pytest.fixture
def tool(tmp_path):
    """A copy of the tool's source, since pip builds in the folder that it is given."""
    copy = Sandbox(tmp_path / "tool").write({n: (CHECKOUT / n).read_bytes() for n in _SHIPPED})
    for name in ("rocm_migrate", "codemods", "hipify", "rocm_compat"):
        shutil.copytree(CHECKOUT / name, copy.root / name, ignore=lambda *_: ["__pycache__"])
    return copy


@pytest.fixture
def quick_pip():
    """Variables under which pip builds and installs the tool, and borrows its dependencies."""
    return {
        "PYTHONPATH": sysconfig.get_path("purelib"),
        "PIP_NO_INDEX": "1",
        "PIP_NO_DEPS": "1",
        "PIP_IGNORE_INSTALLED": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads these two inverted
        "PIP_NO_COMPILE": "0",
    }
