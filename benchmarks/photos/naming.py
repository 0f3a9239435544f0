"""Cut the galleries of photos.removals into sheets for an image-reading model to name, and store its names.

The first call writes CACHE/naming. Once the judge has written names.csv there, a second call stores them.
"""

import pandas as pd
from PIL import Image

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.photos.fits import folders

FITS = [(task, kind, 2) for task in ("flowers", "clothing") for kind in ("resnet", "vit")]
LINES = 5  # of two concepts, on a sheet
QUESTION = """# What is outlined?

Each numbered strip shows up to eight photographs, with a region outlined in cyan and the rest darkened.
Write names.csv, with a line for each strip and these columns:

- fit: the letter with which the sheet's file name starts
- number: the strip's number
- name: a few words for what the regions have in common, if they fit at least six in eight of the photographs
  and would tell a stranger which region to outline. Otherwise leave it empty.
"""


def write(cache):
    (cache / "naming").mkdir(exist_ok=True)
    (cache / "naming/question.md").write_text(QUESTION, encoding="utf-8")
    for letter, fit in zip("abcd", FITS, strict=True):
        stem = "-".join(map(str, fit))
        gallery = Image.open(cache / f"galleries/{stem}.png")
        step = LINES * gallery.height // -(-len(wb.load(cache / f"{stem}.whybox").concept_names_) // 2)
        for at, top in enumerate(range(0, gallery.height, step)):
            lines = gallery.crop((0, top, gallery.width, min(top + step, gallery.height)))
            sheet = Image.new("RGB", (lines.width // 2, 2 * lines.height))
            sheet.paste(lines)
            sheet.paste(lines, (-sheet.width, lines.height))
            sheet.save(cache / f"naming/{letter}-{at}.png")


def names_of(names):
    return {"model-labelled": [each or None for each in names.sort_values("number").name]}


if __name__ == "__main__":
    cache = folders(__doc__).cache
    if (file := cache / "naming/names.csv").exists():
        ledger, names = Ledger(__file__), pd.read_csv(file, keep_default_na=False)
        for letter, fit in zip("abcd", FITS, strict=True):
            ledger.run(fit, names_of, names[names.fit == letter])
    else:
        write(cache)
