import random
import re

import pytest
from markdown_it import MarkdownIt

from rocm_migrate.reports.markdown_text import code, fence, inline, prose, table

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"`*_[]()<>&#@!|\\~$:-+=/. a1é", "```", "<b>", "&amp;", "1. ", "](x)", "http://", "\t"]


def samples():
    chance = random.Random(6)
    texts = ("".join(chance.choices(PIECES, k=chance.randint(1, 9))) for _ in range(1500))
    return [text for text in texts if text.strip()]


def pieces(token):
    assert {child.type for child in token.children} <= {"text", "code_inline"}, token.content
    return [(child.type, child.content) for child in token.children]


def paragraph(markdown):
    tokens = PARSER.parse(markdown)
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    return pieces(tokens[1])


def shown(found):
    return "".join(content for _, content in found)


def test_any_text_reads_back_as_it_was():
    for text in samples():
        assert shown(paragraph(inline(text))) == text.strip()
        assert paragraph(code(text)) == [("code_inline", text)]
        assert shown(paragraph(prose(text))).replace("`", "").strip() == (
            text.replace("`", "").strip()
        )
        [block] = PARSER.parse(fence(f"{text}\n{text}", "diff"))
        assert (block.info, block.content) == ("diff", f"{text}\n{text}\n")


def test_any_text_stays_in_its_cell():
    texts = samples()
    tokens = PARSER.parse(table(["a", "b"], ([inline(text), code(text)] for text in texts)))
    cells = [shown(pieces(token)) for token in tokens if token.type == "inline"]
    assert cells[2:] == [form for text in texts for form in (text.strip(), text)]


@pytest.mark.parametrize("convert", [inline, prose])
@pytest.mark.parametrize(
    "word",
    [
        "@team",
        "(@team)",
        "#12",
        "a/b#12",
        "GH-12",
        "!3",
        "~bug",
        ":tada:",
        "$x$",
        "www.example.com",
    ],
)
def test_what_a_forge_would_link_becomes_code(convert, word):
    assert paragraph(convert(f"Closes {word}, then.")) == [
        ("text", "Closes "),
        ("code_inline", word),
        ("text", ", then."),
    ]


def test_a_message_keeps_its_code_and_its_plain_words():
    assert prose("Call `x[0]` in my_file.py (twice).") == "Call `x[0]` in my_file.py (twice)."


def test_no_line_starts_a_quick_action():
    assert not re.search("^/", inline("/close\n/merge"), re.MULTILINE)


def test_controls_and_undecodable_bytes_are_shown():
    assert code("a\nb\udcff\u202e") == r"`a\x0ab\xff\u202e`"
