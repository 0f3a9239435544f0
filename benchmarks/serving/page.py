"""Drive the live page in Chromium, put each input whose score it shows to the model, and run axe."""

import os
import shutil
from io import BytesIO

import numpy as np
import pandas as pd
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.ledger import Ledger, data_folder
from benchmarks.replay.reader import Reader, _parsed, _printed, _text
from benchmarks.reports.demos import OVERFLOW, UNFOLD, WIDTHS
from benchmarks.serving.worlds import KINDS, served

CASES = 6
TRIED = {
    "adult": ("rule", "age < 30"),
    "reviews": ("swap", "good, great = bad, awful"),
    "photographs": ("ready", "colour"),
}
SETTLED = "() => !document.querySelector('#find progress')"


def own_input(page, X, row):
    """Put an input to the page that the server's data lacks, and return it as row 0."""
    if isinstance(X, pd.DataFrame):
        page.locator("#editor details").evaluate("each => each.open = true")
        page.locator("[name='cell.hours_per_week']").fill(str(hours := 21 + 7 * row))
        page.keyboard.press("Enter")
        return X.iloc[[row]].assign(hours_per_week=hours).reset_index(drop=True)
    if isinstance(X, pd.Series):
        page.locator("#text").fill(text := f"{X[row + 100]} The bill was wrong.")
        page.locator("#ask").press("Enter")
        return pd.Series([text])
    Image.fromarray(picture := X[row, :, ::-1].copy()).save(file := BytesIO(), "png")
    with page.expect_response("**/page/explained"):
        page.locator("#file").set_input_files(
            {"name": "a.png", "mimeType": "image/png", "buffer": file.getvalue()}
        )
    return picture[None]


def shown(page, reader):
    """Whether the model bears out each score of the case that is open, with two of its concepts switched."""
    page.wait_for_function(SETTLED)
    for each in page.locator("#explained select:has(option + option)").all()[:2]:
        each.select_option(index=1)
    page.reload()
    page.wait_for_function(SETTLED)
    case, inputs = _parsed(page.locator("#explained article").evaluate("e => e.outerHTML")), reader.inputs
    real, is_image = reader.predict(inputs)[0], isinstance(inputs, np.ndarray)
    if not is_image:
        yield from reader.sentence(0, _text(case.find("p[@class='sentence']")))
        yield from reader._what_ifs(0, case.find("table"))
        for option in case.iterfind("ul[@class='advice']/li"):
            yield from reader.advice(0, _text(option))
    for figure in case.iter("figure"):
        subject, picture = figure.find("figcaption//span[@class='subject']"), figure.find("img")
        printed = _printed("" if subject is None else _text(subject), _text(figure.find("figcaption//b")))
        if figure.find("dl") is not None or (is_image and picture.get("alt") != "Edited"):
            yield _text(figure), reader.agrees(real, *printed)
        elif isinstance(inputs, pd.DataFrame):
            yield _text(figure), reader._holds(reader._edited(0, _text(figure.find("p"))), *printed)
        else:
            yield from reader._figure(figure)


def tried(page, reader, name):
    """The same for the edits that are shown of a new concept."""
    page.locator("#kind").select_option(TRIED[name][0])
    page.locator("#definition").fill(TRIED[name][1])
    page.keyboard.press("Enter")
    page.locator("#tried table").first.wait_for()
    for figure in _parsed(page.locator("#tried").evaluate("e => e.outerHTML")).iter("figure"):
        yield from reader._figure(figure)


def measure(name, data, browser):
    with served(name, data) as server:
        X, model, page, verdicts = server.X, server.model, browser.new_page(bypass_csp=True), []
        classes = list(model.classes_)
        page.set_default_timeout(600_000)
        page.goto(f"http://127.0.0.1:{server.port}/?token={server.token}")
        for row in range(CASES):
            page.locator(".found button").nth(row).press("Enter")
            inputs = X[row : row + 1] if isinstance(X, np.ndarray) else X.iloc[[row]].reset_index(drop=True)
            verdicts += shown(page, Reader(model.predict_proba, classes, inputs))
            verdicts += shown(page, Reader(model.predict_proba, classes, own_input(page, X, row)))
        verdicts += tried(page, Reader(model.predict_proba, classes, X), name)
        page.locator("#finding").wait_for()
        page.evaluate(UNFOLD)
        overflow, serious = 0, set()
        for width in WIDTHS:
            page.set_viewport_size({"width": width, "height": 800})
            overflow, found = max(overflow, page.evaluate(OVERFLOW)), Axe().run(page).response["violations"]
            serious |= {each["id"] for each in found if each["impact"] in ("serious", "critical")}
        page.close()
    wrong = [said for said, holds in verdicts if not holds]
    print(*wrong, sep="\n")
    return {"scores": len(verdicts), "wrong": len(wrong), "overflow": overflow, "serious": sorted(serious)}


if __name__ == "__main__":
    ledger, data = Ledger(__file__), data_folder(__doc__)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            args=["--disable-background-networking", "--disable-component-update", "--disable-sync"],
            executable_path=shutil.which(os.environ.get("CHROMIUM", "chromium")),
        )
        for name in KINDS:
            ledger.run([name], measure, name, data, chromium)
