import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from product import pages, toys
from product.firefox import firefox

import whybox as wb

HOSTILE = "<script>window.ran=1</script><img src=x onerror='window.ran=1'>\"&"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
KINDS = ["named", "discovered", "phrases", "aspects", "parts"]
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"
SHOWN = "[...document.querySelectorAll('[role=tab]:not([hidden])')].map(each => each.dataset.row)"


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        # With none on PATH, Playwright looks for its own, which `make browser` downloads.
        found = next(filter(None, map(shutil.which, names)), None)
        opened = playwright.chromium.launch(executable_path=found, args=QUIET)
        yield opened
        opened.close()


@pytest.fixture(scope="module")
def chromium(browser):
    """One page for all tests. At the end, it must have made no request and logged no error."""
    page, troubles = browser.new_page(), []
    page.on("pageerror", troubles.append)
    page.on("console", lambda message: troubles.append(message.text))
    page.on(
        "request", lambda e: e.url.startswith("data:") or e.is_navigation_request() or troubles.append(e.url)
    )
    yield page
    assert not troubles


@pytest.fixture(scope="module")
def gecko(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture(params=["chromium", "gecko"])
def either_browser(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def written(tmp_path_factory, fitted_scm, fitted_finder, loans, bars):
    """The address and the summary of each kind of page."""
    folder, reports = tmp_path_factory.mktemp("report"), {}
    further = {"by": "region", "other": toys.other_risk}
    for kind, fitted, X, asked in (
        ("named", fitted_scm, loans, further),
        ("discovered", fitted_finder, bars, {}),
    ):
        wb.save(fitted, folder / "run.whybox")
        explainer = wb.load(folder / "run.whybox", fitted.model).rename({fitted.concept_names_[0]: HOSTILE})
        reports[kind] = wb.report(explainer, X, title=HOSTILE, **asked)
    reports |= {kind: pages.report(getattr(pages, kind)) for kind in KINDS[2:]}
    return {
        kind: (each.save(folder / f"{kind}.html").as_uri(), each.summary) for kind, each in reports.items()
    }


def visit(page, url, size=DESKTOP):
    page.set_viewport_size(size)
    page.goto("about:blank")  # or an address that names a case would only be scrolled
    page.goto(url)
    return page


def typed(page, control, value):
    page.evaluate(
        f"Object.assign(document.getElementById('{control}'), {{value: '{value}'}})"
        ".dispatchEvent(new Event('input', {bubbles: true}))"
    )


def test_filters_narrow_the_cases(chromium, written):
    page, cases = visit(chromium, written["named"][0]), written["named"][1]["cases"]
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


def test_a_search_for_a_row_finds_that_row_or_none(either_browser, written):
    page, rows = (
        visit(either_browser, written["named"][0]),
        [each["row"] for each in written["named"][1]["cases"]],
    )
    for row in (*rows[:4], 0, 2, 20):
        typed(page, "case-search", f"Row {row}")
        assert page.evaluate(SHOWN) == [str(row)] * (row in rows)


def test_a_search_finds_the_cases_of_a_class_and_parts_of_ids(chromium, fitted_scm, loans, tmp_path):
    report = wb.report(fitted_scm, loans[toys.FEATURES].set_axis("L-" + loans["loan"])[:60])
    page, cases = visit(chromium, report.save(tmp_path / "r.html").as_uri()), report.summary["cases"]
    part = cases[0]["row"][-3:]
    for query, rows in (
        ("Default", [each["row"] for each in cases if each["decision"] == "default"]),
        (part, [each["row"] for each in cases if part in each["row"]]),
    ):
        typed(page, "case-search", query)
        assert page.evaluate(SHOWN) == rows and 0 < len(rows) < len(cases)


def test_a_reload_keeps_the_case(chromium, written):
    page, case = visit(chromium, written["named"][0]), written["named"][1]["cases"][3]
    page.get_by_role("tab").nth(3).click()
    page.reload()
    expect(page.get_by_role("tabpanel").locator(".sentence")).to_have_text(case["sentence"])


def test_the_readout_never_covers_the_focus(chromium, written):
    page = visit(chromium, written["named"][0], PHONE)
    switches = page.get_by_role("tabpanel").locator(".switch")
    switches.nth(1).focus()
    switches.first.evaluate("each => each.scrollIntoView()")
    page.keyboard.press("Shift+Tab")
    readout = page.get_by_role("tabpanel").locator(".readout").bounding_box()
    expect(switches.first).to_be_focused()
    assert switches.first.bounding_box()["y"] >= readout["y"] + readout["height"]


def test_the_cases_match_the_filters_after_back(either_browser, written):
    page, cases = visit(either_browser, written["named"][0]), written["named"][1]["cases"]
    typed(page, "case-class", "default")
    page.goto(written["phrases"][0])
    page.go_back()
    page.evaluate("new Promise(done => setTimeout(done, 300))")  # a browser fills its forms in after loading
    chosen = page.evaluate("document.getElementById('case-class').value")
    assert page.evaluate(SHOWN) == [str(each["row"]) for each in cases if chosen in ("", each["decision"])]


@pytest.mark.parametrize("kind", KINDS[:2])
def test_picking_a_case_and_switching_a_concept_shows_the_stored_what_if(chromium, written, kind):
    page, case = visit(chromium, written[kind][0]), written[kind][1]["cases"][2]
    page.get_by_role("tab").nth(2).click()
    panel = page.get_by_role("tabpanel")
    expect(panel.locator(".sentence")).to_have_text(case["sentence"])
    for at, what_if in enumerate(case["what_ifs"][:2]):
        panel.locator(".switch").nth(at).click()
        expect(panel.locator(".switch[aria-pressed=true]")).to_have_count(1)
        shown = panel.locator(".readout > :visible")
        expect(shown).to_contain_text(what_if["concept"])
        expect(shown.locator("b")).to_have_text(what_if["answer"])
        if kind == "discovered":
            edit = next(each for each in case["panels"] if each.get("state") == at + 1)
            expect(panel.locator("figure.picked img")).to_have_attribute("src", edit["picture"])
        else:
            assert float(what_if["answer"]) == pytest.approx(what_if["on_edit"], abs=0.005)


def test_the_keyboard_reaches_cases_and_switches(chromium, written):
    page, cases = visit(chromium, written["named"][0]), written["named"][1]["cases"]
    page.get_by_role("searchbox").focus()
    sentence = page.get_by_role("tabpanel").locator(".sentence")
    for key, at in (("Tab", 0), ("ArrowDown", 1), ("End", -1), ("ArrowDown", 0), ("ArrowUp", -1)):
        page.keyboard.press(key)
        expect(page.get_by_role("tab").nth(at)).to_be_focused()
        expect(sentence).to_have_text(cases[at]["sentence"])
    page.keyboard.press("Tab")
    expect(page.locator("summary:focus")).to_have_text("What is unusual")
    page.keyboard.press("Tab")
    for key, pressed in (("Space", "true"), ("Enter", "false")):
        page.keyboard.press(key)
        expect(page.locator(".switch:focus")).to_have_attribute("aria-pressed", pressed)


@pytest.mark.parametrize("kind", KINDS)
def test_on_a_phone_text_stays_text_and_all_fits_and_can_be_touched(either_browser, written, kind):
    page = visit(either_browser, written[kind][0], PHONE)
    assert page.evaluate("document.querySelector('h1').textContent") == written[kind][1]["title"]
    assert page.evaluate("window.ran") is None
    assert page.evaluate("[...document.images].every(each => each.naturalWidth)")
    assert page.evaluate("document.querySelector('.verdict').getBoundingClientRect().top") < PHONE["height"]
    page.evaluate(UNFOLD)
    boxes = "[...document.querySelectorAll('{}')].map(e => e.getBoundingClientRect()).filter(e => e.width)"
    assert page.evaluate(f"Math.max(...{boxes.format('body *')}.map(e => e.right))") <= PHONE["width"]
    targets = boxes.format("a, button, select, input, summary")
    assert page.evaluate(f"Math.min(...{targets}.flatMap(e => [e.width, e.height]))") > 43.9


@pytest.mark.parametrize("kind", ["named", "discovered", "phrases"])
def test_an_accessibility_checker_finds_nothing_serious(chromium, written, kind):
    violations = Axe().run(visit(chromium, written[kind][0], PHONE)).response["violations"]
    assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []


def test_everything_reads_without_javascript_and_on_paper(browser, chromium, written):
    plain = browser.new_page(java_script_enabled=False)
    chromium.emulate_media(media="print")
    texts = [
        (" ".join(visit(page, url).locator("body").inner_text().split()), summary)
        for page in (plain, chromium)
        for url, summary in (written[kind] for kind in KINDS[:2])
    ]
    chromium.emulate_media(media="screen")
    for text, summary in texts:
        assert all(each in text for each in [*summary["finding"], *(c["sentence"] for c in summary["cases"])])
        assert "Search" not in text
