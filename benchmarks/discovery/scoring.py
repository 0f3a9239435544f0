"""The figures of one fit on held-out images, the paste baseline, and a sheet of edits to look at."""

import resource
import time
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.neighbors import NearestNeighbors

import whybox as wb
from whybox.domains.image import metrics
from whybox.domains.image.images import as_images
from whybox.maths import patterns

SHEETS = Path(__file__).parents[2] / "docs/pictures"


def timed_fit(model, images, seed, **settings):
    start = time.process_time()
    finder = wb.ConceptDiscovery(model, random_state=seed, verbose=False, **settings).fit(images)
    return finder, {
        "seconds": time.process_time() - start,
        "queries": finder.record_.queries,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
        "descriptions": finder.descriptions_,
    }


def score(finder, train, test, sheet=None, brief=False):
    """The witnesses are up to 2,400 of the fit's images that no loss saw, at full size."""
    flips = finder.flips(test)
    reserved = as_images(train)[finder.holdout_[:2400]].pixels
    labels = finder.answer_pixels(reserved).argmax(1)
    rows, concepts = np.nonzero(flips.claims >= 0)
    switches, classes = flips.concepts.to_numpy(), len(flips.classes)
    shares = patterns.transition_shares(
        switches, flips.decoded_before.argmax(1), flips.decoded_after.argmax(2), classes
    )
    figures = {
        "concepts": switches.shape[1],
        "coverage": float((flips.claims >= 0).any(1).mean()),
        "tte": patterns.total_transition_effect(shares),
        "transitions": shares.round(3).tolist(),
    }
    if len(rows) == 0:
        return figures
    if sheet:
        draw_sheet(flips, sheet)
    images, targets = flips.images[rows], flips.claims[rows, concepts]

    figures |= judge(
        images, flips.edits[rows, concepts], flips.after[rows, concepts], targets, reserved, labels
    )
    if brief:
        return figures
    pasted = paste(finder, train, images, targets)
    figures["findings"] = findings(finder, test[:500])
    return figures | {"paste": judge(images, pasted, finder.answer_pixels(pasted), targets, reserved, labels)}


def judge(images, edits, answers, targets, reserved, labels):
    return {
        "confirmed": float((answers.argmax(1) == targets).mean()),
        "witness": float((metrics.witness_votes(edits, reserved, labels) == targets).mean()),
        "one_way": float(np.nanmean(metrics.one_way(images, edits))),
        "size": float(np.nanmedian(metrics.relative_size(images, edits, targets, reserved, labels))),
    }


def findings(finder, test):
    return sorted({f"{each.severity}: {each.code}" for each in wb.audit(finder, test).findings})


def paste(finder, train, images, targets):
    """No concept at all: the mean of the three nearest training images of the target class."""
    pool = as_images(train)[np.setdiff1d(np.arange(len(train)), finder.holdout_)[:2400]].pixels
    labels, pasted = finder.answer_pixels(pool).argmax(1), images.copy()
    for target in np.unique(targets):
        others, rows = pool[labels == target], targets == target
        search = NearestNeighbors(n_neighbors=3).fit(metrics.flat(others))
        pasted[rows] = others[search.kneighbors(metrics.flat(images[rows]))[1]].mean(1)
    return pasted


def draw_sheet(flips, path, columns=18):
    """Per concept, the first images with a claimed flip: the image, its edit, and the difference."""
    strips = []
    for concept in np.flatnonzero((flips.claims >= 0).sum(0) >= columns):
        rows = np.flatnonzero(flips.claims[:, concept] >= 0)[:columns]
        image, edit = (
            each.transpose(0, 2, 3, 1) for each in (flips.images[rows], flips.edits[rows, concept])
        )
        change = (edit - image).mean(3, keepdims=True) * (1 if image.shape[3] == 1 else 3)
        difference = change.clip(0, 1) * (0.2, 0.6, 1) + (-change).clip(0, 1) * (1, 0.5, 0)
        strips += [np.hstack(list(each * np.ones(3))) for each in (image, edit, difference)]
        strips.append(np.ones_like(strips[-1][:3]))
    picture = Image.fromarray((np.vstack(strips[:-1]) * 255).astype(np.uint8))
    scale = 1152 / picture.width
    picture.resize((1152, round(picture.height * scale)), Image.Resampling.NEAREST).save(path, optimize=True)
