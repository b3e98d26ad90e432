import json
import shlex

import pytest

pytestmark = pytest.mark.usefixtures("sample_rules")


def test_the_verdict_and_the_blockers_come_first(mixed):
    text = mixed.cli("scan").stdout
    assert text.splitlines()[:4] == [
        "project: blocked",
        "3 locations need manual work. `rocm-migrate apply` fixes 1 more.",
        "Score 33/100: 2 of 6 GPU-specific locations work as written, in 3 files scanned.",
        "1 path was not analysed, and may contain blockers.",
    ]
    order = ["Blockers (3)", "model.py:3:5  x = block()", "model.py:2:1  swap()", "broken.py"]
    assert sorted(order, key=text.index) == order
    assert "\x1b" not in text


def test_what_works_is_a_count_until_asked_for(mixed):
    text = mixed.cli("scan").stdout
    assert "sample-works  2 locations in 1 file  e.g. fine()" in text and "a_good.py" not in text
    assert "a_good.py:2:1  tidy()" in mixed.cli("scan", "--verbose").stdout


@pytest.mark.parametrize("indent", [1, None])
@pytest.mark.parametrize("ensure_ascii", [True, False])
@pytest.mark.parametrize(
    "source", [['s = "é😀"\n', 'f("é"); block()'], 's = "é😀"\nf("é"); block()']
)
def test_a_notebook_shows_the_cell_and_its_code(project, source, indent, ensure_ascii):
    cells = [{"cell_type": "raw", "source": []}, {"cell_type": "code", "source": source}]
    text = json.dumps({"cells": cells}, indent=indent, ensure_ascii=ensure_ascii)
    project.write({"n.ipynb": text.encode()})
    assert '(cell 2)  f("é"); block()\n' in project.cli("scan").stdout


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf\r\nblock() # \xc3\xa9\r\n",
        b"# coding: latin-1\nblock() # \xe9",
        b"\x0c\rblock() # \xc3\xa9\r",
    ],
)
def test_code_is_shown_in_its_own_encoding(project, data):
    assert "a.py:2:1  block() # é\n" in project.write({"a.py": data}).cli("scan").stdout


def test_hundreds_of_alike_findings_fit_on_a_screen(project):
    project.write(
        {f"m{n}.py": f"block()\nblock()\nblock('Case {n}.')\nswap()\n" for n in range(150)}
    )
    text = project.cli("scan").stdout
    assert len(text.splitlines()) < 50
    assert "and 297 more locations in 149 files" in text
    assert "and 143 other locations in 143 files" in text
    assert project.cli("scan", "-v").stdout.count(".py:") == 600


def test_nothing_in_a_name_or_in_code_acts_on_the_terminal(project):
    project.write({"a\x1b[2J\n\udcff.py": "block()  # \x1b]0;title\x07\n"})
    assert r"a\x1b[2J\x0a\xff.py:1:1  block()  # \x1b]0;title\x07" in project.cli("scan").stdout


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "ready\nNo file that a rule reads was found."),
        ({"a.py": "x = 1\n"}, "ready\nNo GPU-specific code was found."),
        ({"a.py": "fine()\n"}, "ready\nNothing that was found stops it"),
        ({"a.py": "swap()\n"}, "ready after apply\n1 location fails on ROCm"),
    ],
)
def test_each_verdict_says_what_it_rests_on(project, files, words):
    assert words in project.write(files).cli("scan").stdout


def test_a_narrowed_scan_says_so(mixed):
    text = mixed.cli("scan", "--ignore", "sample-blocker", "--exclude", "model.py").stdout
    assert "These rules did not run: `sample-blocker`." in text
    assert "These files were excluded: `model.py`." in text


def test_the_suggested_commands_act_on_what_was_scanned(project):
    code = "swap()\ntidy()\nrisk()\n"
    project.write({"-my net/a.py": code, "-my net/b.py": code, "other.py": code})
    text = project.cli("scan", "--profile", "minimal", "--exclude", "b*", "--", "-my net").stdout
    commands = [shlex.split(line, comments=True) for line in text.split("Next\n")[1].splitlines()]
    safe, risky, manual, verbose, _ = (project.cli(*words[1:]).stdout for words in commands)
    assert [line for line in safe.splitlines() if line[0] == "+"] == ["+++ b/a.py", "+swapped()"]
    assert "+dared()" in risky and "sample-risk" in manual
    assert verbose.count(".py:") == 3
    assert (project.root / "report.html").exists()


def test_a_long_line_is_cut_around_the_finding(project):
    project.write({"a.py": f"\f{'before = ' * 40}block() + {'after + ' * 40}1\n"})
    [line] = [line for line in project.cli("scan").stdout.splitlines() if "a.py" in line]
    assert "  ...= before = block() + after" in line and line.endswith("...") and len(line) <= 100


def test_each_message_has_its_own_advice(project):
    advice = "Write this again on the library that ROCm has for the same job."
    messages = [f"No a. {advice}", "Something else.", f"No c. {advice}"]
    text = project.write({"a.py": "".join(f"block({m!r})\n" for m in messages)}).cli("scan").stdout
    shown = [line.strip() for line in text.splitlines() if line[:4] == "    " and line[4] != " "]
    assert shown == messages
