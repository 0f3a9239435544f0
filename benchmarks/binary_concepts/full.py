"""The published recipe in full on each task, beside the default on the same classifier."""

import argparse
import math
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import median

import whybox as wb
from benchmarks.binary_concepts.pictures import draw_gallery
from benchmarks.binary_concepts.setting import RECIPES, full_setting
from benchmarks.discovery.scoring import score, timed_fit
from benchmarks.discovery.tasks import CACHE, CONCEPTS
from benchmarks.ledger import Ledger
from whybox.discovery.fitting import MOST_RESERVED


def published(name, data):
    box, train, _, accuracy = full_setting(name, data)
    recipe, checkpoint = RECIPES[name], CACHE / f"{name}.checkpoint"
    resumed = checkpoint.exists()
    finder, cost = timed_fit(box, train, 0, n_concepts=CONCEPTS[name], recipe=recipe, checkpoint=checkpoint)
    wb.save(finder, CACHE / f"{name}-published.whybox")
    return cost | {"accuracy": accuracy, "samples": recipe.flow_samples, "resumed": resumed}


def published_figures(name, data):
    box, train, test, _ = full_setting(name, data)
    finder = wb.load(CACHE / f"{name}-published.whybox", box)
    draw_gallery(finder, test[:300], f"published-{name}")
    return score(finder, train, test, brief=True)


def default(name, data):
    box, train, test, _ = full_setting(name, data)
    finder, cost = timed_fit(box, train, 0, n_concepts=CONCEPTS[name])
    return score(finder, train, test, brief=True) | cost


def step_time(samples, data):
    """The median of a few steps of `recipe="paper"`, from which a whole fit's time follows."""
    box, train, _, _ = full_setting("digits", data)
    times = []

    def clock(off, on):
        times.append(time.process_time())
        return 0 * on.sum()

    recipe = replace(RECIPES["digits"], flow_samples=samples, most_images=500)
    timed_fit(box, train, 0, n_concepts=2, recipe=recipe, steps=7, regularizers=[clock])
    steps = recipe.epochs * math.ceil((len(train) - MOST_RESERVED) / recipe.batch)
    return {"steps": steps, "step_seconds": median(later - earlier for earlier, later in pairwise(times))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tasks", nargs="+", default=list(RECIPES), choices=RECIPES)
    arguments = parser.parse_args()
    for name in arguments.tasks:
        ledger = Ledger(__file__, f"full-{name}")
        ledger.run(["default"], default, name, arguments.data)
        for samples in (100, 10) if name == "digits" else ():
            ledger.run(["step", samples], step_time, samples, arguments.data)
        ledger.run(["published"], published, name, arguments.data)
        ledger.run(["published figures"], published_figures, name, arguments.data)


if __name__ == "__main__":
    main()
