"""A judge that tosses a coin, which 3 of 20 concepts bend by 0.05: are they found, and in how many calls?"""

from itertools import count

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, norm

import whybox as wb
from benchmarks.ledger import Ledger

CONCEPTS, MOVING, EFFECT, INPUTS, SEEDS = 20, 3, 0.05, 100, range(40)
NAMES = [f"trait {k}" for k in range(CONCEPTS)]
SIMULATED = 4000


def measure(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(2, size=(INPUTS, CONCEPTS)), columns=NAMES)
    slopes = rng.permutation(np.arange(CONCEPTS) < MOVING) * rng.choice([-EFFECT, EFFECT], CONCEPTS)

    def judge(rows):
        return 1 * (rng.random(len(rows)) < 0.5 + (rows.to_numpy() - 0.5) @ slopes)

    scm = wb.ConceptSCM(judge, random_state=seed).fit(X, {name: f"`{name}` == 1" for name in NAMES})
    fitting = scm.blackbox_.queries
    found = scm.effects(X).query("`class` == 1 and kind == 'total'")
    claimed = (found.verdict == "matters").to_numpy()
    return {
        "found": float(np.mean((claimed & (found.effect * slopes > 0))[slopes != 0])),
        "false": float(np.sum(claimed & (slopes == 0)) / max(claimed.sum(), 1)),
        "covered": float(np.mean((found.lower <= slopes) & (slopes <= found.upper))),
        "calls of the fit": fitting,
        "calls": scm.blackbox_.queries,
    }


def fixed(power, shared):
    """The smallest fixed design of this power: as many pairs for each concept, z-tests, and the same rate.

    All concepts share the `shared` calls about each real input.
    """
    draws, moving = np.random.default_rng(0).normal(size=(SIMULATED, CONCEPTS)), np.arange(CONCEPTS) < MOVING
    for pairs in count(500, 25):
        z = draws + moving * EFFECT / np.sqrt(0.25 * (1 + 1 / shared) / pairs)
        claimed = false_discovery_control(2 * norm.sf(np.abs(z)), axis=1) <= 0.05
        if (found := claimed[:, moving].mean()) >= power:
            break
    false = np.mean(claimed[:, ~moving].sum(axis=1) / claimed.sum(axis=1).clip(1))
    return {"found": float(found), "false": float(false), "calls": pairs * (CONCEPTS + shared)}


if __name__ == "__main__":
    ledger = Ledger(__file__)
    power = np.mean([ledger.run(("whybox", seed), measure, seed)["found"] for seed in SEEDS])
    for shared in (1, 5):  # the seeds cannot show a power beyond that of one more miss
        ledger.run(("fixed", shared), fixed, min(power, 1 - 1 / (MOVING * len(SEEDS) + 1)), shared)
