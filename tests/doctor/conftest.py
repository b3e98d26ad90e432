import venv

import pytest

from tests.doctor.bench import Bench


@pytest.fixture(scope="session")
def bare_python(tmp_path_factory):
    """An interpreter with no packages at all."""
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=True)
    return str(folder / "bin/python")


@pytest.fixture
def bench(tmp_path, bare_python):
    return Bench(tmp_path, bare_python)
