"""What goes wrong between `pr` and a forge: the message, the token, and the second run."""

import os
import time

import pytest

from tests.review.samples import BRANCH, SMALL
from tests.review.servers import HANG_UP, HANG_UP_AFTERWARDS, TOKEN, GitHubServer, GitLabServer

CREATE = "POST /api/"
SPENT = {"X-RateLimit-Remaining": "0"}


def in_an_hour():
    reset = {"X-RateLimit-Reset": int(time.time()) + 3600}
    return 403, {**SPENT, **reset}, {"message": "API rate limit exceeded"}


def failure(project, *arguments):
    result = project.cli("pr", *arguments, expect=2)
    assert result.stdout == "" and TOKEN not in result.stderr
    return result.stderr.partition("error: ")[2]


FAULTS = {
    GitHubServer: [
        ("GET .*/repos/", in_an_hour, "Wait 60 minutes"),
        ("GET .*/repos/", (200, {}, b"<html>Sign in</html>"), "does not answer in JSON"),
        ("GET .*/repos/", (200, {}, {"hello": 1}), "does not answer as that kind of forge"),
        ("GET .*/pulls", (404, {}, {"message": "Not Found"}), "reaches the repository"),
        ("info/refs", HANG_UP, "Check the network"),
        ("POST .*receive-pack", (502, {}, b""), "cannot push"),
        (CREATE, (403, {"Retry-After": 120}, {"message": "secondary rate limit"}), "2 minutes"),
        (CREATE, (403, {}, {"message": f"Not accessible by {TOKEN}"}), "needs write access"),
        (
            CREATE,
            (422, {}, {"message": "Failed", "errors": [{"field": "base", "code": "invalid"}]}),
            "Failed; base is invalid",
        ),
        (CREATE, HANG_UP_AFTERWARDS, "it continues from where it stopped"),
    ],
    GitLabServer: [
        ("/api/v1/version", HANG_UP, "give --api-url"),
        ("/api/v4/version", (200, {}, b"<html>"), "cannot tell which kind of forge"),
        ("GET .*/projects/", (429, {"Retry-After": 30}, b"Retry later"), "Wait 1 minute,"),
        ("GET .*/projects/", (403, {}, {"error": "insufficient_scope"}), "the `api` scope"),
        ("GET .*/merge_requests", (503, {}, b"<html>"), "has an internal error (HTTP 503)"),
        (CREATE, (400, {}, {"message": {"title": ["is too long"]}}), "title is too long"),
        (CREATE, (409, {}, {"message": ["Another open merge request"]}), "Another open"),
        (CREATE, HANG_UP_AFTERWARDS, "the connection to"),
    ],
}


@pytest.mark.parametrize("kind", FAULTS)
def test_each_fault_is_explained_and_running_again_finishes(project, serve, kind):
    forge = serve(kind)
    for pattern, reply, words in FAULTS[kind]:
        forge.faults[pattern] = reply
        assert words in failure(project)
    assert project.cli("pr").stdout.strip() == forge.link(forge.pulls[0])
    assert len(forge.pulls) == 1 and forge.git("rev-list", "--count", f"main..{BRANCH}") == "2"


def test_a_bad_token_stops_it_before_any_push(project, forge, monkeypatch):
    monkeypatch.setenv(forge.variable, f"{TOKEN}-expired")
    assert f"refused the token from {forge.variable} (HTTP 401" in failure(project)
    monkeypatch.setenv(forge.variable, f"{TOKEN}\nX-Other: header")
    assert "Copy it again" in failure(project)
    assert not forge.writes


def test_a_protected_branch(project, github):
    hook = github.folder / "acme/model.git/hooks/pre-receive"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\necho 'error: GH006: Protected branch update failed'\nexit 1\n")
    hook.chmod(0o755)
    message = failure(project)
    assert "GH006" in message and "Choose another branch with --branch" in message
    assert not github.pulls


def test_another_forges_token_is_not_sent(project, forge, monkeypatch):
    monkeypatch.delenv(forge.variable)
    for name in ("GH_TOKEN", "GITHUB_TOKEN", "GITEA_TOKEN"):
        monkeypatch.setenv(name, TOKEN)
    assert f"set {forge.variable}" in failure(project)
    assert forge.requests and not any(r.headers["Authorization"] for r in forge.requests)


def test_the_token_does_not_follow_a_redirect(project, github, tmp_path):
    elsewhere = GitHubServer(tmp_path / "elsewhere")
    github.faults["GET .*/repos/"] = 302, {"Location": f"{elsewhere.url}/api/v3/repos/a/b"}, b""
    assert "the token is not sent on" in failure(project)
    elsewhere.close()
    assert not elsewhere.requests


def test_the_token_of_gh_is_used_and_never_stored(project, github, tmp_path, monkeypatch):
    monkeypatch.delenv(github.variable)
    gh = tmp_path / "bin/gh"
    gh.parent.mkdir()
    host = github.url.removeprefix("http://")
    gh.write_text(f'#!/bin/sh\n[ "$*" = "auth token --hostname={host}" ] && echo {TOKEN}\n')
    gh.chmod(0o755)
    monkeypatch.setenv("PATH", f"{gh.parent}{os.pathsep}{os.environ['PATH']}")
    project.git("config", "credential.helper", f"store --file {tmp_path}/logins")
    assert TOKEN not in project.cli("pr").output
    files = (file for file in tmp_path.rglob("*") if file.is_file())
    assert [file for file in files if TOKEN.encode() in file.read_bytes()] == [gh]


def test_git_falls_back_on_its_own_login(project, github, monkeypatch, tmp_path):
    monkeypatch.setenv("GH_TOKEN", os.environ.pop(github.variable))
    github.git_password = "own-password"
    assert "name your fork with --push-remote" in failure(project, "--forge", "github")
    (tmp_path / "logins").write_text(github.url.replace("//", "//me:own-password@") + "\n")
    project.git("config", "credential.helper", f"store --file {tmp_path}/logins")
    project.cli("pr", "--api-url", f"{github.url}/api/v3/")
    assert len(github.pulls) == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--remote", "upstream"], "Give --remote one of: origin"),
        (["--base", "trunk"], "origin has no branch trunk"),
        (["--branch", "main"], "is the base itself"),
        (["--branch", "a:b"], "not a name that git allows"),
        (["--base=--all"], "not a name that git allows"),
        (["--api-url", f"http://me:{TOKEN}@127.0.0.1"], "no user name or password"),
        (["new"], "new is not in the branch main"),
        (["absent"], "no such file or folder"),
    ],
)
def test_bad_flags(project, github, arguments, words):
    project.write({"new/train.py": ""})
    assert words in failure(project, *arguments)
    assert not github.writes


def test_a_remote_that_pushes_elsewhere(project, github):
    project.git("config", "remote.origin.pushurl", f"{github.url}/me/model.git")
    assert "name it with --push-remote" in failure(project)


def test_projects_that_are_on_no_forge(project, tmp_path):
    assert "--patch-dir" in failure(project.write(SMALL))
    assert "has no remote named origin" in failure(project.commit())
    project.git("remote", "add", "backup", tmp_path / "backup.git")
    assert "the remote is a folder" in failure(project)
