import functools
import http.server
import json
import random
import tempfile
import threading

import pytest

from rocm_migrate.forges.clone import GitUrl
from tests.support import Sandbox, read_tree

pytestmark = pytest.mark.usefixtures("sample_rules")


def names(report):
    return [entry["name"] for entry in report["projects"]]


def ranking(project, *arguments, expect=0):
    return json.loads(project.cli("scan", "--format", "json", *arguments, expect=expect).stdout)


@pytest.mark.parametrize(
    ("code", "statuses"), [("tidy()", (0, 0, 0)), ("swap()", (0, 0, 1)), ("block()", (0, 1, 1))]
)
def test_fail_on_is_a_threshold(project, code, statuses):
    project.write({"a.py": code})
    choices = [], ["--fail-on", "manual"], ["--fail-on", "mechanical"]
    for flags, status in zip(choices, statuses, strict=True):
        assert project.cli("scan", *flags, expect=status).stdout.startswith("project: ")


def test_fail_on_is_a_setting_that_the_flag_overrides(project):
    project.write({"a.py": "swap()\n", "rocm-migrate.toml": 'fail-on = "mechanical"\n'})
    project.cli("scan", expect=1)
    project.cli("scan", "--fail-on", "manual", expect=0)


def test_each_output_takes_its_format_from_its_suffix(mixed, tmp_path):
    forms = {"txt": "text", "json": "json", "md": "markdown", "HTML": "html", "sarif": "sarif"}
    before = read_tree(mixed.root)
    outputs = [word for suffix in forms for word in ("-o", tmp_path / f"r.{suffix}")]
    result = mixed.cli("scan", *outputs, "--fail-on", "manual", expect=1)
    assert result.stdout == "" and result.stderr.startswith("project: blocked.")
    assert read_tree(mixed.root) == before
    for suffix, form in forms.items():
        written = (tmp_path / f"r.{suffix}").read_bytes()
        assert written == mixed.cli("scan", "--format", form).stdout_bytes
        assert bytes(tmp_path) not in written


@pytest.mark.parametrize(
    ("output", "words"),
    [(".", "is a folder"), ("no/r.html", "there is no folder no"), ("/dev/full", "free space")],
)
def test_an_output_that_cannot_be_written_is_named(project, output, words):
    assert words in project.cli("scan", "-o", output, expect=2).stderr


def test_a_failed_scan_keeps_the_last_report(project):
    project.write({"r.json": "{}"}).cli("scan", "missing", "-o", "r.json", expect=2)
    assert project.read("r.json") == "{}"


def test_paths_in_one_repository_are_one_project(project):
    project.write({"a/x.py": "block()", "b/y.py": "swap()", "c/z.py": "block()"}).commit()
    for paths in (["a", "b"], ["a/x.py", "b/y.py"], ["a", "./a/", "b/y.py"]):
        assert [finding["path"] for finding in project.findings(*paths)] == ["a/x.py", "b/y.py"]


@pytest.mark.parametrize(
    ("more", "paths"),
    [
        ({"pyproject.toml": ""}, ["a", "b"]),
        ({"a/__init__.py": "", "b/__init__.py": ""}, ["a", "b"]),
        ({}, ["a/x.py", "b/y.py"]),
        ({}, ["a", "."]),
    ],
)
def test_parts_of_a_plain_folder_are_one_project(project, more, paths):
    project.write({"a/x.py": "block()", "b/y.py": "swap()", **more})
    assert [finding["path"] for finding in project.findings(*paths)] == ["a/x.py", "b/y.py"]


def test_sibling_folders_are_ranked_by_the_work_left(project):
    code = {"a": "block();block()" + ";fine()" * 98, "b": "block()", "c": "swap()", "d": "fine()"}
    project.write({f"{name}/x.py": text for name, text in code.items()})
    assert names(ranking(project, *code)) == ["d", "c", "b", "a"]
    assert project.cli("scan", *code, "--fail-on", "manual", expect=1).stdout.splitlines()[:5] == [
        "4 projects: 1 ready, 1 ready after apply, 2 blocked",
        "",
        "#  Project  Verdict            Blockers  Fixable  Works  Score  Not analysed",
        "1  d        ready                     0        0      1    100             0",
        "2  c        ready after apply         0        1      0      0             0",
    ]


def test_folders_that_a_repository_ignores_are_projects_of_their_own(project):
    project.write(
        {".gitignore": "got/\n", "got/a/x.py": "block()", "got/b/x.py": "fine()"}
    ).commit()
    assert names(ranking(project, "got/a", "got/b")) == ["b", "a"]


def test_repositories_of_one_name_are_told_apart(project):
    for owner in ("x", "y"):
        Sandbox(project.root / owner / "net").write({"a.py": "fine()"}).commit()
    assert names(ranking(project, "x/net", "y/net")) == ["x/net", "y/net"]


@pytest.fixture
def origin(tmp_path, monkeypatch):
    """A repository whose tag `old` has a blocker, and whose tip has none."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    repository = Sandbox(tmp_path / "net").write({"a.py": "block()\n"}).commit()
    repository.git("tag", "old")
    yield repository.write({"a.py": "swap()\n"}).commit()
    assert not list((tmp_path / "scratch").iterdir())


def test_a_url_is_scanned_at_its_tip_a_tag_or_a_commit(project, origin):
    url = origin.root.as_uri()
    old = origin.git("rev-parse", "old").stdout.strip()
    assert project.scan(url) == project.scan(f"git+{url}") == origin.scan()
    for ref in ("old", old, old[:7]):
        assert project.scan(f"{url}#{ref}")["verdict"] == "blocked"
    assert project.cli("scan", url).stdout.startswith("net: ready after apply")
    assert "+swapped()" in project.cli("scan", url, "--format", "html").stdout


def test_one_project_that_fails_does_not_hide_the_others(project, origin):
    url = origin.root.as_uri()
    report = ranking(project, url, f"{url}-gone", f"{url}#nothing", expect=2)
    [scanned] = report["projects"]
    assert (scanned["url"], scanned["commit"]) == (url, origin.git("rev-parse", "@").stdout.strip())
    assert [entry["name"] for entry in report["failed"]] == ["net-gone", f"{url}#nothing"]
    assert "cannot be cloned" in report["failed"][0]["reason"]


def test_a_repository_with_no_files_is_not_called_ready(project, origin):
    origin.git("symbolic-ref", "HEAD", "refs/heads/unborn")
    assert "URL#BRANCH" in project.cli("scan", origin.root.as_uri(), expect=2).stderr


def test_a_web_server_is_cloned_and_its_token_is_never_shown(project, origin, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    origin.git("update-server-info")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=origin.root.parent)
    monkeypatch.setattr(handler.func, "log_message", lambda *arguments: None)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            base = f"http://me:secret@127.0.0.1:{server.server_port}"
            result = project.cli("scan", f"{base}/net/.git", f"{base}/x", "--format=html", expect=2)
        finally:
            server.shutdown()
    assert "+swapped()" in result.stdout and "cannot be cloned" in result.stderr
    assert "secret" not in result.output


@pytest.mark.parametrize(
    ("argument", "name"),
    [
        ("https://example.com/acme/net.git/", "net"),
        ("git@example.com:net.git#v1", "net"),
        ("ssh://git@example.com:22/acme/net", "net"),
        ("C:/work/net", None),
        ("--upload-pack=x@y:z", None),
        ("ext::sh", None),
    ],
)
def test_what_counts_as_a_url(argument, name):
    remote = GitUrl.parse(argument)
    assert (remote and remote.name) == name


def test_no_address_shows_its_password():
    chance = random.Random(6)
    for _ in range(2000):
        around = ["".join(chance.choices("a@:#%.-é? ", k=chance.randint(0, 3))) for _ in range(2)]
        remote = GitUrl.parse("https://u:{}secret{}@example.com/net".format(*around))
        assert "secret" not in remote.shown + remote.name


@pytest.mark.parametrize("name", ["model.py", "README.md", "link", "sub/../model.py"])
def test_a_report_never_replaces_a_file_of_the_project(mixed, name):
    mixed.write({"README.md": "## Notes\n", "sub/a.txt": ""})
    (mixed.root / "link").symlink_to("model.py")
    before = read_tree(mixed.root)
    said = mixed.cli("scan", "demo.ipynb", "-o", "new.json", "-o", name, expect=2).stderr
    assert f"{name} is a file of the project" in said and read_tree(mixed.root) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_that_another_program_saved_is_replaced(mixed, encoding):
    report = mixed.scan()
    mixed.write({"r.json": json.dumps(report, separators=(",", ":")).encode(encoding)})
    mixed.cli("scan", "-o", "r.json")
    assert json.loads(mixed.read("r.json"))["findings"] == report["findings"]


@pytest.mark.parametrize("others", [[], ["../missing"]])
def test_a_report_replaces_an_earlier_one_or_a_file_elsewhere(mixed, tmp_path, others):
    names = [f"r.{suffix}" for suffix in ("txt", "json", "md", "html", "sarif")]
    (tmp_path / "out").write_text("mine")
    outputs = [word for name in (*names, tmp_path / "out") for word in ("-o", name)]
    mixed.cli("scan", ".", *others, *outputs, expect=2 if others else 0)
    mixed.write({"model.py": "swap()", "demo.ipynb": "{}"}).cli("scan", *outputs)
    assert all("after apply" in mixed.read(name).replace("-", " ") for name in names)
    assert (tmp_path / "out").read_text() == mixed.read("r.txt")


@pytest.mark.parametrize(
    ("code", "verdict"), [("", "unknown"), ("fine()", "ready"), ("swap()", "ready after apply")]
)
def test_no_format_says_plainly_ready_of_what_it_could_not_read(project, code, verdict):
    project.write({"a.py": code, "broken.py": "block(((\n"})
    for form in ("text", "markdown", "html"):
        shown = project.cli("scan", "--format", form).stdout
        assert f": {verdict} (not fully analysed)" in shown
        assert ("Score ?/100" in shown or "<b>?</b>" in shown) == (not code)
    assert project.scan()["fully_analysed"] is False
    assert project.scan("a.py")["fully_analysed"] is True


def test_a_project_of_which_nothing_is_known_is_ranked_last(project):
    project.write({"a/x.py": "block(((", "b/x.py": "block()"})
    assert names(ranking(project, "a", "b")) == ["b", "a"]
