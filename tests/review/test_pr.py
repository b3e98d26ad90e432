"""`pr` against local servers that stand for GitHub and GitLab."""

import pytest

from tests.review.samples import BLOCKER, BRANCH, SMALL, TRAIN, WAIT
from tests.review.servers import TOKEN, GitHubServer, GitLabServer
from tests.support import Sandbox, read_tree


def every_byte(root):
    return {file: file.read_bytes() for file in root.rglob("*") if file.is_file()}


def push(sandbox, files):
    sandbox.write(files).commit().git("push", "-q")


def test_opens_then_updates_one_pull_request(project, forge, colleague):
    project.write({"train.py": "unfinished (", "notes.txt": "mine"})
    before = every_byte(project.root)
    first = project.cli("pr", "--draft")
    [pull] = forge.pulls
    assert first.stdout == f"{forge.link(pull)}\n"
    assert (pull.branch, pull.base, pull.draft) == (BRANCH, "main", True)
    assert f"/{forge.git('rev-parse', BRANCH)}/engine.cpp#L1)" in pull.body
    assert every_byte(project.root) == before and "Your checkout differs" in first.stderr

    forge.requests.clear()
    assert project.cli("pr").stdout == first.stdout
    assert not forge.writes

    other = colleague(forge)
    push(other, {"wait.py": WAIT})
    pull.title = "My own title"
    pull.body = f"Above.\n\n{pull.body}\n\nBelow.".replace("[ ]", "[x]").replace("\n", "\r\n")
    assert project.cli("pr").stdout == first.stdout
    assert forge.pulls == [pull] and pull.title == "My own title"
    assert pull.body.startswith("Above.\n") and pull.body.endswith("\nBelow.")
    assert "- [x] `NvInfer.h`" in pull.body and "rocm_compat.synchronize()" in pull.body
    assert forge.git("rev-parse", f"{BRANCH}~2") == forge.git("rev-parse", "main")
    other.cli("apply")
    assert read_tree(colleague(forge, BRANCH).root) == read_tree(other.root)


def test_finds_its_own_on_a_later_page(project, forge):
    forge.host("acme/model-fork", project)
    ours = forge.add_pull(0, BRANCH, 0, "main", body="Opened by hand.")
    for number in range(205):
        forge.add_pull(1 if number % 2 else None, BRANCH, 0, "main")
    forge.add_pull(0, BRANCH, 0, "main", is_open=False)
    assert project.cli("pr").stdout.strip() == forge.link(ours)
    assert ours.body.startswith("Opened by hand.\n\n") and "What changed" in ours.body
    assert [r.query["page"] for r in forge.requests if "page" in r.query] == ["2", "3"]


@pytest.mark.parametrize(
    ("kind", "fork"),
    [(GitHubServer, "me/model"), (GitHubServer, "acme/copy"), (GitLabServer, "me/model")],
)
def test_pushes_to_a_fork(project, serve, kind, fork):
    forge = serve(kind)
    project.git("remote", "add", "mine", forge.host(fork, project))
    urls = {project.cli("pr", "--push-remote", "mine").stdout.strip() for _ in range(2)}
    [pull] = forge.pulls
    assert urls == {forge.link(pull)} and (pull.source, pull.target) == (1, 0)
    assert forge.git("branch", "--list", BRANCH) == ""


def test_a_fork_that_cannot_let_maintainers_edit(project, github):
    project.git("remote", "add", "mine", github.host("team/model", project))
    error = {
        "field": "fork_collab",
        "code": "custom",
        "message": "fork_collab Fork collab can't be",
    }
    github.faults["POST .*/pulls"] = 422, {}, {"message": "Validation Failed", "errors": [error]}
    assert project.cli("pr", "--push-remote", "mine").stdout.strip() == github.link(github.pulls[0])
    assert b'"maintainer_can_modify": false' in github.writes[-1].data


def test_follows_a_renamed_repository(project, forge):
    (forge.folder / "acme/old.git").symlink_to(forge.folder / f"{forge.path}.git")
    forge.old_names["acme/old"] = forge.path
    project.git("remote", "set-url", "origin", f"{forge.url}/acme/old.git")
    assert project.cli("pr").stdout.strip() == forge.link(forge.pulls[0])


@pytest.mark.parametrize(
    "change",
    [["commit", "-qam", "Tune"], ["commit", "-qa", "--amend", "--no-edit"], ["reset", "HEAD~"]],
    ids=["added", "amended", "dropped"],
)
def test_never_overwrites_a_persons_work(project, github, colleague, change):
    project.cli("pr")
    person = colleague(github, BRANCH).write({"train.py": "tuned = True\n"})
    person.git(*change)
    person.git("push", "-qf")
    push(colleague(github), {"wait.py": WAIT})
    github.requests.clear()
    assert "commits that a person made or changed" in project.cli("pr", expect=2).stderr
    assert not github.writes


def test_leaves_a_port_that_a_person_has_continued(project, github, colleague):
    url = project.cli("pr").stdout
    person = colleague(github, BRANCH).write({"engine.cpp": "// ported\n"})
    person.git("commit", "-qam", "Port the engine")
    person.git("push", "-q")
    push(colleague(github), {"README": "Nothing to port here.\n"})
    github.requests.clear()
    assert project.cli("pr").stdout == url
    assert not github.writes


def test_a_push_in_the_last_moment_is_not_lost(project, github, colleague):
    project.cli("pr")
    push(colleague(github), {"wait.py": WAIT})
    person = colleague(github, BRANCH).write({"engine.cpp": "// ported\n"})
    person.git("commit", "-qam", "Port the engine")
    answer = github.answer

    def push_first(request):
        if request.query.get("service") == "git-receive-pack":
            person.git("push", "-q")
        return answer(request)

    github.answer = push_first
    assert "Someone pushed to the branch just now" in project.cli("pr", expect=2).stderr
    assert github.git("log", "-1", "--format=%s", BRANCH) == "Port the engine"


def test_a_merged_port_does_not_make_its_base_replaceable(project, github, colleague):
    github.git("branch", "release")
    push(colleague(github), {"wait.py": WAIT})
    project.cli("pr")
    github.git("update-ref", "refs/heads/main", BRANCH)
    github.pulls[0].is_open = False
    merged = project.cli("pr")
    assert merged.stdout == "" and "Nothing to change" in merged.stderr
    result = project.cli("pr", "--base", "release", "--branch", "main", expect=2)
    assert "left as it is" in result.stderr


def test_each_folder_and_base_has_its_own(project, serve):
    github = serve(files={"a b/train.py": TRAIN, "other/train.py": TRAIN})
    github.git("branch", "v1.x")
    project.cli("pr", "a b", "--base", "v1.x")
    [pull] = github.pulls
    assert (pull.branch, pull.base) == ("rocm-migrate/v1.x-a-b", "v1.x")
    changed = github.git("diff", "--name-only", "main", pull.branch).split("\n")
    assert all(path.startswith("a b/") for path in changed)
    result = project.cli("pr", "--branch", pull.branch, expect=2)
    assert f"is proposed for v1.x in {github.link(pull)}" in result.stderr


def test_commits_keep_line_ends_and_modes_and_run_nothing(project, serve, tmp_path):
    script = project.write({"run.py": TRAIN}).root / "run.py"
    script.chmod(0o755)
    crlf = TRAIN.replace("\n", "\r\n").encode()
    github = serve(files={"dos.py": crlf, ".gitattributes": "run.py filter=shout eol=crlf\n"})
    mark = tmp_path / "ran"
    for hook in ("pre-push", "post-checkout", "reference-transaction"):
        project.write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch {mark}\n"})
        (project.root / ".git/hooks" / hook).chmod(0o755)
    (tmp_path / "gitconfig").write_text(
        f'[core]\nautocrlf = true\n[filter "shout"]\nsmudge = touch {mark}\n'
        "[user]\nname = Tëst\nemail = test@example.com\n",
        encoding="utf-8",
    )
    project.cli("pr")
    assert not mark.exists()
    assert github.git("ls-tree", BRANCH, "run.py").startswith("100755")
    unix, dos = (github.git("show", f"{BRANCH}:{n}", text=False) for n in ("run.py", "dos.py"))
    assert b"rocm_compat" in unix and b"\r" not in unix and dos == unix.replace(b"\n", b"\r\n")
    assert github.git("log", "-1", "--format=%an", BRANCH, encoding="utf-8") == "Tëst"


@pytest.mark.parametrize("thin", ["--depth=1", "--filter=blob:none"])
def test_works_in_the_thin_clones_that_ci_makes(github, colleague, tmp_path, thin):
    github.git("config", "uploadpack.allowFilter", "true")
    other = colleague(github)
    for round_, files in enumerate([{"README": "Hello.\n"}, {"wait.py": WAIT}]):
        push(other, files)
        clone = Sandbox(tmp_path / f"ci-{round_}")
        clone.git("clone", "-q", "--no-checkout", thin, f"{github.url}/{github.path}.git", ".")
        before = every_byte(clone.root)
        clone.cli("pr")
        assert every_byte(clone.root) == before
    assert len(github.pulls) == 1
    assert "rocm_compat.synchronize()" in github.git("show", f"{BRANCH}:wait.py")


def test_settings_that_are_not_pushed_still_hold(project, serve):
    github = serve(files={**SMALL, "vendor.py": WAIT})
    project.write({"rocm-migrate.toml": 'exclude = ["vendor.py"]'}).cli("pr")
    assert "vendor.py" not in github.git("diff", "--name-only", "main", BRANCH)


def test_dry_run_prints_it_all_with_no_token(project, github, monkeypatch):
    monkeypatch.delenv(github.variable)
    shown = project.cli("pr", "--dry-run", "--draft").stdout
    assert not github.writes
    assert f"(a draft)\nFrom: origin/{BRANCH} (acme/model)\nInto: origin/main" in shown
    assert "Subject: [PATCH 2/2]" in shown and "\n+weights = torch.ones(2).to(" in shown

    monkeypatch.setenv(github.variable, TOKEN)
    project.cli("pr")
    assert github.pulls[0].body.partition("/blob/")[0] in shown


def test_dry_run_works_while_the_forge_is_down(project, github):
    github.answer = lambda request: (503, {}, b"")
    result = project.cli("pr", "--dry-run")
    assert "using the checkout's own copy of main" in result.stderr
    assert "Subject: [PATCH 2/2]" in result.stdout


def test_a_long_checklist_fits_the_forge(project, serve):
    names = {f"{'deep/' * 30}{number}.cpp": BLOCKER for number in range(12)}
    github = serve(files={**SMALL, **names})
    ours = github.add_pull(0, BRANCH, 0, "main", body="é" * 30_000)
    project.cli("pr")
    assert ours.body.startswith("é" * 30_000) and len(ours.body.encode()) <= 65_536
    assert "(13 locations)" in ours.body and "/blob/" not in ours.body


def test_dry_run_needs_no_remote(project):
    result = project.write(SMALL).commit().cli("pr", "--dry-run")
    assert "a real run would stop here: the repository has no remote" in result.stderr
    assert f"From: {BRANCH}\nInto: main\n" in result.stdout and "[PATCH 2/2]" in result.stdout
    assert "correct --base" in project.cli("pr", "--dry-run", "--base", "trunk", expect=2).stderr


def test_needs_only_the_calls_about_pull_requests(project, forge):
    """The remote is a bare folder whose HEAD was never pushed, and the API hides repositories."""
    api = forge.api
    forge.api = lambda request, path, fields: (
        api(request, path, fields) if "/pulls" in path or "/merge_" in path else (404, {}, {})
    )
    forge.repositories[0] = "acme/bare"
    project.git("init", "-q", "--bare", "-b", "master", forge.folder / "acme/bare.git")
    project.git("remote", "set-url", "origin", "../forge/acme/x/../bare.git")
    (forge.folder / "acme/x").mkdir()
    project.git("push", "-q", "origin", "main")
    flags = ["--forge", "github" if forge.api_path == "/api/v3" else "gitlab"]
    urls = {project.cli("pr", *flags, "--api-url", forge.url + forge.api_path).stdout for _ in "12"}
    [pull] = forge.pulls
    assert urls == {f"{forge.link(pull)}\n"} and pull.base == "main"


def test_commits_the_new_files_that_git_ignores(project, serve):
    github = serve(files={**SMALL, ".gitignore": "rocm_*\n"})
    warning = "git ignores the new rocm_compat/__init__.py and 1 more. The commits add it"
    assert warning in project.cli("pr").stderr
    assert "rocm_compat/selector.py" in github.git("ls-tree", "-r", BRANCH)
