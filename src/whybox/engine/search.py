"""The search for the smallest set of changes that does something to an input, such as turn its decision."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

POOLS = {2: 14, 3: 10}  # sets of each size are made of this many of an input's strongest single changes
POOL = 8  # the same, for larger sets
CHECKED = 12  # sets of each size that are judged


class Judged(NamedTuple):
    """A line for each set."""

    scores: np.ndarray
    gap: np.ndarray  # how far it falls short of its aim; smaller is stronger
    cost: np.ndarray  # among sets of one size, the cheapest wins; infinite for one that fails


OfSets = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From positions of inputs and a mask of options for each, to a value for each such set."""


def smallest_sets(
    allowed: np.ndarray,
    before: np.ndarray,
    judge: Callable[[np.ndarray, np.ndarray], Judged],
    most: int,
    admits: OfSets | None = None,
    guess: OfSets | None = None,
) -> tuple[np.ndarray, Judged]:
    """For each input, the successful set of fewest options; or else the strongest that was tried.

    Args:
        allowed: Inputs × options: those that may be in a set.
        before: The scores of an input for which no set is tried.
        judge: Makes sets of changes, and asks the model.
        most: The size of the largest set.
        admits: Whether a set of several may be tried at all.
        guess: A cheap estimate of a set's gap; by default the sum of its options' own.
    """
    chosen, singles = np.zeros_like(allowed), np.full(allowed.shape, np.inf)
    best = Judged(before.copy(), *np.full((2, len(allowed)), np.inf))
    for size in range(1, most + 1):
        row, marked = _sets(allowed & np.isinf(best.cost)[:, None], singles, size)
        if size > 1 and len(row):
            kept = admits(row, marked) if admits else row >= 0
            row, marked = row[kept], marked[kept]
            gaps = guess(row, marked) if guess else np.where(marked, singles[row], 0).sum(axis=1)
            kept = _leading(row, CHECKED, gaps)
            row, marked = row[kept], marked[kept]
        if not len(row):
            break
        found = judge(row, marked)
        if size == 1:
            singles[row, marked.argmax(axis=1)] = found.gap
        top = _leading(row, 1, found.gap, found.cost)
        top = top[np.isfinite(found.cost[top]) | (found.gap[top] < best.gap[row[top]])]
        for table, values in zip((chosen, *best), (marked, *found), strict=True):
            table[row[top]] = values[top]
    return chosen, best


def _sets(allowed: np.ndarray, singles: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each input's sets of this size, among its strongest options."""
    width = allowed.shape[1]
    pool = width if size == 1 else min(POOLS.get(size, POOL), width)
    picks = np.array(list(combinations(range(pool), size)), int).reshape(-1, size)
    ranked = np.argsort(singles.round(9), axis=1, kind="stable")
    row, pick = np.nonzero(np.take_along_axis(allowed, ranked, axis=1)[:, picks].all(axis=2))
    marked = np.zeros((len(row), width), bool)
    np.put_along_axis(marked, ranked[row[:, None], picks[pick]], True, axis=1)
    return row, marked


def _leading(row: np.ndarray, count: int, gap: np.ndarray, *costs: np.ndarray) -> np.ndarray:
    """The positions of each input's first `count` sets, by their costs and then by their gap."""
    order = np.lexsort([gap.round(9), *costs, row])
    return order[np.arange(len(row)) - np.searchsorted(row[order], row[order]) < count]
