"""How often removing up to three concepts changes the class, beside CRAFT and random superpixels.

Each of three seeds fits on 600 photographs, and removes up to three parts from 100 others. The rivals run on
half of those, with whybox's area and fill. CRAFT is given the inner layers.
"""

from dataclasses import replace

import numpy as np

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.photos import rivals
from benchmarks.photos.boxes import SIDES, black_box
from benchmarks.photos.fits import FITTED, arguments, draw_gallery, fit
from benchmarks.photos.tasks import load
from whybox.domains.image.parts.reader import SIDE

TESTED = 100  # each seed has test images of its own
RIVALLED = 50  # of those


def first_success(finder, box, images, decisive, heat):
    """For each image, which try first changes the class, or -1. The area and the fill are whybox's own."""
    found = np.full(len(images), -1)
    for row, draft in enumerate(finder._fit.found._drafts(finder._domain.open(images))):
        for attempt, each in enumerate(heat[row] if decisive.area[row] else ()):
            place, edited = np.zeros(each.size, bool), replace(draft, picture=draft.picture.copy())
            place[np.argsort(-each, None, kind="stable")[: round(decisive.area[row] * each.size)]] = True
            edited.fill(place.reshape(each.shape))
            answer = box.predict_proba([(edited.picture.clip(0, 1) * 255).round().astype(np.uint8)])
            if answer.argmax() != decisive.before[row].argmax():
                found[row] = attempt
                break
    return found


def removals(name, kind, seed, data, cache):
    task = load(name, data)
    box, test = black_box(kind, task, data, cache), task.test[seed * TESTED :][:TESTED]
    finder, figures = fit(box, task.train[:FITTED], seed, cache)
    wb.save(finder, cache / f"{name}-{kind}-{seed}.whybox")
    draw_gallery(finder, task.train[:300], cache, name, kind, seed)
    decisive, some = finder.decisive(test, sufficient=False), test[:RIVALLED]
    for rival, heat in (
        ("craft", rivals.craft(box, task, some, SIDE, seed)),
        ("superpixels", rivals.superpixels(some, SIDE, seed)),
    ):
        found = first_success(finder, box, some, decisive, heat)
        figures |= {rival: float((found == 0).mean()), f"{rival}, any try": float((found >= 0).mean())}
    return figures | {
        "accuracy": box.accuracy(task.test, task.test_labels),
        "changed": float(decisive.changed.mean()),
        "control": float(decisive.control_changed.mean()),
        "counts": float(decisive.counts.mean()),
        "area": float(np.median(decisive.area[decisive.changed])),
        "changed beside rivals": float(decisive.changed[:RIVALLED].mean()),
    }


if __name__ == "__main__":
    (where, seeds), ledger = arguments(__doc__), Ledger(__file__)
    for seed in seeds:
        for name in ("flowers", "clothing"):
            for kind in SIDES:
                ledger.run((name, kind, seed), removals, name, kind, seed, *where)
