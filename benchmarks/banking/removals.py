"""All 77 classes: how often removing up to two concepts changes the class, and what a fit costs."""

from functools import cache
from itertools import product

import numpy as np

import whybox as wb
from benchmarks.banking.tasks import FITTED, MODELS, SEEDS, table
from benchmarks.ledger import Ledger, data_folder
from benchmarks.speed.measuring import timed

TESTED = {"TF-IDF": 1000, "MiniLM": 400}  # each seed has test texts of its own


@cache
def black_box(data, model):
    train = table(data, "train")
    return MODELS[model](list(train.text), train.category)


def measure(data, model, seed):
    box, texts = black_box(data, model), table(data, "train").text.sample(FITTED, random_state=seed)
    test = table(data, "test").sample(frac=1, random_state=0)[seed * TESTED[model] :][: TESTED[model]]
    finder = wb.ConceptDiscovery(box, random_state=seed, verbose=False)
    cost = timed(lambda: finder.fit(texts))
    found = finder.decisive(test.text, most=2, sufficient=False)
    answers = finder.classes_[found.before.argmax(axis=1)]
    return cost | {
        "queries": finder.record_.queries,
        "accuracy": float(np.mean(answers == test.category)),
        "concepts": len(finder.flows_),
        "flagged": int((finder.removals_.worth_a_look != "").sum()),
        "classes with a concept": finder.removals_.goes_with.nunique(),
        "classes with a reason": len(set(answers[found.counts])),
        "changed": float(found.changed.mean()),
        "control": float(found.control_changed.mean()),
        "counts": float(found.counts.mean()),
        "area": float(np.median(found.area[found.changed])),
    }


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for key in [*product(["TF-IDF"], SEEDS), ("MiniLM", 0)]:
        ledger.run(key, measure, data, *key)
