"""The pytest plugin leaves alone the test runs of people who only have the tool installed."""

import sys

from tests.support import run


def pytest_in(project, **options):
    return run(sys.executable, "-m", "pytest", "-q", cwd=project.root, **options).stdout


def test_it_imports_nothing_of_the_tool_until_the_fixture_is_used(project):
    test = """
        import sys

        def test_before():
            loaded = {name for name in sys.modules if name.startswith("rocm_migrate.")}
            assert loaded == {"rocm_migrate.testing_plugin"}

        def test_the_fixture(project):
            assert project.write({"a.py": "import tensorrt"}).findings()
            assert project.python("-c", "import rocm_migrate", check=False).returncode == 1
    """
    assert "2 passed" in pytest_in(project.write({"test_a.py": test}))


def test_another_plugins_fixture_of_the_same_name_keeps_its_meaning(project):
    project.write(
        {
            "site/other.py": "import pytest\n@pytest.fixture\ndef project():\n    return 7\n",
            "site/other-1.dist-info/METADATA": "Name: other\nVersion: 1\n",
            "site/other-1.dist-info/entry_points.txt": "[pytest11]\nother = other\n",
            "test_a.py": "def test_it(project):\n    assert project == 7\n",
        }
    )
    assert "1 passed" in pytest_in(project, env={"PYTHONPATH": str(project.root / "site")})
