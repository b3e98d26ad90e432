import pytest
from markdown_it import MarkdownIt

from rocm_migrate.reports import markdown_report

pytestmark = pytest.mark.usefixtures("sample_rules")


def parsed(project, *arguments):
    text = project.cli("scan", "--format", "markdown", *arguments).stdout
    return MarkdownIt("commonmark").enable("table").parse(text)


def test_sections_go_from_the_verdict_to_what_was_not_analysed(mixed):
    tokens = parsed(mixed)
    assert [tokens[at + 1].content for at, t in enumerate(tokens) if t.type == "heading_open"] == [
        "project on ROCm: blocked",
        "Blockers (3)",
        "Automatic fixes (1)",
        "Works as it is (2)",
        "Not analysed (1)",
    ]
    assert "`model.py:3:5`: `x = block()`" in [token.content for token in tokens]


def test_markup_in_names_code_and_messages_stays_text(project):
    markup = "<img src=x> [a](b) **c** `d | @team #12"
    for folder in (markup, "plain"):
        project.write(
            {f"{folder}/{markup}.py": f"block({markup!r})\n", f"{folder}/`.py": "block(("}
        )
    tokens = parsed(project, markup, "plain")
    children = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in children} == {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
    }
    assert not [c for c in children if c.type == "text" and ("@" in c.content or "#1" in c.content)]
    assert f"{markup}.py:1:1" in [child.content for child in children]
    assert sum(token.type == "td_open" for token in tokens) == 16


def test_a_long_report_is_cut_to_fit_and_says_so(project, monkeypatch):
    monkeypatch.setattr(markdown_report, "MOST_BYTES", 2000)
    project.write({f"p{n}/a.py": "block()\n" for n in range(20)})
    text = project.cli("scan", "--format", "markdown", *(f"p{n}" for n in range(20))).stdout
    assert len(text) < 2200 and "| 20 | p9 |" in text and "Cut short" in text
