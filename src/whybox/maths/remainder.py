"""What the concepts leave of the score, and how much of that a new column would explain."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.linalg import orth

from whybox.maths.additive import one_hot
from whybox.maths.scores import r_squared

MOST_ROWS = 10_000


class Remainder:
    """What `known` leaves of the score. Rules are sought on one half of the rows, and judged on the other."""

    def __init__(self, known: np.ndarray, linked: np.ndarray) -> None:
        rows = np.random.default_rng(0).permutation(len(linked))
        self.sought, self.judged = rows[::2][:MOST_ROWS], rows[1::2]
        self.known, self.linked = known, linked
        self.basis = orth(known[self.sought], 1e-8)
        self.left = self.beyond(linked[self.sought])

    def beyond(self, columns: np.ndarray) -> np.ndarray:
        return columns - self.basis @ (self.basis.T @ columns)

    def gains(self, candidates: np.ndarray) -> np.ndarray:
        """The sum of squares that each column would explain."""
        new = self.beyond(candidates[self.sought].astype(float))
        return ((new.T @ self.left) ** 2).sum(axis=1) / ((new**2).sum(axis=0) + 1e-6)

    def ranked(self, candidates: pd.DataFrame, handicap: float = 1.0) -> pd.DataFrame:
        """With the columns that would explain most first. To overtake one, the next needs this factor."""
        merits = self.gains(candidates.to_numpy()) / handicap ** np.arange(candidates.shape[1])
        return candidates.iloc[:, np.argsort(-merits, kind="stable")]

    def completeness(self, *extra: np.ndarray) -> float:
        columns = np.column_stack([self.known, *extra])
        fitted = np.linalg.lstsq(columns[self.sought], self.linked[self.sought], rcond=1e-8)[0]
        return r_squared(columns[self.judged] @ fitted, self.linked[self.judged])

    def with_concept(self, holds: np.ndarray) -> "Remainder":
        return Remainder(np.column_stack([self.known, holds]), self.linked)


def explained(columns: np.ndarray, linked: np.ndarray) -> float:
    """R² with each half of the rows predicted from the other."""
    remainder = Remainder(columns, linked)
    first = remainder.completeness()
    remainder.sought, remainder.judged = remainder.judged, remainder.sought
    return max((first + remainder.completeness()) / 2, 0.0)


def explained_by_the_rest(columns: np.ndarray, linked: np.ndarray) -> float:
    """R² with each row predicted from all others. One that is alone in some column is given the mean."""
    basis = orth(columns, 1e-8)
    free = 1 - (basis**2).sum(axis=1, keepdims=True)
    predicted = linked - (linked - basis @ (basis.T @ linked)) / free.clip(1e-6)
    return max(r_squared(np.where(free > 1e-6, predicted, linked.mean(axis=0)), linked), 0.0)


def concept_design(codes: np.ndarray, sizes: np.ndarray, context: np.ndarray) -> np.ndarray:
    """An intercept, the concepts, the context, and pairs of concepts where the rows can bear them."""
    hot = one_hot(codes, sizes)
    room = hot.shape[1] ** 2 * 25 < min(len(codes), MOST_ROWS)
    pairs = [one * other for one, other in combinations(hot.T, 2)] if room else []
    return np.column_stack([np.ones(len(codes)), hot, context, *pairs])


def by_gain(codes: np.ndarray, sizes: np.ndarray, linked: np.ndarray) -> list[int]:
    """The first concept, and then in turn the one that adds most to what those before it explain."""
    hot, owners = one_hot(codes[:MOST_ROWS], sizes), np.repeat(np.arange(len(sizes)), sizes - 1)
    hot -= hot.mean(axis=0)
    products, sums, order = hot.T @ hot, hot.T @ linked[:MOST_ROWS], [*range(len(sizes))][:1]

    def total(concept: int) -> float:
        own = np.isin(owners, [*order, concept])
        return float(np.sum(sums[own] * np.linalg.lstsq(products[np.ix_(own, own)], sums[own])[0]))

    while rest := [each for each in range(len(sizes)) if each not in order]:
        order.append(max(rest, key=total))
    return order
