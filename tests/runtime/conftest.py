import pytest

from tests.support import Sandbox

FAKE_TORCH = """
    from types import SimpleNamespace

    class device(str):
        pass

    Tensor = object
    jit = SimpleNamespace()
    cuda = SimpleNamespace(is_available=lambda: False)
"""


@pytest.fixture
def prints(project, tmp_path):
    """What a run of Python prints. A stand-in for torch keeps it quick."""
    torch = Sandbox(tmp_path / "site").write({"torch.py": FAKE_TORCH}).root

    def prints(*arguments, cwd=".", path=()):
        return project.python(*arguments, cwd=cwd, path=[*path, torch]).stdout.strip()

    return prints
