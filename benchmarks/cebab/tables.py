"""The tables about named concepts of text."""

import numpy as np
import pandas as pd

from benchmarks.formats import count, span
from benchmarks.ledger import runs, stored

BOXES = {"minilm": "MiniLM", "tfidf": "TF-IDF"}
METHODS = {
    "nothing": "nothing changes",
    "approximate": "approximate counterfactuals",
    "s_learner": "S-learner",
    "whybox": "whybox",
}


def ratios(box, labelled="all"):
    """For each seed, whybox's L2 error over the S-learner's."""
    own = runs("cebab/errors", "box", "labelled", "seed").query("box == @box and labelled == @labelled")
    return own.whybox.str["l2"] / own.s_learner.str["l2"]


def errors():
    yield "Method", *BOXES.values()
    table = runs("cebab/errors", "box", "labelled", "seed").query("labelled == 'all'")
    for method, name in METHODS.items():
        means = (pd.DataFrame(list(table[method][table.box == box])).mean() for box in BOXES)
        yield name, *("; ".join(f"{each:.3f}" for each in mean) for mean in means)
    yield "whybox's L2 over the S-learner's", *(span(ratios(box)) for box in BOXES)
    yield "the same, where only whybox has just 200 labels", *(span(ratios(box, "200")) for box in BOXES)


def effects():
    table = pd.DataFrame([each for run in stored("cebab/effects").values() for each in run["effects"]])
    signs, size = np.sign(table.effect) == np.sign(table.people), (table.effect / table.people).median()
    width = ((table.upper - table.lower) / table.people.abs()).median()
    return (
        f"{count(signs)} have the sign of people's edits, at a median {size:.2f} of their size. "
        "Intervals are "
        f"{width:.2f} of that size wide, and hold people's in "
        f"{count(table.people.between(table.lower, table.upper))}"
    )


def judged():
    read = pd.DataFrame(stored("cebab/reading")["model-labelled"]["edits"])
    table = runs("cebab/judged", "seed")
    ours, people = (pd.DataFrame(list(table[writer])).mean().iloc[-1] for writer in ("whybox", "people"))
    return (
        f"{(read.set & read.kept).mean():.0%} of {len(read)} edits set their aspect and keep the others, and "
        f"{read.grammatical.mean():.0%} are grammatical. A classifier gives {ours:.0%}, and "
        f"{people:.0%} to people's"
    )


def speed():
    own = stored("cebab/speed")
    named, found, shap = own["named"], own["discovered"], own["shap"]
    return (
        f"Four aspects take {named['seconds']:.0f} s to fit, and explain {named['a second']:.1f} texts a "
        f"second; discovery takes {found['seconds']:.0f} s, and explains {found['a second']:.0f}; "
        f"SHAP explains {shap['a second']:.1f}"
    )
