"""The README's first example, and its answers and picture from the demos `lending`, `photos` and `text`."""

import argparse
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
from PIL import Image

import whybox as wb
from benchmarks.discovery.scoring import SHEETS
from benchmarks.ledger import ROOT, Ledger
from whybox.workflows.demos import lending

REVIEW = "The food was excellent, but our waiter was rude."


def first(_):
    with redirect_stdout(StringIO()) as printed:
        exec((ROOT / "README.md").read_text(encoding="utf-8").split("```")[1].removeprefix("python"), {})
    return {"answer": printed.getvalue().strip()}


def table(folder):
    """The demo's first declined applicant."""
    with redirect_stdout(StringIO()) as printed:
        lending.run(folder)
    _, reason, *_, advice = printed.getvalue().split("\n\n")[0].splitlines()
    return {"answer": f"{reason.removeprefix('  1. ')} {advice.strip().split(' That makes')[0]}"}


def photograph(folder):
    """The demo's first watermarked apple tree."""
    world = wb.samples.planted_photos(240)
    image = world.images[world.watermarks.any(axis=(1, 2)) & (world.labels == "apple tree")][:1]
    finder = wb.load(folder / "photos.whybox", wb.samples.WatermarkReader())
    finder.rename({"c0": "watermark"})
    edited = finder.what_if(image, {"watermark": 0}).inputs
    Image.fromarray(np.hstack([image[0], np.full_like(image[0, :, :4], 255), edited[0]])).save(
        SHEETS / "demo.png"
    )
    return {"answer": finder.decisive(image).sentence(0).split(" Even a blank")[0]}


def text(folder):
    scm = wb.load(folder / "text-aspects.whybox", wb.samples.planted_reviews().models["signature"])
    answer = scm.what_if([REVIEW], {"service": "good"})
    before, after = (answer.output.caption(each[0]) for each in (answer.before, answer.on_inputs))
    return {"answer": f"“{REVIEW}” is {before}. “{answer.inputs[0]}” is {after}."}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where `whybox demo all` wrote its runs")
    where, ledger = parser.parse_args().folder, Ledger(__file__)
    for each in (first, table, photograph, text):
        ledger.run([each.__name__], each, where)
