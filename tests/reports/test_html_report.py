"""The page, in Chromium."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import require_tool

pytestmark = pytest.mark.usefixtures("sample_rules")
MARKUP = "</script><img src=x onerror=alert(1)><!-- \"'&amp; {{7*7}}"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=require_tool("chromium"))
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a project's report. The page may raise no error, and ask for no other file."""
    faults, pages = [], []

    def open_report(project, *arguments, **options):
        report = tmp_path / "report.html"
        project.cli("scan", "-o", report, *arguments)
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda ask: ask.url == report.as_uri() or faults.append(ask.url))
        page.goto(report.as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not faults


def paths(page):
    return page.locator(".file > summary .path")


def opened(page, path):
    file = page.locator(".file", has=page.get_by_text(path, exact=True))
    file.locator("summary").click()
    return file


def test_the_page_leads_with_blockers_and_shows_the_real_diff(mixed, visit):
    page = visit(mixed)
    expect(page.locator(".verdict, .score b, .counts b")).to_have_text(["Blocked", "33", *"312"])
    expect(page.locator("h2").first).to_have_text("Blockers")
    expect(page.locator(".skipped")).to_contain_text("broken.py")
    expect(paths(page)).to_have_text(["model.py", "demo.ipynb", "a_good.py"])

    model = opened(page, "model.py")
    expect(model.locator(".topic").first.locator(".found span")).to_have_text("x = block()")
    for diff, flags in zip(model.locator(".diff").all(), ([], ["--unsafe-fixes"]), strict=True):
        patch = mixed.cli("apply", "--dry-run", "model.py", *flags).stdout
        assert diff.locator(".row span").all_text_contents() == patch.splitlines()[3:]
    expect(model.locator(".diff").first.locator("mark")).to_have_text(["swap", "swapped"])

    rows = opened(page, "demo.ipynb").locator(".row span")
    expect(rows).to_have_text(["Cell 2", 'name = "é"', 'print("é"); block()', "after = 1"])


def test_filters_and_search(mixed, visit):
    page = visit(mixed)
    status = page.get_by_role("status")
    page.get_by_label("Category").select_option("manual")
    expect(status).to_have_text("3 findings in 2 files.")
    page.get_by_role("searchbox").fill("DEMO by hand")
    expect(paths(page)).to_have_text(["demo.ipynb"])
    page.get_by_label("Rule", exact=True).select_option("sample-swap")
    expect(status).to_have_text("Nothing matches.")
    page.get_by_text("Clear the filters").click()
    expect(status).to_have_text("6 findings in 3 files.")
    page.locator(".counts .works").click()
    expect(paths(page)).to_have_text(["a_good.py"])


def test_light_and_dark(mixed, visit):
    def brightness():
        colour = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    page = visit(mixed, color_scheme="dark")
    assert brightness() < 50
    page.get_by_text("Light theme").click()
    assert brightness() > 200


def test_markup_stays_text_and_nothing_overflows_a_phone(project, visit):
    name = MARKUP.replace("/", "") + "long" * 30
    code = f"block({MARKUP!r})  # {'wide' * 200}\nswap({MARKUP!r})\n"
    project.write({f"{name}/{name}.py": code, f"{name}/x{name}.py": "block(((", "b/a.py": "fine()"})
    page = visit(project, name, "b", viewport={"width": 360, "height": 700})
    expect(page.locator(".ranking a")).to_have_text(["b", name])
    page.locator(".ranking a").last.click()
    expect(page.locator("#project-2 .file .topic").first).to_contain_text(MARKUP)
    expect(page.locator("#project-2 .row.added")).to_contain_text(f"+swapped({MARKUP!r})")
    expect(page.locator(".blockers .path")).to_have_text(f"{name}.py:1:1")
    assert page.locator("img, .doc b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_summary_needs_no_script(mixed, visit):
    page = visit(mixed, java_script_enabled=False)
    expect(page.get_by_text("model.py:3:5")).to_be_visible()


def test_twenty_thousand_findings_stay_within_reach_in_a_small_document(project, visit):
    project.write({f"m{n}.py": "block()\nswap()\n" * 10 for n in range(500)})
    project.write({"big.py": "".join(f"swap({n})\n" for n in range(10_000))})
    page = visit(project)
    expect(page.get_by_role("status")).to_have_text("20,000 findings in 501 files.")
    page.locator(".files > .next").click()
    expect(paths(page)).to_have_count(90)
    page.get_by_role("searchbox").fill("swap(")
    expect(page.get_by_role("status")).to_have_text("15,000 findings in 501 files.")
    assert page.locator("*").count() < 5000
    page.get_by_role("searchbox").fill("swap(9999)")
    expect(page.locator(".found span")).to_have_text(["swap(9999)"])


def test_what_does_not_block_and_each_program_are_shown_apart(project, visit):
    project.write({"a/setup.py": "block()\n", "b/setup.py": "slow()\nfine()\n"})
    page = visit(project, viewport={"width": 360, "height": 700})
    expect(page.locator(".counts b")).to_have_text([*"1011"])
    expect(page.locator(".parts .pill, .parts .path")).to_have_text(["blocked", "a", "ready", "b"])
    page.locator(".counts .advice").click()
    expect(paths(page)).to_have_text(["b/setup.py"])
    expect(page.locator(".file .label b")).to_have_text(["Does not block"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
