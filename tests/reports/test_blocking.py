"""Only a blocking finding makes a project blocked, and every report tells the two kinds apart."""

import json

import pytest

pytestmark = pytest.mark.usefixtures("sample_rules")


def test_only_manual_findings_block_and_they_do_by_default(project):
    report = project.write({"a.py": "block()\nrisk()\nslow()\nswap()\nfine()\n"}).scan()
    assert [(f["category"], f["blocking"]) for f in report["findings"]] == [
        ("manual", True),
        ("manual", True),
        ("manual", False),
        ("mechanical", False),
        ("works", False),
    ]
    assert (report["summary"]["manual"], report["summary"]["blocking"]) == (3, 2)


@pytest.mark.parametrize(
    ("code", "verdict", "statuses"),
    [
        ("slow()", "ready", (0, 1, 1)),
        ("slow(); swap()", "ready-after-apply", (0, 1, 1)),
        ("slow(); block()", "blocked", (1, 1, 1)),
    ],
)
def test_the_verdict_and_fail_on(project, code, verdict, statuses):
    assert project.write({"a.py": code}).scan()["verdict"] == verdict
    for threshold, status in zip(("blocking", "manual", "mechanical"), statuses, strict=True):
        project.cli("scan", "--fail-on", threshold, expect=status)


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_reports_for_people_list_it_apart_from_the_blockers(project, form):
    text = project.write({"a.py": "slow()\n"}).cli("scan", "--format", form).stdout
    assert "1 manual finding does not block the port." in text
    assert "Manual work that does not block" in text and "It is slower." in text
    assert "Blockers (" not in text and "<h2>Blockers" not in text


def test_sarif_gives_an_error_only_for_a_blocker(project):
    project.write({"a.py": "slow()\nblock()\n"})
    [run] = json.loads(project.cli("scan", "--format", "sarif").stdout)["runs"]
    results = [(result["level"], result["properties"]["blocking"]) for result in run["results"]]
    assert results == [("error", True), ("warning", False)]


def test_apply_and_its_cover_letter_do_not_call_it_a_blocker(project, tmp_path):
    project.write({"a.py": "slow()\nswap()\n"}).commit()
    said = project.cli("apply", "--patch-dir", tmp_path / "series").stderr
    assert "1 manual finding does not block" in said and "No manual work" not in said
    letter = (tmp_path / "series/0000-cover-letter.md").read_text()
    assert "nothing else that stops the project" in letter
    assert "- [ ] **Does not block:** It is slower." in letter


def test_every_report_says_that_a_project_has_its_own_port(project):
    assert project.write({"a.py": "fine()\n"}).scan()["own_port"] == []
    assert project.write({"b.py": "ported()"}).scan()["own_port"] == [{"path": "b.py", "line": 1}]
    for form in ("text", "markdown", "html"):
        assert "has its own ROCm port" in project.cli("scan", "--format", form).stdout
    assert "has its own ROCm port" in project.cli("apply", "--dry-run").stderr
