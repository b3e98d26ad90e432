"""Gives pytest the `project` fixture.

pytest loads this module in every run on a machine that has rocm-migrate. So it is outside
`rocm_migrate.testing`, and imports that only when a test asks for the fixture.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from rocm_migrate.testing import Sandbox


class _Fixtures:
    @pytest.fixture
    def project(self, tmp_path: Path) -> Sandbox:
        """An empty project to run rocm-migrate on."""
        from rocm_migrate.testing import Sandbox

        return Sandbox(tmp_path / "project")


def pytest_configure(config: pytest.Config) -> None:
    # A fixture of the same name in another installed plugin must keep its meaning.
    installed = config.pluginmanager.list_plugin_distinfo()
    if not any(hasattr(plugin, "project") for plugin, _ in installed):
        config.pluginmanager.register(_Fixtures())
