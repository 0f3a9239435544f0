import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import whybox as wb

HOSTILE = "<script>window.ran=1</script><img src=x onerror='window.ran=1'>\"&"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        # With none on PATH, Playwright looks for its own, which `make browser` downloads.
        found = next(filter(None, map(shutil.which, names)), None)
        opened = playwright.chromium.launch(executable_path=found, args=QUIET)
        yield opened
        opened.close()


@pytest.fixture(scope="module", params=["named", "discovered"])
def written(request, tmp_path_factory, loans, bars):
    named, folder = request.param == "named", tmp_path_factory.mktemp("report")
    fitted = request.getfixturevalue("fitted_scm" if named else "fitted_finder")
    wb.save(fitted, folder / "run.whybox")
    explainer = wb.load(folder / "run.whybox", fitted.model).rename({fitted.concept_names_[0]: HOSTILE})
    report = wb.report(explainer, loans if named else bars, title=HOSTILE)
    return report.save(folder / "report.html").as_uri(), report.summary


@pytest.fixture
def visit(browser, written):
    """Opens the report. At the end, the page must have made no request and logged no error."""
    troubles, contexts = [], []

    def visit(width=1200, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", troubles.append)
        page.on("console", lambda message: troubles.append(message.text))
        page.on(
            "request", lambda each: each.url.startswith(("data:", written[0])) or troubles.append(each.url)
        )
        page.goto(written[0])
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not troubles


def test_filters_narrow_the_cases(visit, written):
    page, cases = visit(), written[1]["cases"]
    tabs = page.get_by_role("tab")
    expect(tabs).to_have_count(len(cases))
    page.get_by_label("Class").first.select_option(str(cases[0]["decision"]))
    expect(tabs).to_have_count(sum(each["decision"] == cases[0]["decision"] for each in cases))
    page.locator("#case-class").select_option("")
    page.locator("#case-kind").select_option("failure")
    expect(tabs).to_have_count(sum(bool(each["failure"]) for each in cases))
    page.locator("#case-kind").select_option("")
    page.get_by_role("searchbox").fill("no such case")
    expect(page.get_by_text("No case matches")).to_be_visible()
    expect(page.get_by_role("tabpanel")).to_have_count(0)


def test_picking_a_case_and_switching_a_concept_shows_the_stored_what_if(visit, written):
    page, case = visit(), written[1]["cases"][2]
    page.get_by_role("tab").nth(2).click()
    panel = page.get_by_role("tabpanel")
    expect(panel.locator(".sentence")).to_have_text(case["sentence"])
    for at, what_if in enumerate(case["what_ifs"][:2]):
        panel.locator(".switch").nth(at).click()
        expect(panel.locator(".switch[aria-pressed=true]")).to_have_count(1)
        shown, after = panel.locator(".state:visible"), what_if["after"]
        expect(shown).to_contain_text(what_if["concept"])
        if isinstance(after, dict):
            expect(shown.locator("img").first).to_have_attribute("src", what_if["edit"])
        else:
            assert float(shown.locator("b").inner_text()) == pytest.approx(after, abs=0.005)


def test_the_keyboard_reaches_cases_and_switches(visit, written):
    page, cases = visit(), written[1]["cases"]
    page.get_by_role("searchbox").focus()
    sentence = page.get_by_role("tabpanel").locator(".sentence")
    for key, at in (("Tab", 0), ("ArrowDown", 1), ("End", -1), ("ArrowDown", 0), ("ArrowUp", -1)):
        page.keyboard.press(key)
        expect(page.get_by_role("tab").nth(at)).to_be_focused()
        expect(sentence).to_have_text(cases[at]["sentence"])
    page.keyboard.press("Tab")
    for key, pressed in (("Space", "true"), ("Enter", "false")):
        page.keyboard.press(key)
        expect(page.locator(".switch:focus")).to_have_attribute("aria-pressed", pressed)


def test_names_stay_text_and_every_picture_loads(visit):
    page = visit()
    expect(page.locator("h1")).to_have_text(HOSTILE)
    assert page.evaluate("window.ran") is None
    assert page.evaluate("document.images.length > 0 && [...document.images].every(i => i.naturalWidth)")


def test_a_phone_needs_no_sideways_scrolling(visit):
    page = visit(width=360)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_everything_reads_without_javascript_and_on_paper(visit, written):
    plain, paper = visit(java_script_enabled=False), visit()
    paper.emulate_media(media="print")
    for page in (plain, paper):
        text = " ".join(page.locator("main").inner_text().split())
        assert all(each in text for each in written[1]["finding"])
        assert all(each["sentence"] in text for each in written[1]["cases"])
        expect(page.get_by_role("searchbox")).to_have_count(0)
