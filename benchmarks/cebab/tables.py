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
    yield (
        "From, to",
        "Right sign",
        "Ours over theirs, median",
        "Within the interval",
        "Median width, over the effect",
    )
    table = pd.DataFrame([each for run in stored("cebab/effects").values() for each in run["effects"]])
    for name, part in [*table.groupby(table["values"].str.join(", ")), ("all", table)]:
        yield (
            name,
            count(np.sign(part.effect) == np.sign(part.people)),
            f"{(part.effect / part.people).median():.2f}",
            count(part.people.between(part.lower, part.upper)),
            f"{((part.upper - part.lower) / part.people.abs()).median():.2f}",
        )


def judged():
    yield "Edits, and their judge", "Set the aspect", "Keep the others", "Both", "Grammatical"
    read = pd.DataFrame(stored("cebab/reading")["model-labelled"]["edits"])
    shares = read.set, read.kept, read.set & read.kept, read.grammatical
    yield "whybox's; a language model (model-labelled)", *(f"{each.mean():.0%}" for each in shares)
    table = runs("cebab/judged", "seed")
    for writer in ("whybox", "people"):
        yield f"{writer}'s; a classifier", *(f"{e:.0%}" for e in pd.DataFrame(list(table[writer])).mean()), ""


def speed():
    yield "Method", "Fit", "Peak memory", "Texts a second", "Queries a text"
    names = {"named": "whybox, four aspects", "discovered": "whybox, discovery", "shap": "SHAP, partition"}
    for key, run in stored("cebab/speed").items():
        fit = (f"{run['seconds']:.0f} s", f"{run['peak_mb'] / 1024:.1f} GB") if key != "shap" else ("", "")
        yield names[key], *fit, f"{run['a second']:.1f}", f"{run['queries a text']:.0f}"
