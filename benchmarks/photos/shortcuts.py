"""Marks at random places on half of one class, for two models that read them and one that does not."""

import numpy as np
from scipy.stats import entropy
from sklearn.metrics import balanced_accuracy_score

from benchmarks.ledger import Ledger
from benchmarks.photos.fits import FITTED, fit, folders
from benchmarks.photos.marks import MARKS
from benchmarks.photos.worlds import shortcut

TESTED = 200  # test images without the mark; all that have it are tested
ON_MARK = 0.25  # the least overlap at which a concept is taken to be the mark


def overlap(masks, truth):
    """Mean intersection over union, on the images that have the mark. A missed one counts as 0."""
    marked = truth.any((1, 2))
    return float(((masks & truth).sum((1, 2))[marked] / (masks | truth).sum((1, 2))[marked]).mean())


def flow_in(box, finder, name, images):
    """The concept's flow to another model, which a fit on that model does not report if it drops it."""
    share = finder.transform(images)[name].mean()
    edits = (finder.what_if(images, {name: value}).inputs for value in (0, 1))
    means, weights = np.array([box.predict_proba(each).mean(0) for each in edits]), [1 - share, share]
    return float(entropy(weights @ means) - weights @ entropy(means, axis=1))


def found(mark, kind, reader, seed, data, cache):
    world = shortcut(mark, kind, data, cache)
    box, marked = getattr(world, reader), world.masks.any((1, 2))
    finder, figures = fit(box, world.task.train[:FITTED], seed, cache)
    rows = marked | (np.cumsum(~marked) <= TESTED)
    places = finder.locate(world.task.test[rows])
    overlaps = {name: overlap(masks, world.masks[rows]) for name, masks in places.items()}
    name = max(overlaps, key=overlaps.get, default=None)
    figures |= {"swayed": world.swayed(box), "ignored": [each.description for each in finder.ignored_]}
    if overlaps.get(name, 0) < ON_MARK:
        return figures | {"rank": None, "nearest overlap": overlaps.get(name, 0)}
    return figures | {
        "rank": finder.concept_names_.index(name) + 1,
        "read": balanced_accuracy_score(marked[rows], places[name].any((1, 2))),
        "overlap": overlaps[name],
        "flow": float(finder.flows_[name]),
        "blind flow": flow_in(world.blind, finder, name, world.task.test[:100]),
        "worth a look": finder.removals_.loc[name, "worth_a_look"],
    }


def runs_of(reader, seeds=10):
    """The seeds take the marks in turn."""
    return [(list(MARKS)[at % 3], "vit" if at in (3, 4, 5) else "resnet", reader, at) for at in range(seeds)]


if __name__ == "__main__":
    where, ledger = folders(__doc__), Ledger(__file__)
    runs = [*runs_of("reads"), *runs_of("needs"), *runs_of("blind", len(MARKS))]
    for run in sorted(runs, key=lambda run: run[-1]):  # those of one seed share their parts
        ledger.run(run, found, *run, *where)
