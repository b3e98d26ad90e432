"""Runs programs for a test."""

from __future__ import annotations

import os
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.com" for who in ("AUTHOR", "COMMITTER")},
}
_NOT_INSTALLED = "raise ModuleNotFoundError(f'No module named {__name__!r}', name=__name__)\n"


def run(
    *command: object,
    cwd: str | Path | None = None,
    env: Mapping[str, str] | None = None,
    check: bool = True,
    timeout: float = 600,
    **options: Any,
) -> subprocess.CompletedProcess[Any]:
    """Run a program with `env` added to the environment. A failure shows its output."""
    options.setdefault("text", True)
    result = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**os.environ, **(env or {})},
        capture_output=True,
        timeout=timeout,
        **options,
    )
    assert not check or result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"
    return result


def run_python(
    *arguments: object,
    path: Iterable[str | Path] = (),
    env: Mapping[str, str] | None = None,
    **options: Any,
) -> subprocess.CompletedProcess[Any]:
    """Run Python where `path` and the installed packages can be imported, and rocm-migrate cannot.

    `-S` leaves out editable installs, and a module that raises hides an ordinary install.
    """
    installed = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    installed += site.getsitepackages()
    with tempfile.TemporaryDirectory() as cover:
        Path(cover, "rocm_migrate.py").write_text(_NOT_INSTALLED)
        search = os.pathsep.join([*map(str, path), cover, *installed])
        # pytest would still find the metadata, and fail to load the plugin that it names.
        environment = {"PYTHONPATH": search, "PYTEST_ADDOPTS": "-p no:rocm-migrate", **(env or {})}
        return run(sys.executable, "-S", *arguments, env=environment, **options)
