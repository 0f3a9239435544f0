"""Are a difference between two models, and a proxy behind a gap between groups, found where planted?"""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import whybox as wb
from benchmarks.ledger import Ledger

NAMES = list("abcde")
ROWS, ASKED = 3000, 2000
# How many columns a concept shifts, by 2, and their noise.
KINDS = {
    "rules": (1, 0.3),
    "labels, on four noisy columns": (4, 1.0),
    "labels, on two clear columns": (2, 0.4),
}


class World:
    """Five concepts, each of which shifts some columns. The proxy is far commoner in one group."""

    def __init__(self, kind, seed):
        self.kind, (self.width, self.noise) = kind, KINDS[kind]
        self.rng = rng = np.random.default_rng(seed)
        self.special, self.decoy = rng.choice(len(NAMES), 2, replace=False)
        self.weights = rng.uniform(0.4, 0.8, len(NAMES)) * rng.choice([-1, 1], len(NAMES))
        self.weights[self.decoy] = 0
        self.rates = rng.uniform(0.35, 0.65, len(NAMES)) + rng.uniform(-0.06, 0.06, (2, len(NAMES)))
        # The decoy differs between the groups as much as the proxy, but the model is blind to it.
        self.rates[:, [self.special, self.decoy]] = [[0.2], [0.8]]

    def draw(self, count):
        group = (self.rng.random(count) < 0.4).astype(int)
        held = (self.rng.random((count, len(NAMES))) < self.rates[group]).astype(int)
        return group, held, self.rng.normal(0, self.noise, (count, self.width * len(NAMES)))

    def table(self, held, noise):
        columns = [f"{name}{at}" for name in NAMES for at in range(self.width)]
        return pd.DataFrame(2 * held.repeat(self.width, axis=1) - 1 + noise, columns=columns)

    def model(self, weights):
        return lambda X: expit(X.to_numpy() @ weights.repeat(self.width) / self.width)

    def explainer(self, model, seed):
        _, held, noise = self.draw(ROWS)
        rules = {name: f"{name}0 > 0" for name in NAMES}
        concepts = rules if self.kind == "rules" else pd.DataFrame(held, columns=NAMES)[:1000]
        return wb.ConceptSCM(model, [], random_state=seed).fit(self.table(held, noise), concepts)

    def trained(self, weights):
        X = self.table(*self.draw(20_000)[1:])
        return LogisticRegression().fit(X, self.rng.random(len(X)) < self.model(weights)(X))


def two_models(kind, models, seed):
    world = World(kind, seed)
    make, changed = world.model if models == "formulas" else world.trained, world.weights.copy()
    changed[world.special] = 0
    model, other = make(world.weights), make(changed)
    scm, X = world.explainer(model, seed), world.table(*world.draw(ASKED)[1:])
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
    world = World(kind, seed)
    model = world.model(world.weights)
    scm, (group, held, noise) = world.explainer(model, seed), world.draw(ASKED)
    X = world.table(held, noise).assign(group=group)
    found = scm.gaps(X, "group").query("`class` == 1")
    own = found.set_index("concept").loc[NAMES[world.special]]
    return {
        "first": found.concept.iloc[0] == NAMES[world.special],
        "share": own.share,
        "true_share": true_share(world, model, group, held, noise),
        "covered": bool(own.lower <= true_share(world, model, *world.draw(200_000)) <= own.upper),
        "decoy": abs(found.set_index("concept").share[NAMES[world.decoy]]),
    }


def true_share(world, model, group, held, noise):
    """With each row's own noise, and the proxy drawn again at the rate of both groups together."""
    rate, special = held[:, world.special].mean(), np.arange(len(NAMES)) == world.special
    off, on = (model(world.table(np.where(special, value, held), noise)) for value in (0, 1))
    scores = model(world.table(held, noise)), rate * on + (1 - rate) * off
    before, after = (each[group == 1].mean() - each[group == 0].mean() for each in scores)
    return 1 - after / before


if __name__ == "__main__":
    ledger = Ledger(__file__)
    for seed in range(10):
        for kind in KINDS:
            for models in ("formulas", "trained"):
                ledger.run(["models", kind, seed, models], two_models, kind, models, seed)
            ledger.run(["proxy", kind, seed], proxy, kind, seed)
