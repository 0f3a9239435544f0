"""How often removing up to three concepts changes the class, beside CRAFT and random superpixels."""

from copy import deepcopy

import numpy as np

from benchmarks.ledger import Ledger
from benchmarks.photos import rivals
from benchmarks.photos.boxes import SIDES, black_box
from benchmarks.photos.fits import draw_gallery, fit, folders
from benchmarks.photos.tasks import load
from whybox.concepts.parts.reader import SIDE

TESTED = 133  # each seed has test images of its own


def first_success(finder, box, images, decisive, heat):
    """For each image, which try first changes the class, or -1. The area and the fill are whybox's own."""
    found = np.full(len(images), -1)
    for row, draft in enumerate(finder._fit.found._drafts(finder._modality.open(images))):
        for attempt, each in enumerate(heat[row] if decisive.area[row] else ()):
            place, edited = np.zeros(each.size, bool), deepcopy(draft)
            place[np.argsort(-each, None, kind="stable")[: round(decisive.area[row] * each.size)]] = True
            edited.remove(place.reshape(each.shape), small=False)
            answer = box.predict_proba([(edited.picture.clip(0, 1) * 255).round().astype(np.uint8)])
            if answer.argmax() != decisive.before[row].argmax():
                found[row] = attempt
                break
    return found


def removals(name, kind, seed, data, cache):
    task = load(name, data)
    box, test = black_box(kind, task, data, cache), task.test[seed * TESTED :][:TESTED]
    finder, figures = fit(box, task.train, seed, cache)
    draw_gallery(finder, task.train[finder.holdout_], cache, name, kind, seed)
    decisive = finder.decisive(test, sufficient=False)
    for rival, heat in (
        ("craft", rivals.craft(box, task, test, SIDE, seed)),
        ("superpixels", rivals.superpixels(test, SIDE, seed)),
    ):
        found = first_success(finder, box, test, decisive, heat)
        figures |= {rival: float((found == 0).mean()), f"{rival}, any try": float((found >= 0).mean())}
    return figures | {
        "accuracy": box.accuracy(task.test, task.test_labels),
        "changed": float(decisive.changed.mean()),
        "control": float(decisive.control_changed.mean()),
        "counts": float(decisive.counts.mean()),
        "area": float(np.median(decisive.area[decisive.changed])),
    }


if __name__ == "__main__":
    where, ledger = folders(__doc__), Ledger(__file__)
    for seed in range(3):
        for kind in SIDES:
            for name in ("flowers", "clothing"):
                ledger.run((name, kind, seed), removals, name, kind, seed, *where)
