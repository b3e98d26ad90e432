import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import Sandbox  # noqa: E402


@pytest.fixture
def project(tmp_path):
    return Sandbox(tmp_path / "project")
