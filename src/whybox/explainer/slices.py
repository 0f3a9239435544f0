"""Where a model errs most: slices of one or two concepts, found on one half of the inputs.

Their figures are those of the other half, which must confirm them. A slice may be hard for any model, so it
says nothing of why the model errs.
"""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from whybox.engine.engine import all_values
from whybox.engine.fit import Fit
from whybox.maths.blame import FALSE_BLAME
from whybox.maths.magnitudes import FEWEST_NAMED
from whybox.outputs.numbers import MOST_LISTED


def slices(fit: Fit, codes: np.ndarray, loss: np.ndarray) -> list[dict[str, Any]]:
    """Each has its `slice` in words, its `inputs`, and the mean `loss` in it and `elsewhere`."""
    concept, code = all_values(fit.vocabulary.sizes)
    first = np.random.default_rng(0).permutation(len(loss)) % 2 == 0
    holds, count = codes[:, concept] == code, first.sum()
    sought = 1.0 * holds[first]
    sizes, sums = sought.T @ sought, sought.T * (loss[first] - loss[first].mean()) @ sought
    score = sums / np.sqrt((sizes * (count - sizes)).clip(1)) * (sizes >= FEWEST_NAMED)
    single = np.diag(score)  # a pair must say more than either of its halves
    score = np.triu(score * (score > np.maximum.outer(single, single)), 1) + np.diag(single)
    best = np.argsort(-score, axis=None, kind="stable")[: min(2 * MOST_LISTED, np.sum(score > 0))]
    found, told = [], np.zeros(len(loss), bool)
    for pair in np.transpose(np.unravel_index(best, score.shape)):
        inside = holds[:, pair].all(axis=1) & ~first
        own, rest = loss[inside], loss[~inside & ~first]
        if min(len(own), len(rest)) < FEWEST_NAMED or told[inside].mean() > 0.8:
            continue
        margin = stdtrit(len(own) - 1, 1 - FALSE_BLAME) * np.sqrt(
            own.var() / len(own) + rest.var() / len(rest)
        )
        if own.mean() - rest.mean() > margin:
            name = " and ".join(fit.state(concept[at], code[at]) for at in np.unique(pair))
            found.append({"slice": name, "inputs": len(own), "loss": own.mean(), "elsewhere": rest.mean()})
            told |= inside
    return found[:MOST_LISTED]
