import os
import tempfile

import pytest

from tests.review.samples import SMALL
from tests.review.servers import TOKEN, GitHubServer, GitLabServer
from tests.support import Sandbox


@pytest.fixture(autouse=True)
def no_accounts(monkeypatch, tmp_path):
    """None of this machine's tokens, logins, proxies or git settings, and no files left behind."""
    for name in list(os.environ):
        if name.startswith(("GH_", "GIT", "FORGEJO_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.delenv("SSH_ASKPASS", raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GH_CONFIG_DIR", str(tmp_path / "gh"))
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield
    assert not list(scratch.glob("rocm-migrate-*"))


@pytest.fixture
def serve(project, tmp_path, monkeypatch):
    """Starts a forge that hosts the project, as its `origin`, and sets that forge's token."""
    started = []

    def start(kind=GitHubServer, files=SMALL):
        server = kind(tmp_path / "forge")
        started.append(server)
        project.write(files).commit()
        project.git("remote", "add", "origin", server.host(server.path, project))
        monkeypatch.setenv(server.variable, TOKEN)
        return server

    yield start
    for server in started:
        server.close()


@pytest.fixture(params=[GitHubServer, GitLabServer], ids=["github", "gitlab"])
def forge(serve, request):
    return serve(request.param)


@pytest.fixture
def github(serve):
    return serve()


@pytest.fixture
def colleague(tmp_path):
    """Clones a branch straight from a forge's disk, to change it as another person would."""

    def clone(server, branch="main"):
        other = Sandbox(tmp_path / f"colleague-{len(list(tmp_path.glob('colleague-*')))}")
        other.git("clone", "-q", "-b", branch, server.folder / f"{server.path}.git", ".")
        return other

    return clone
