import os
import re
from pathlib import Path

import pytest

from tests.support import require_tool, run


@pytest.fixture
def on_rocm(project):
    """Runs a shell command in the project, with ROCm's own CMake, Make and compilers."""
    runner = require_tool("rocm-run")
    return lambda command, **options: run(runner, "sh", "-c", command, cwd=project.root, **options)


@pytest.fixture(scope="session")
def cuda_home():
    steps = run(require_tool("nvcc"), "--dryrun", "-c", "none.cu").stderr
    return Path(re.search(r"_HERE_=(.*)", steps)[1]).resolve().parent


@pytest.fixture
def on_cuda(project, cuda_home):
    path = f"{cuda_home / 'bin'}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "CUDA_PATH": str(cuda_home)}
    return lambda command: run("sh", "-c", command, cwd=project.root, env=environment)
