"""What-ifs on planted worlds: the default in three settings, the published method, and the floor."""

from functools import cache
from itertools import product

import numpy as np

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.scm.worlds import expected_what_if

MAIN_WORLDS = ("confounded", "interaction", "outside")
SETTINGS = ("model, labels at hand", "model, 10% labelled", "scores, labels at hand")


@cache
def world_of(name, noise, seed):
    return wb.samples.planted(name, noise=noise, random_state=seed)


def true_effects(world):
    """(concept, value) -> the mean score of each class under that intervention."""
    values = world.concept_values
    return {(name, v): world.true_what_if({name: v}).mean(axis=0) for name in values for v in values[name]}


def default(name, noise, seed, setting):
    world = world_of(name, noise, seed)
    labels, logged = "at hand" in setting, setting.startswith("scores")
    concepts = world.concepts if labels else world.concepts.sample(frac=0.1, random_state=seed)
    scm = wb.ConceptSCM(
        None if logged else world.model, world.graph, context=world.context, random_state=seed
    )
    scm.fit(world.X, concepts, scores=world.scores if logged else None)
    effects = scm.effects(
        world.X_test,
        concepts=world.concepts_test if labels else None,
        scores=world.scores_test if logged else None,
    )
    effects = effects[(effects["kind"] == "total") & (effects["class"] == scm.classes_[-1])]
    # The decoy's interval is often the single point 0, which would flatter the coverage.
    effects, means = effects[effects["concept"] != world.decoy], true_effects(world)
    truth = np.array(
        [
            (means[c, v] - means[c, scm.references_[c]])[-1]
            for c, v in effects[["concept", "value"]].to_numpy()
        ]
    )
    return wb.evaluate(scm, world, labels=labels, scores=logged) | {
        "intervals": len(truth),
        "covered": int(((effects["lower"] <= truth) & (truth <= effects["upper"])).sum()),
        "width": float((effects["upper"] - effects["lower"]).mean()),
    }


def published(name, noise, seed, settings):
    world = world_of(name, noise, seed)
    return wb.evaluate(
        wb.ConceptSCM(world.model, world.graph, random_state=seed, **settings).fit(world.X, world.concepts),
        world,
    )


class Floor:
    def __init__(self, world):
        self.world = world

    def transform(self, X):
        return self.world.concepts_test

    def what_if(self, X, changes):
        return expected_what_if(self.world, changes, draws=16)


def floor(name, noise, seed):
    world = world_of(name, noise, seed)
    return wb.evaluate(Floor(world), world)


if __name__ == "__main__":
    ledger = Ledger(__file__)
    for name, seed in product(MAIN_WORLDS, range(5)):
        case = name, 0.5, seed
        for setting in SETTINGS:
            ledger.run([*case, setting], default, *case, setting)
        ledger.run([*case, "floor"], floor, *case)
        ledger.run([*case, "local"], published, *case, {"mechanism": "local"})
        ledger.run([name, 1.0, seed, SETTINGS[1]], default, name, 1.0, seed, SETTINGS[1])
