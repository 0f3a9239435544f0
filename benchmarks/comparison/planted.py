"""Are a difference between two models, and a proxy behind a gap between groups, found where planted?"""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import whybox as wb
from benchmarks.ledger import Ledger

NAMES = list("abcde")
ROWS, ASKED = 3000, 2000
SIZE = 2.0  # how far a concept moves each of its two columns
NOISE = 0.4


class World:
    """Five concepts, each of which shifts two columns. The proxy is far commoner in one group."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.special, self.decoy = rng.choice(len(NAMES), 2, replace=False)
        self.weights = rng.uniform(0.2, 0.4, len(NAMES)) * rng.choice([-1, 1], len(NAMES))
        self.weights[self.decoy] = 0
        self.rates = rng.uniform(0.35, 0.65, len(NAMES)) + rng.uniform(-0.06, 0.06, (2, len(NAMES)))
        # The decoy differs between the groups as much as the proxy, but the model is blind to it.
        self.rates[:, [self.special, self.decoy]] = [[0.2], [0.8]]

    def draw(self, count):
        group = (self.rng.random(count) < 0.4).astype(int)
        held = (self.rng.random((count, len(NAMES))) < self.rates[group]).astype(int)
        return group, held, self.rng.normal(0, NOISE, (count, 2 * len(NAMES)))

    def table(self, held, noise):
        columns = [f"{name}{at}" for name in NAMES for at in (1, 2)]
        return pd.DataFrame(SIZE * (held.repeat(2, axis=1) - 0.5) + noise, columns=columns)

    def model(self, weights):
        return lambda X: expit(X.to_numpy() @ weights.repeat(2))

    def explainer(self, kind, model, seed):
        _, held, noise = self.draw(ROWS)
        rules = {name: f"{name}1 + {name}2 > 0" for name in NAMES}
        concepts = rules if kind == "rules" else pd.DataFrame(held, columns=NAMES)[:1000]
        return wb.ConceptSCM(model, [], random_state=seed).fit(self.table(held, noise), concepts)

    def trained(self, weights):
        X = self.table(*self.draw(20_000)[1:])
        return LogisticRegression().fit(X, self.rng.random(len(X)) < self.model(weights)(X))


def two_models(kind, models, seed):
    world = World(seed)
    make, changed = world.model if models == "formulas" else world.trained, world.weights.copy()
    changed[world.special] = 0
    model, other = make(world.weights), make(changed)
    scm, X = world.explainer(kind, model, seed), world.table(*world.draw(ASKED)[1:])
    found, itself = (wb.compare(scm, each, X, "log-odds") for each in (other, model))
    found = found[found["class"] == found["class"].iloc[-1]].set_index("concept")
    clear, planted = found[(found.lower > 0) | (found.upper < 0)], NAMES[world.special]
    size = found.difference.abs()
    return {
        "alone": list(clear.index) == [planted],
        "first": size.idxmax() == planted and planted in clear.index,
        "next_largest": size.drop(planted).max() / size[planted],
        "itself": float(itself[["difference", "lower", "upper"]].abs().max(axis=None)),
    }


def proxy(kind, seed):
    world = World(seed)
    model = world.model(world.weights)
    scm, (group, held, noise) = world.explainer(kind, model, seed), world.draw(ASKED)
    X = world.table(held, noise).assign(group=group)
    found = scm.gaps(X, "group").query("`class` == 1")
    own, truth = found.set_index("concept").loc[NAMES[world.special]], true_share(world, model)
    return {
        "first": found.concept.iloc[0] == NAMES[world.special],
        "share": own.share,
        "true_share": truth,
        "covered": bool(own.lower <= truth <= own.upper),
        "decoy": abs(found.set_index("concept").share[NAMES[world.decoy]]),
    }


def true_share(world, model):
    """On 400,000 new rows, with the proxy drawn again at the rate of both groups together."""
    group, held, noise = world.draw(400_000)
    evened = held.copy()
    evened[:, world.special] = world.rng.random(len(held)) < held[:, world.special].mean()
    scores = (model(world.table(each, noise)) for each in (held, evened))
    before, after = (each[group == 1].mean() - each[group == 0].mean() for each in scores)
    return 1 - after / before


if __name__ == "__main__":
    ledger = Ledger(__file__)
    for seed in range(10):
        for kind in ("rules", "labels"):
            for models in ("formulas", "trained"):
                ledger.run(["models", kind, seed, models], two_models, kind, models, seed)
            ledger.run(["proxy", kind, seed], proxy, kind, seed)
