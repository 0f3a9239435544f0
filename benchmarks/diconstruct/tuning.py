"""The published variants, tuned on a planted world's validation rows, beside the untuned default.

A user could tune only for fidelity. This is kinder: it picks the settings whose true mean effects are best.
"""

import numpy as np

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.scm.planted import MAIN_WORLDS, world_of
from benchmarks.scm.worlds import retested

TRIALS = 12
CLAMPS = (1e-7, 1e-4, 1e-3, 0.01, 0.05, 0.15)


def drawn(trial):
    """γ spans the authors' range, and β, which they do not give, as wide a one. L and N are theirs too."""
    rng = np.random.default_rng(trial)
    return {
        "independence": [0.0, 0.03, 1.0, 10.0][trial % 4],
        "concept_weight": [0.1, 10.0, 1.0][trial % 3],
        "shared_layers": int(rng.integers(2, 4)),
        "concept_layers": int(rng.integers(2, 5)),
    }


def measure(name, mechanism, trial):
    world, settings = world_of(name, 0.5, 0), drawn(trial)
    scm = wb.ConceptSCM(world.model, world.graph, mechanism=mechanism, random_state=0, **settings)
    state, validation = scm.fit(world.X, world.concepts).to_state(), retested(world, 500, random_state=1)

    def clamped(clamp):
        state["fitted"]["causal"]["clamp"] = clamp  # training never uses it, so one fit serves every clamp
        return wb.ConceptSCM.from_state(state, world.model)

    errors = {clamp: wb.evaluate(clamped(clamp), validation)["mean_effect_error"] for clamp in CLAMPS}
    best = min(errors, key=errors.get)
    return {"settings": settings | {"clamp": best}, "validation": errors[best]} | wb.evaluate(
        clamped(best), world
    )


if __name__ == "__main__":
    ledger = Ledger(__file__)
    for name in MAIN_WORLDS:
        for trial in range(TRIALS):
            for mechanism in ("global", "local"):
                ledger.run([name, mechanism, trial], measure, name, mechanism, trial)
