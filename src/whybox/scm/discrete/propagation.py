"""Abduct, act, predict: the concept patterns that an intervention may lead to, each with its chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whybox.maths.branches import first_of, thin
from whybox.maths.gumbel import transition
from whybox.maths.hashing import distinct, mix, row_keys, uniform
from whybox.scm.discrete.mechanisms import Mechanism

MOST_BRANCHES = 64  # up to here the average is exact
NEGLIGIBLE = 1e-9  # a branch with less chance is rounding error


@dataclass(frozen=True)
class Branches:
    """Concept patterns with their chances, sorted by `source`: the row that each comes from."""

    source: np.ndarray
    codes: np.ndarray  # branches × concepts
    weights: np.ndarray  # branches × fits

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sum `values` over each source's branches."""
        return np.add.reduceat(values, first_of(self.source), axis=0) if len(values) else values


def propagate(
    mechanisms: Sequence[Mechanism],
    codes: np.ndarray,
    do: np.ndarray,
    context: np.ndarray,
    keys: np.ndarray,
    fits: int,
) -> Branches:
    """Return the patterns that each row of `codes` may take under its row of `do`, where -1 sets nothing.

    `mechanisms` come parents first, and one is run only for branches in which a parent has changed. `keys`
    seed the draws that take over where a row has too many branches.
    """
    source, new, weights = np.arange(len(codes)), np.where(do >= 0, do, codes), np.ones((len(codes), fits))
    for mechanism in mechanisms:
        concept, parents = mechanism.concept, mechanism.parents
        moved = (new[:, parents] != codes[:, parents][source]).any(axis=1) & (do[source, concept] < 0)
        if not moved.any():
            continue
        origin = source[moved]
        chances = _chances(mechanism, codes[origin], new[moved], context[origin], fits)
        spread = weights[moved][:, :, None] * chances
        branch, value = np.nonzero(np.einsum("nfv->nv", spread) > NEGLIGIBLE)
        grown = new[moved][branch]
        grown[:, concept] = value
        source = np.concatenate([source[~moved], origin[branch]])
        order = np.argsort(source, kind="stable")
        source, new = source[order], np.concatenate([new[~moved], grown])[order]
        weights = np.concatenate([weights[~moved], spread[branch, :, value]])[order]
        if np.bincount(source).max() > MOST_BRANCHES:
            chance = (weights[:, 0] + weights.mean(axis=1)) / 2
            kept, factor = thin(source, chance, uniform(keys, concept), MOST_BRANCHES)
            source, new, weights = source[kept], new[kept], weights[kept] * factor[:, None]
    totals = np.add.reduceat(weights, first_of(source), axis=0) if len(source) else weights
    return Branches(source, new, weights / np.maximum(totals[source], 1e-300))


def _chances(
    mechanism: Mechanism, old: np.ndarray, new: np.ndarray, context: np.ndarray, fits: int
) -> np.ndarray:
    """Return the chances of the concept's new values, computed once for all branches whose parents changed alike."""
    keys = row_keys(np.hstack([old[:, [mechanism.concept, *mechanism.parents]], new[:, mechanism.parents]]))
    holders, groups = distinct(mix(keys) + row_keys(context) if context.shape[1] else keys)
    p, q = (mechanism(codes[holders], context[holders], fits) for codes in (old, new))
    return transition(p, q, old[holders, mechanism.concept])[groups]
