"""`pr` against a real Gitea on loopback."""

import json
import re
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress
from html import unescape

import pytest

from tests.review.samples import BRANCH, MARKUP, SMALL, WAIT
from tests.support import require_tool, run

SETTINGS = """\
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[repository]
ALLOW_FORK_INTO_SAME_OWNER = true
[api]
MAX_RESPONSE_ITEMS = 1
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(OSError):
            if condition():
                return
        time.sleep(0.1)
    pytest.fail("Gitea did not get there in time")


class Gitea:
    def __init__(self, url, token):
        self.url, self.token = url, token
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def get(self, url, method="GET", **fields):
        headers = {"Authorization": f"token {self.token}", "Content-Type": "application/json"}
        data = json.dumps(fields).encode() if fields else None
        request = urllib.request.Request(url, data, headers, method=method)
        with self._opener.open(request, timeout=120) as reply:
            return reply.read().decode()

    def api(self, method, path, /, **fields):
        return json.loads(self.get(f"{self.url}/api/v1/{path}", method, **fields) or "null")

    def push(self, project, repository, *refs):
        url = self.url.replace("//", f"//owner:{self.token}@")
        project.git("push", "-q", f"{url}/{repository}.git", *refs)
        # Gitea notes a first push in the background, and has no pull requests until then.
        wait_until(lambda: not self.api("GET", f"repos/{repository}")["empty"])


@pytest.fixture
def gitea(tmp_path, monkeypatch):
    folder = tmp_path / "gitea"
    folder.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=port))
    command = [require_tool("gitea"), "--config", folder / "app.ini"]
    run(*command, "migrate")
    account = ["--username=owner", "--email=owner@example.com", "--random-password"]
    options = ["--access-token", "--must-change-password=false"]
    made = run(*command, "admin", "user", "create", *account, *options).stdout
    server = Gitea(f"http://127.0.0.1:{port}", re.search(r"\b[0-9a-f]{40}\b", made)[0])
    with (folder / "output").open("w") as log:
        process = subprocess.Popen([*command, "web"], stdout=log, stderr=log)
    try:
        wait_until(lambda: process.poll() is not None or server.api("GET", "version"))
        assert process.poll() is None, (folder / "output").read_text()
        monkeypatch.setenv("GITEA_TOKEN", server.token)
        yield server
    finally:
        process.kill()
        process.wait()


def test_opens_then_updates_a_pull_request(project, gitea, monkeypatch):
    gitea.api("POST", "user/repos", name="model", default_branch="main", private=True)
    project.write({**SMALL, **MARKUP}).commit()
    project.git("remote", "add", "origin", f"{gitea.url}/owner/model.git")
    gitea.push(project, "owner/model", "main")

    url = project.cli("pr", "--draft").stdout.strip()
    assert url == f"{gitea.url}/owner/model/pulls/1"
    opened = gitea.api("GET", "repos/owner/model/pulls/1")
    assert (opened["head"]["ref"], opened["base"]["ref"], opened["draft"]) == (BRANCH, "main", True)

    page = gitea.get(
        f"{gitea.url}/api/v1/markdown",
        "POST",
        Text=opened["body"],
        Mode="comment",
        Context="owner/model",
    )
    links = re.findall(r'<a [^>]*href="([^"]*)"', page)
    assert len(links) == 6 and all("/owner/model/src/commit/" in link for link in links)
    assert not re.search(r"<(img|b|i)\b|emoji|mention", page)
    assert page.count('type="checkbox"') == 1 and not re.search("<input[^>]* checked", page)
    assert "<img src=x onerror=alert(1)>.cpp:1" in unescape(page)

    gitea.api("PATCH", "repos/owner/model", private=False)  # a token does not open web pages
    boxes = re.findall(r'<div class="diff-file-box[^>]*>', gitea.get(f"{url}/files"))
    is_folded = {re.search('new-filename="(.*?)"', b)[1]: 'folded="true"' in b for b in boxes}
    assert is_folded["rocm_compat/__init__.py"] and not is_folded["train.py"]
    gitea.api("PATCH", "repos/owner/model", private=True)

    # A newer pull request puts ours on the second page.
    gitea.api("POST", "orgs", username="team")
    gitea.api("POST", "repos/owner/model/forks", organization="team")
    project.git("remote", "add", "fork", f"{gitea.url}/team/model.git")
    assert project.cli("pr", "--push-remote", "fork").stdout.endswith("/owner/model/pulls/2\n")
    assert (
        gitea.api("GET", "repos/owner/model/pulls/2")["head"]["repo"]["full_name"] == "team/model"
    )

    gitea.api("POST", "repos/owner/model/forks", name="copy")
    project.git("remote", "add", "copy", f"{gitea.url}/owner/copy.git")
    assert "same owner" in project.cli("pr", "--push-remote", "copy", expect=2).stderr

    gitea.push(project.write({"wait.py": WAIT}).commit(), "owner/model", "main")
    assert project.cli("pr").stdout.strip() == url
    assert "rocm_compat.synchronize()" in gitea.api("GET", "repos/owner/model/pulls/1")["body"]
    ported = gitea.get(f"{gitea.url}/api/v1/repos/owner/model/raw/wait.py?ref={BRANCH}")
    assert "rocm_compat.synchronize()" in ported

    gitea.api("POST", "repos/owner/model/branch_protections", rule_name="locked")
    assert "is protected" in project.cli("pr", "--branch", "locked", expect=2).stderr
    monkeypatch.setenv("GITEA_TOKEN", "0" * 40)
    assert "refused the token from GITEA_TOKEN" in project.cli("pr", expect=2).stderr
