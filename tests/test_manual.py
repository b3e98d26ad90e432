"""The manual's links lead somewhere, and its samples of output are real."""

import os
import re
import sys
from pathlib import Path

import pytest

from tests.support import CHECKOUT, require_tool, run
from tests.terminal import ROCM_MIGRATE, on_terminal

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    text = re.sub(r"`[^`\n]*`|^    .*", "", prose(page), flags=re.MULTILINE)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readmes_first_command_fits_250_lines():
    command = BLOCK.search(PAGES[0].read_text("utf-8"))[2].split("&&")[-1].split()
    shown = on_terminal(*ROCM_MIGRATE, *command[1:], cwd=CHECKOUT, NO_COLOR="1")
    assert shown.startswith("diff --git a/fixtures/demo/serve.py")
    assert len(shown.splitlines()) <= 250


def test_the_readmes_picture_is_current():
    folders = [Path(sys.executable).parent, Path(require_tool("hipcc")).parent, os.environ["PATH"]]
    path = os.pathsep.join(map(str, folders))
    run(sys.executable, CHECKOUT / "scripts/readme-picture", "--check", env={"PATH": path})
