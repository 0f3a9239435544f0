"""The score's own equation: link(score) = g(concepts, context) + a remainder, which a what-if keeps."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from whybox.maths.additive import Additive, Sample, design
from whybox.maths.magnitudes import MOST_FITTED
from whybox.maths.regression import least_squares, multinomial

RIDGE = 0.01  # keeps a value that never occurs finite
MOST_PAIR_COLUMNS = 200  # every bootstrap sample solves for them


def fit_outcome(
    parents: list[int], sizes: np.ndarray, samples: Sequence[Sample], linked: np.ndarray
) -> Additive:
    """Fit g by least squares, with a term for each parent and for each pair that BIC accepts."""
    terms = _terms(parents, sizes, samples[0], linked)
    fitted = [_fit(terms, parents, sizes, sample, linked) for sample in samples]
    return Additive.of(terms, sizes, np.stack(fitted, axis=1))


def fit_expectation(
    terms: list[list[int]], sizes: np.ndarray, sample: Sample, scores: np.ndarray
) -> Additive:
    """Fit the mean score's logits given the concepts. Unlike g, this assumes nothing of the remainder."""
    groups, sums = sample.grouped(sorted({k for term in terms for k in term}), scores[sample.rows])
    columns = design(terms, sizes, groups)
    return Additive.of(terms, sizes, multinomial(columns, sums, np.full(columns.shape[1], RIDGE))[:, None])


def _fit(
    terms: list[list[int]], parents: list[int], sizes: np.ndarray, sample: Sample, linked: np.ndarray
) -> np.ndarray:
    groups, sums = sample.grouped(parents, linked[sample.rows])
    columns = design(terms, sizes, groups)
    ridge = np.r_[1e-9, np.full(columns.shape[1] - 1, RIDGE)]
    return least_squares(columns, groups.weights, sums, ridge)


def _terms(parents: list[int], sizes: np.ndarray, sample: Sample, linked: np.ndarray) -> list[list[int]]:
    """Return g's terms, adding pairs by forward selection on the residual that their cells' means explain."""
    if len(sample.rows) > MOST_FITTED:
        sample = sample[np.linspace(0, len(sample.rows) - 1, MOST_FITTED).astype(int)]
    count = sample.weights.sum() ** 2 / np.sum(sample.weights**2)
    terms = [[], *([parent] for parent in parents)]
    freedom = {pair: int(np.prod(sizes[list(pair)] - 1)) for pair in combinations(parents, 2)}
    left, room = [pair for pair in freedom if freedom[pair]], min(MOST_PAIR_COLUMNS, count / 20)
    while left and len(terms) <= 4 * len(parents):
        fitted = design(terms, sizes, sample) @ _fit(terms, parents, sizes, sample, linked)
        residual = linked[sample.rows] - fitted
        total = sample.weights @ (residual**2).sum(axis=1) + 1e-6 * sample.weights.sum()
        groups, sums = sample.grouped(parents, residual)
        gains = {
            pair: count * _explained(groups, sums, pair, sizes) / total - freedom[pair] * np.log(count)
            for pair in left
        }
        # A pair that only goes with a true one gains far less than it, and nothing once that one is in.
        bar = max(*gains.values(), 0) / 2
        best = sorted((pair for pair in left if gains[pair] > bar), key=gains.__getitem__)[-len(parents) :]
        room -= sum(freedom[pair] for pair in best)
        if not best or room < 0:
            break
        terms += [list(pair) for pair in best]
        left = [pair for pair in left if pair not in best]
    return terms


def _explained(groups: Sample, sums: np.ndarray, pair: tuple[int, int], sizes: np.ndarray) -> float:
    cells = groups.codes[:, pair[0]].astype(int) * sizes[pair[1]] + groups.codes[:, pair[1]]
    weights = np.bincount(cells, groups.weights) + 1e-9
    return float(sum(np.sum(np.bincount(cells, column) ** 2 / weights) for column in sums.T))
