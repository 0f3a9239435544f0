"""0.5% positives among a million rows, with labels only on the 2,000 highest scores."""

from functools import lru_cache

import numpy as np

import whybox as wb
from benchmarks.ledger import Ledger


@lru_cache(maxsize=1)
def world_of(seed):
    return wb.samples.planted("rare", n_rows=1_000_000, n_test=20_000, random_state=seed)


def measure(seed, logged):
    world = world_of(seed)
    alerts = world.concepts.iloc[np.argsort(-world.scores[:, 1])[:2000]]
    scm = wb.ConceptSCM(None if logged else world.model, world.graph, random_state=seed)
    scm.fit(world.X, alerts, scores=world.scores if logged else None)
    effects = scm.effects(world.X_test, scores=world.scores_test if logged else None)
    found = effects[(effects["kind"] == "total") & (effects["class"] == 1)].set_index("concept")
    truth = {
        name: (world.true_what_if({name: 1}) - world.true_what_if({name: 0}))[:, 1].mean()
        for name in found.index
    }
    largest = sorted(truth, key=lambda name: -abs(truth[name]))[:3]
    return {
        "concepts": largest,
        "truth": [truth[name] for name in largest],
        "found": found["effect"][largest].tolist(),
        "worst_relative_error": max(abs(found["effect"][name] / truth[name] - 1) for name in largest),
        "covered": sum(bool(found["lower"][name] <= truth[name] <= found["upper"][name]) for name in largest),
        "selection_noted": any("chosen by their score" in note for note in scm.notes_),
    }


if __name__ == "__main__":
    ledger = Ledger(__file__)
    for seed in range(3):
        for setting in ("model", "scores"):
            ledger.run([seed, setting], measure, seed, setting == "scores")
