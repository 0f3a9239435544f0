"""Marks at random places on half of one class, for models that read them and one that does not."""

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from benchmarks.ledger import Ledger
from benchmarks.photos.fits import draw_gallery, fit, folders
from benchmarks.photos.marks import MARKS
from benchmarks.photos.worlds import shortcut

TESTED = 200  # test images without the mark; all that have it are tested
ON_MARK = 0.25  # the least overlap at which a concept is taken to be the mark


def overlap(masks, truth):
    """Mean intersection over union, on the images that have the mark. A missed one counts as 0."""
    marked = truth.any((1, 2))
    return float(((masks & truth).sum((1, 2))[marked] / (masks | truth).sum((1, 2))[marked]).mean())


def found(mark, kind, reader, seed, data, cache):
    world = shortcut(mark, kind, data, cache)
    box, marked = getattr(world, reader), world.masks.any((1, 2))
    finder, figures = fit(box, world.task.train, seed, cache)
    draw_gallery(finder, world.task.train[finder.holdout_], cache, mark, kind, reader, seed)
    rows = marked | (np.cumsum(~marked) <= TESTED)
    places = finder.locate(world.task.test[rows])
    overlaps = {name: overlap(masks, world.masks[rows]) for name, masks in places.items()}
    name = max(overlaps, key=overlaps.get)
    figures |= {"swayed": world.swayed(box), "ignored": [str(each) for each in finder.ignored_]}
    if overlaps[name] < ON_MARK:
        return figures | {"rank": None, "nearest overlap": overlaps[name]}
    return figures | {
        "rank": finder.concept_names_.index(name) + 1,
        "read": balanced_accuracy_score(marked[rows], places[name].any((1, 2))),
        "overlap": overlaps[name],
        "flow": float(finder.flows_[name]),
        "worth a look": finder.removals_.loc[name, "worth_a_look"],
    }


if __name__ == "__main__":
    where, ledger = folders(__doc__), Ledger(__file__)
    for seed in range(10):
        kind = "vit" if seed % 4 == 1 else "resnet"
        for mark in MARKS:
            for reader in ("only", "blind", "reads") if seed < 2 else ("only",):
                ledger.run((mark, kind, reader, seed), found, mark, kind, reader, seed, *where)
