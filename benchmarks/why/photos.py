"""How little of a photograph must go to turn ResNet-18, by `why` and by LIME's and SHAP's rankings."""

import numpy as np
from PIL import Image, ImageDraw

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.photos.tasks import load
from benchmarks.why.peers import lime_photo, shap_photo, without_pixels
from benchmarks.why.tasks import RESNET, arguments, resnet, timed

UNCOMPARED = 3  # times as many photographs are put to `why` as to the peers, which are slow
TIMED = 2


def turns(before, after):
    """Another class leads, and the first has lost half of its probability."""
    return after.argmax() != before.argmax() and after[before.argmax()] < before.max() / 2


def area_by(ranking, box, photo):
    """Of the least that turns it, going down the ranking; all of the photograph if nothing does."""
    before = box.predict_proba([photo])[0]
    masks = (ranking >= each for each in np.unique(ranking)[::-1])
    turning = (e for e in masks if turns(before, box.predict_proba([without_pixels(photo, e)])[0]))
    return float(np.mean(next(turning, 1)))


def measure(box, photo, cache, compared, panels):
    why = wb.why(box, photo)
    panels.append(why.panels)
    counts = why.counts and turns(*box.predict_proba([photo, why.counterfactual]))
    figures = {"queries": why.queries, "counts": bool(counts), "area": why.place.mean() if why.turned else 1}
    for name, rank in (("LIME", lime_photo), ("SHAP", shap_photo)) if compared else ():
        ranking, figures[f"{name} queries"] = rank(box, photo, cache)
        figures[name] = area_by(ranking, box, photo)
    return figures | {"keeps": why.alone is not None}


def draw(panels, path, side=128):
    """Three photographs to a line."""
    sheet = Image.new("RGB", (3 * (3 * side + 16), -(-len(panels) // 3) * (side + 14)), "white")
    for at, own in enumerate(panels):
        for column, (_, view, answer) in enumerate(own):
            left, top = at % 3 * (3 * side + 16) + column * side, at // 3 * (side + 14)
            sheet.paste(Image.fromarray(np.array(view.pixels)).resize((side, side)), (left, top))
            ImageDraw.Draw(sheet).text((left, top + side), answer[-24:], "black")
    sheet.save(path)


if __name__ == "__main__":
    (data, cache, count), ledger = arguments(__doc__, 12), Ledger(__file__)
    for name in ("flowers", "clothing"):
        photos, panels = load(name, data).test, []
        for at, photo in enumerate(photos[: UNCOMPARED * count]):
            ledger.run((name, at), measure, resnet(data, cache), photo, cache, at < count, panels)
        for at, photo in enumerate(photos[:TIMED]):
            picture = Image.fromarray(photo).resize((224, 224))
            ledger.run(("time", f"{name} {at}"), timed, "image-classification", RESNET, picture)
        if panels:
            draw(panels, cache / f"{name}.png")
