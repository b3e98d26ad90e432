import pytest

pytest.register_assert_rewrite("rocm_migrate.testing")

from tests.support import Sandbox  # noqa: E402


@pytest.fixture
def project(tmp_path):
    return Sandbox(tmp_path / "project")
