import re
from contextlib import contextmanager
from copy import deepcopy
from io import BytesIO

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect
from product import pages
from product.test_browser import HOSTILE, PHONE, UNFOLD, browser  # noqa: F401
from serving.servers import serving

import whybox as wb
from whybox.domains.table.rules.files import read_toml
from whybox.outputs.numbers import score


@pytest.fixture
def opened(browser):  # noqa: F811
    """A tab on a server's page. It must ask no other server, and neither raise nor break its policy."""

    @contextmanager
    def tab(server, view=""):
        page, troubles = browser.new_page(viewport=PHONE), []
        page.on("pageerror", troubles.append)
        page.on("console", lambda each: "status of 422" in each.text or troubles.append(each.text))
        own = ("data:", "blob:", f"http://127.0.0.1:{server.port}/")
        page.on("request", lambda each: each.url.startswith(own) or troubles.append(each.url))
        page.goto(f"{server.address}#{view}")
        yield page
        assert not troubles and not page.evaluate("window.ran")
        page.close()

    return tab


def shows(page, part, number):
    expect(page.locator(part).first).to_contain_text(
        re.compile(rf"(?<![\d.]){re.escape(score(float(number), None))}(?!\d)")
    )


def test_a_row_is_found_changed_and_switched_by_keyboard(opened, table, scm, loans):
    risk = scm.model.model
    with opened(table) as page:
        page.get_by_label("Id").fill("a013")
        page.keyboard.press("Enter")
        expect(page.locator(".found li")).to_have_count(1)
        page.locator(".found button").press("Enter")
        expect(page.locator("#explained h3")).to_be_focused()
        expect(page.locator("#explained .sentence")).to_have_text(scm.explain(loans[13:14])[0].sentence)

        page.get_by_text("Change this row's cells").press("Enter")
        page.locator("[name='cell.loan']").fill("plenty")
        page.keyboard.press("Enter")
        expect(page.locator("#explained > .failure")).to_contain_text("'plenty'")
        page.locator("[name='cell.loan']").fill("8800")
        page.keyboard.press("Enter")
        row = loans[13:14].assign(loan=8800, share=lambda rows: rows.loan / rows.price)
        shows(page, "#explained figcaption b", risk(row)[0])

        page.locator("#set1").press("ArrowDown")
        page.locator("#set2").press("ArrowDown")
        other = {"no": "yes", "yes": "no", "owned": "rented", "rented": "owned"}
        row = row.assign(arrears=other[row.arrears.item()], home=other[row.home.item()])
        shows(page, "#switched figcaption b", risk(row)[0])
        page.reload()
        shows(page, "#switched figcaption b", risk(row)[0])
        expect(page.locator("[name='cell.loan']")).to_have_value("8800")
        page.go_back()
        expect(page.locator("#set2")).to_have_value("")

        expect(page.locator("#finding .lead")).to_have_text(wb.report(scm, loans).finding[0], timeout=60_000)
        page.evaluate(UNFOLD)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert [e["id"] for e in Axe().run(page).response["violations"] if e["impact"] != "minor"] == []


def test_rows_are_found_by_their_concepts_and_scores(table, scm, loans):
    risk = scm.model.model(loans)
    fits = (loans.arrears == "yes") & (loans.home == "owned") & (risk >= 0.4) & (risk <= 0.7)
    listed = table.call("/page/found", {"has.1": "1", "has.2": "0", "low": "0.4", "high": "0.7"})[1]["html"]
    assert f"{fits.sum()} rows match" in listed
    assert re.findall(r"Row (A\d+)", listed) == loans.index[fits][np.argsort(-risk[fits])][:8].tolist()


@pytest.mark.parametrize(
    ("part", "view"),
    [
        ("found", {"low": "much"}),
        ("found", {"has.9": "0"}),
        ("found", {"score": "7"}),
        ("explained", {"row": "nobody"}),
        ("explained", {"row": "A001", "cell.age": "3"}),
        ("explained", {"image": "gone"}),
        ("explained", {"text": "no row"}),
        ("switched", {"row": "A001", "set.0": "2"}),
        ("tried", {"try": "__import__('os').getcwd()"}),
        ("tried", {"try": "he, she", "kind": "swap"}),
        ("tried", {"try": "model.py:f", "kind": "read"}),
    ],
)
def test_a_view_that_is_at_fault_is_refused(table, part, view):
    assert table.call(f"/page/{part}", view)[0] == 422


def test_a_rule_is_tried_and_the_renamed_run_downloaded(opened, scm, loans, table, tmp_path):
    view, data = f"row=A001&set.1={int(loans.arrears.iloc[1] == 'no')}", table.session.job.source
    with serving(deepcopy(scm), data, id="case") as server, opened(server, view) as page:
        page.get_by_label("Definition").fill("arrears == 'no'")
        page.keyboard.press("Enter")
        ends = [scm.model.model(loans.assign(arrears=each)).mean() for each in ("yes", "no")]
        expect(page.locator("#tried .effects b")).to_have_text(f"−{ends[0] - ends[1]:.2f}", timeout=60_000)

        page.get_by_text("Rename the concepts").click()
        page.locator("#rename input").nth(1).fill(HOSTILE)
        page.keyboard.press("Enter")
        expect(page.locator("#switched figcaption")).to_contain_text(HOSTILE, timeout=60_000)
        for name, button in (("run", "Download the run"), ("toml", "TOML file with this concept")):
            with page.expect_download() as download:
                page.get_by_role("button", name=button).click()
            download.value.save_as(tmp_path / name)
    names = ["large loan", HOSTILE, "tenant"]
    assert wb.load(tmp_path / "run", scm.model).concept_names_ == names
    rules, constraints = read_toml(tmp_path / "toml")
    assert (list(rules), constraints.may_change) == ([*names, "arrears == 'no'"], ["loan", "home"])


def test_a_text_is_typed(opened, texts):
    text = f"The soup was awful & the staff were rude. {HOSTILE}"
    with opened(texts, "row=3") as page:
        expect(page.locator("#text")).to_have_value(re.compile("Visit 3"))
        page.locator("#text").fill(text)
        page.get_by_role("button", name="Ask").click()
        expect(page.locator("#explained h3")).to_have_text("Your text")
        page.reload()
        expect(page.locator("#explained .quote").first).to_contain_text(HOSTILE)
        shows(page, "#explained figcaption b", pages.stars([text])[0])
    tried = texts.call("/page/tried", {"kind": "swap", "try": "lovely, great = awful, stale"})
    assert "<del>" in tried[1]["html"]


def test_a_photograph_is_dropped(opened, photos):
    Image.fromarray(picture := pages.squares(2, 7)[1]).save(file := BytesIO(), "png")
    dropping = """bytes => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "mine.png"));
        document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    with opened(photos) as page:
        page.evaluate(dropping, list(file.getvalue()))
        expect(page.locator("#explained h3")).to_have_text("Your photograph")
        page.reload()
        shows(page, "#explained figcaption b", pages.redness(picture[None])[0])
        page.evaluate(dropping, [1, 2, 3])
        expect(page.locator("#explained > .failure")).to_contain_text("not an image")
