"""Run each demo with the `whybox` on PATH, and check its reports in Chromium at two widths."""

import argparse
import os
import resource
import shutil
import subprocess
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from benchmarks.ledger import Ledger
from whybox.cli.demo import DEMOS

WIDTHS = (360, 1280)
UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def spent():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(name, folder, page):
    start = spent()
    subprocess.run(["whybox", "demo", name, "-o", "."], cwd=folder, check=True, capture_output=True)
    seconds = spent() - start
    return {"seconds": seconds, "reports": {each.stem: checked(each, page) for each in reports(name, folder)}}


def reports(name, folder):
    return sorted(folder.glob(f"{name}*.html"))


def checked(path, page):
    """The first screen is saved beside the report. All is unfolded before it is checked."""
    overflow, serious = 0, set()
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.resolve().as_uri())
        page.screenshot(path=path.with_name(f"{path.stem}-{width}.png"))
        page.evaluate(UNFOLD)
        overflow = max(overflow, page.evaluate(OVERFLOW))
        found = Axe().run(page).response["violations"]
        serious |= {each["id"] for each in found if each["impact"] in ("serious", "critical")}
    return {"megabytes": path.stat().st_size / 1e6, "overflow": overflow, "serious": sorted(serious)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the demos' files and the pictures of first screens")
    parser.add_argument("demos", nargs="*", default=list(DEMOS))
    asked, ledger = parser.parse_args(), Ledger(__file__)
    asked.folder.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright:
        chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        for demo in asked.demos:
            ledger.run([demo], measure, demo, asked.folder, tab)
