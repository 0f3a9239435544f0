"""Telling whether logged scores are those of the model that was explained."""

import numpy as np
from scipy.stats import chi2

from whybox.domains.table.cells import scattered
from whybox.engine.engine import Engine
from whybox.maths.additive import one_hot
from whybox.maths.magnitudes import FEWEST_ROWS, SAMPLE


def is_of_another_model(engine: Engine) -> bool:
    """Whether a new fit would explain logged scores clearly better than the surrogate does.

    The surrogate may be shifted and flattened first, since inputs that were chosen by their score do that.
    """
    query = engine.query
    if query.scores is None or len(query) < FEWEST_ROWS:
        return False
    at = scattered(len(query), SAMPLE)
    linked, old = (
        engine.output.link(each[at]) for each in (query.scores, np.asarray(engine.world.predicted))
    )
    linked, old = linked - linked.mean(axis=0), old - old.mean(axis=0)
    left = linked - old * np.clip((old * linked).sum(axis=0) / (old**2).sum(axis=0).clip(1e-12), 0, 1.25)
    design = np.column_stack([np.ones(len(at)), one_hot(query.codes[at], engine.concepts.sizes)])
    weights, _, rank, _ = np.linalg.lstsq(design, left)
    gain = np.sum((design @ weights) ** 2)
    by_chance = chi2.isf(1e-6, rank) / len(at) * np.sum(left**2)
    return bool(gain > max(0.1 * np.sum(linked**2), by_chance, 1e-9))
