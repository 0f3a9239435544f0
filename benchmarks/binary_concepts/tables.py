"""The tables of docs/binary-concepts.md."""

import numpy as np

from benchmarks.binary_concepts.ablations import ABLATIONS, READINGS, SEEDS
from benchmarks.binary_concepts.steps import CHANGES
from benchmarks.discovery.tables import FIGURES, TITLES, cells_of
from benchmarks.ledger import runs, stored
from whybox.metrics.images import consistency

KEYS = ("tte", *FIGURES)


def full(tasks):
    yield "Task", "Classifier's accuracy", "Recipe", "TTE", *TITLES, "Minutes"
    for name in tasks.split(", "):
        table = stored(f"binary_concepts/full-{name}")
        theirs, ours = table["published"] | table["published figures"], table["default"]
        recipe = f"published, N_c = {theirs['samples']}"
        yield (
            name,
            f"{theirs['accuracy']:.3f}",
            recipe,
            *cells_of(theirs, KEYS),
            f"{theirs['seconds'] / 60:.0f}",
        )
        yield "", "", "default", *cells_of(ours, KEYS), f"{ours['seconds'] / 60:.1f}"


def readings():
    yield "Task", "Reading", "TTE", *TITLES
    for name, changes in READINGS.items():
        for change in ("as published", *changes):
            run = stored("binary_concepts/ablations")[f"{name} | {change} | 0"]
            yield name, change.replace("as published", "ours"), *cells_of(run, KEYS)


def ablations():
    yield (
        "Task",
        "Objective",
        "Runs",
        "Estimated flow",
        "TTE",
        "Confirmed",
        "One-way",
        "Consistency",
        "Of the best four",
    )
    table = runs("binary_concepts/ablations", "task", "change", "seed").sort_values("tte", ascending=False)
    for name in SEEDS:
        for change in ABLATIONS:
            part = table[(table["task"] == name) & (table["change"] == change)]
            shares = [np.array(each) for each in part["transitions"]]
            spreads = (f"{part[key].mean():.2f} ± {part[key].std():.2f}" for key in ("flow", "tte"))
            means = cells_of(part[["confirmed", "one_way"]].mean(), ("confirmed", "one_way"))
            best = f"{consistency(shares[:4]):.2f}" if len(shares) > 4 else ""
            yield (
                name,
                change.replace("*", "\\*"),
                len(part),
                *spreads,
                *means,
                f"{consistency(shares):.2f}",
                best,
            )


def baselines():
    yield "Method", "Coverage", "TTE", *TITLES
    for name, run in stored("binary_concepts/baselines")["letters"]["methods"].items():
        yield name, *cells_of(run, ("coverage", *KEYS))


def steps():
    yield "Task", "Recipe", "TTE", *TITLES
    table = stored("binary_concepts/steps")
    for name in SEEDS:
        for change in CHANGES:
            yield name, change, *cells_of(table[f"{name} | {change}"], KEYS)
