"""The shipped test kit, with this checkout's fixtures and tools."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from rocm_migrate import testing
from rocm_migrate.testing import read_tree, run, run_python
from rocm_migrate.testing.programs import GIT_ENVIRONMENT

__all__ = ["GIT_ENVIRONMENT", "read_tree", "run", "run_python"]

CHECKOUT = Path(__file__).resolve().parent.parent
FIXTURES = CHECKOUT / "fixtures"
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLS = Path(os.environ.get("ROCM_MIGRATE_TOOLS") or _CACHE / "rocm-migrate")


def missing(what):
    """Skip the test, or fail it in CI, where everything must be installed."""
    message = f"{what} is missing: run scripts/test"
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(message)


def require_tool(name):
    folders = [TOOLS / "bin", TOOLS / "rocm/bin", Path(sys.executable).parent]
    search = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    return shutil.which(name, path=search) or missing(name)


class Sandbox(testing.Sandbox):
    def copy(self, source):
        """Add a file, or the contents of a folder, from `fixtures/`."""
        return super().copy(FIXTURES / source)
