"""The cover letter and the pull request's body."""

import re
from functools import partial

import pytest
from markdown_it import MarkdownIt

from rocm_migrate.engine.analysis import analyse
from rocm_migrate.engine.discovery import discover
from rocm_migrate.engine.port import Port
from rocm_migrate.errors import MigrateError
from rocm_migrate.forges.github import GitHub
from rocm_migrate.forges.site import Site
from rocm_migrate.review.description import cover_letter
from rocm_migrate.review.pull_request_body import pull_request_body
from rocm_migrate.review.series import build_series
from rocm_migrate.system.wording import visible
from tests.review.samples import BLOCKER, MARKUP, MARKUP_NAMES, SMALL, TRAIN

LINK = partial(Site(GitHub, "https://forge.test/api/v3", True).line_url, "acme/model", "tip")


def proposal(project, files):
    port = Port.of(analyse(discover([project.write(files).root])))
    return port, build_series(port)


def pieces(markdown):
    for block in MarkdownIt("commonmark").enable("table").parse(markdown):
        yield from block.children or [block]


@pytest.mark.parametrize("limit", [65_536, 3000, 1500, 600])
def test_markup_stays_text_at_any_size(project, limit):
    port, steps = proposal(project, MARKUP)
    body = pull_request_body(port, steps, LINK, limit)
    assert len(body.encode()) <= limit
    assert pull_request_body(port, steps, LINK, limit, body) == body
    parsed = list(pieces(body))
    html = [piece.content for piece in parsed if piece.type.startswith("html")]
    assert len(html) == 2 and all(mark.startswith("<!-- rocm-migrate") for mark in html)
    assert not re.search(
        "[@#<]|:smile:|click", "".join(p.content for p in parsed if p.type == "text")
    )
    links = [piece.attrs["href"] for piece in parsed if piece.type == "link_open"]
    assert all(re.fullmatch(r"https://forge.test/acme/model/blob/tip/[^#]+#L1", x) for x in links)
    if limit == 65_536:
        code = {piece.content for piece in parsed if piece.type == "code_inline"}
        assert {f"{visible(name)}:1" for name in MARKUP_NAMES} <= code and len(links) == 5
        assert any("``` <b>bold</b> $x$" in p.content for p in parsed if p.type == "fence")


def test_the_checklist_points_into_the_ported_file(project):
    code = TRAIN + "import tensorrt as trt\nconfig.default_device_type = trt.DeviceType.DLA\n"
    [line] = set(re.findall(r"`net\.py:(\d+)`", cover_letter(*proposal(project, {"net.py": code}))))
    project.cli("apply")
    assert int(line) > 6 and "DLA" in project.read("net.py").split("\n")[int(line) - 1]


def test_says_what_was_not_done(project):
    letter = cover_letter(*proposal(project, {**SMALL, "broken.py": "x.cuda(\n"}))
    assert "It is not the whole port:** 1 location needs manual work. 1 path was not" in letter
    assert "**Not verified:** nothing was built" in letter
    assert re.search(r"Not analysed.*\n\n- `broken.py`", letter)


def test_a_tick_goes_when_its_task_grows(project):
    ticked = pull_request_body(*proposal(project, SMALL), None, 9000).replace("- [ ]", "- [X]")
    assert "- [x]" in pull_request_body(*proposal(project, SMALL), None, 9000, ticked)
    grown = pull_request_body(*proposal(project, {"more.cpp": BLOCKER}), None, 9000, ticked)
    assert "- [ ]" in grown and "- [x]" not in grown.lower()


def test_words_are_kept_when_a_mark_was_deleted(project):
    write = partial(pull_request_body, *proposal(project, SMALL), None, 20_000)
    edited = write().rpartition("\n")[0] + "\nMy own words."
    once = write(edited)
    assert once.startswith(edited) and write(once) == once
    with pytest.raises(MigrateError, match="Shorten it"):
        write("x" * 20_000)


def test_a_port_with_a_file_unread_is_not_called_whole(project):
    letter = cover_letter(*proposal(project, {"train.py": TRAIN, "broken.py": "x.cuda(\n"}))
    assert "It may not be the whole port" in letter and "found nothing else" not in letter
    assert "git apply SERIES" in letter and "git am" not in letter
