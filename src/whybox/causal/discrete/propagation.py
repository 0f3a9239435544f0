"""Abduct, act, predict: the concept patterns that an intervention may lead to, each with its chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whybox.causal.discrete.mechanisms import Mechanism
from whybox.maths.branches import first_of, thin
from whybox.maths.gumbel import draw, transition
from whybox.maths.hashing import distinct, mix, row_keys, uniform
from whybox.maths.softmax import softmax

MOST_BRANCHES = 64  # up to here the average is exact
NEGLIGIBLE = 1e-9  # a branch with less chance is rounding error


@dataclass(frozen=True)
class Branches:
    """Concept patterns with their chances, sorted by `source`: the row that each comes from."""

    source: np.ndarray
    codes: np.ndarray  # branches × concepts
    weights: np.ndarray  # branches × fits: the fit to all rows first, then those to bootstrap samples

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


def sample_paths(
    mechanisms: Sequence[Mechanism],
    codes: np.ndarray,
    do: np.ndarray,
    context: np.ndarray,
    keys: np.ndarray,
    fits: int,
    draws: int,
) -> Branches:
    """Like `propagate`, for a graph with too many patterns to follow: draw `draws` of them for each row.

    They are drawn under the first fit, at evenly spaced noise. The other fits weigh them by importance.
    """
    source, turn = np.divmod(np.arange(len(codes) * draws), draws)
    new, weights = np.where(do >= 0, do, codes)[source], np.ones((len(source), fits))
    bits = np.uint64(1) << np.arange(codes.shape[1], dtype=np.uint64)
    changed = (new != codes[source]) @ bits
    for place, mechanism in enumerate(mechanisms):
        concept = mechanism.concept
        at = np.flatnonzero((changed & bits[mechanism.parents].sum() > 0) & (do[source, concept] < 0))
        if not len(at):
            continue
        origin, old = source[at], new[at, concept]
        holders, groups = distinct(origin)
        before = mechanism.logits(codes[origin[holders]], context[origin[holders]], fits)
        after = mechanism.logits(new.take(at, axis=0), context[origin], fits)
        stride = pow(round(0.618 * draws), place, draws)  # Korobov's lattice
        noise = (uniform(keys, concept)[origin] + turn[at] * stride / draws) % 1
        value, chance = _drawn(before, groups, after, old, noise)
        new[at, concept], changed[at] = value, changed[at] | (value != old) * bits[concept]
        weights[at] *= chance / chance[:, :1].clip(NEGLIGIBLE)
    weights = weights.reshape(-1, draws, fits) + NEGLIGIBLE
    return Branches(source, new, (weights / weights.sum(axis=1, keepdims=True)).reshape(-1, fits))


def _drawn(
    before: np.ndarray, groups: np.ndarray, after: np.ndarray, old: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Draw new values from the logits `before[groups]` and `after`. Return them, and each fit's chance."""
    if after.shape[2] > 2:
        chances = transition(softmax(before)[groups], softmax(after), old)
        value = draw(chances[:, 0], noise)
        return value, chances[np.arange(len(old)), :, value]
    # The same for two values, in a fifth of the time: the old value stays with chance min(q / p, 1).
    sign = (1.0 - 2 * old)[:, None]
    odds = [(each[..., 1] - each[..., 0]).clip(-30, 30) for each in (before, after)]
    stays = np.minimum((1 + np.exp(sign * odds[0][groups])) / (1 + np.exp(sign * odds[1])), 1)
    flips = noise >= stays[:, 0]
    return old ^ flips, np.abs(flips[:, None] - stays)


def _chances(
    mechanism: Mechanism, old: np.ndarray, new: np.ndarray, context: np.ndarray, fits: int
) -> np.ndarray:
    """Return the chances of the concept's new values, computed once for branches that changed alike."""
    keys = row_keys(np.hstack([old[:, [mechanism.concept, *mechanism.parents]], new[:, mechanism.parents]]))
    holders, groups = distinct(mix(keys) + row_keys(context) if context.shape[1] else keys)
    p, q = (mechanism(codes[holders], context[holders], fits) for codes in (old, new))
    return transition(p, q, old[holders, mechanism.concept])[groups]
