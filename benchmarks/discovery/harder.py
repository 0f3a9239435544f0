"""Ten digits, and white blood cells in colour: as they are, and with planted shortcuts."""

from dataclasses import replace

import numpy as np

import whybox as wb
from benchmarks.discovery.cells import load_cells
from benchmarks.discovery.quality import prepared
from benchmarks.discovery.scoring import SHEETS, findings, score, timed_fit
from benchmarks.discovery.tasks import black_box
from benchmarks.ledger import Ledger, data_folder

MARKED = 3  # monocytes
TINT = np.array([0, 0, 10])


def ten_digits(data):
    model, train, test = prepared("ten digits", "cnn", data)
    finder, cost = timed_fit(model, train, 0)
    return score(finder, train, test, SHEETS / "ten-digits.png") | cost


def cells(data):
    task, attributes = load_cells(data)
    finder, cost = timed_fit(black_box("cnn", task), task.train, 0)
    matches = (
        wb.match_concepts(finder, task.test, attributes).drop_duplicates("concept").sort_values("concept")
    )
    return (
        score(finder, task.train, task.test[:500], SHEETS / "cells.png")
        | cost
        | {"matches": matches.to_dict("records")}
    )


def tinted(images, rows, rng):
    return (images + rows[:, None, None, None] * TINT).clip(0, 255).astype(np.uint8)


def marked_anywhere(images, rows, rng):
    images = images.copy()
    for row in np.flatnonzero(rows):
        top, left = rng.integers(0, 58, 2)
        images[row, top : top + 6, left : left + 6] = (0, 160, 0)
    return images


def shortcut(plant, data):
    """One class carries the cue. Left to itself the CNN hardly uses it, so it is taught to."""
    task, rng = load_cells(data)[0], np.random.default_rng(0)
    train, test = (
        plant(task.train, task.labels == MARKED, rng),
        plant(task.test, task.test_labels == MARKED, rng),
    )
    rest = task.train[task.labels != MARKED]
    taught = np.concatenate([train, plant(rest, np.ones(len(rest), dtype=bool), rng)])
    lessons = np.concatenate([task.labels, np.full(len(rest), MARKED)])
    model = black_box("cnn", replace(task, name=plant.__name__, train=taught, labels=lessons))
    others = task.test[task.test_labels != MARKED][:500]
    swayed = model(plant(others, np.ones(len(others), dtype=bool), rng)).argmax(1) == MARKED
    finder, cost = timed_fit(model, train, 0)
    figures = wb.audit(finder, test[:500]).figures
    return cost | {
        "cue decides": float(swayed.mean()),
        "confirmed": figures.get("confirmed"),
        "changed": [figures[f"changed[{name}]"] for name in finder.concept_names_],
        "findings": findings(finder, test[:500]),
    }


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    ledger.run(("ten digits",), ten_digits, data)
    ledger.run(("cells",), cells, data)
    ledger.run(("cells", "tint"), shortcut, tinted, data)
    ledger.run(("cells", "mark anywhere"), shortcut, marked_anywhere, data)
