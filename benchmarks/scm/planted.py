"""What-ifs on planted worlds: the default in three settings, the published variants, and the floor."""

import argparse
from functools import cache
from itertools import product

import numpy as np

import whybox as wb
from benchmarks.ledger import Ledger

MAIN_WORLDS = ("confounded", "interaction", "outside")
SETTINGS = ("model, labels at hand", "model, 10% labelled", "scores, labels at hand")
PUBLISHED = {
    "global": {"mechanism": "global"},
    "local": {"mechanism": "local"},
    "global, independence": {"mechanism": "global", "independence": 1.0},
    "local, independence": {"mechanism": "local", "independence": 1.0},
}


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
        return self.world.expected_what_if(changes, draws=16)


def floor(name, noise, seed):
    world = world_of(name, noise, seed)
    return wb.evaluate(Floor(world), world)


def main():
    methods = [*SETTINGS, "floor", *PUBLISHED]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", nargs="+", default=MAIN_WORLDS, choices=wb.samples.WORLDS)
    parser.add_argument("--methods", nargs="+", default=methods, choices=methods)
    parser.add_argument("--noise", nargs="+", default=[0.5, 1.0], type=float)
    parser.add_argument("--seeds", default=5, type=int)
    arguments, ledger = parser.parse_args(), Ledger(__file__)
    for noise in arguments.noise:
        for case in product(arguments.worlds, [noise], range(arguments.seeds)):
            for method in arguments.methods:
                if method in SETTINGS:
                    ledger.run([*case, method], default, *case, method)
                elif method == "floor":
                    ledger.run([*case, method], floor, *case)
                else:
                    ledger.run([*case, method], published, *case, PUBLISHED[method])


if __name__ == "__main__":
    main()
