"""Digits, letters and clothes, with black boxes that can only be called: three seeds each."""

from functools import cache

import numpy as np

from benchmarks.discovery.scoring import SHEETS, score, timed_fit
from benchmarks.discovery.tasks import CONCEPTS, black_box, load_task
from benchmarks.ledger import Ledger, data_folder

SEEDS = range(3)
CASES = [(name, "cnn") for name in CONCEPTS] + [("digits", "forest")]


@cache
def prepared(name, kind, data):
    task = load_task(name, data)
    test = task.test[np.random.default_rng(0).permutation(len(task.test))[:1000]]
    return black_box(kind, task), task.train, test


def measure(name, kind, seed, data):
    model, train, test = prepared(name, kind, data)
    finder, cost = timed_fit(model, train, seed, n_concepts=CONCEPTS[name])
    return score(finder, train, test, SHEETS / f"{name}.png" if (kind, seed) == ("cnn", 0) else None) | cost


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for seed in SEEDS:
        for name, kind in CASES:
            ledger.run((name, kind, seed), measure, name, kind, seed, data)
