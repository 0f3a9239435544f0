"""The search for the smallest set of changes that does something to an input, such as turn its decision.

Sets grow by one option at a time. `pieces` goes on from there, for an input with many pieces.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from whybox.maths.hashing import distinct, mix, row_keys

POOL = 14  # a set grows by one of this many of an input's strongest options
CHECKED = 12  # sets of each size that are judged, and grow in turn


class Judged(NamedTuple):
    """A line for each set."""

    scores: np.ndarray
    gap: np.ndarray  # how far it falls short of its aim; smaller is stronger
    cost: np.ndarray  # among sets of one size, the cheapest wins; infinite for one that fails


OfSets = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From positions of inputs and a mask of options for each, to a value for each such set."""


def smallest_sets(
    prices: np.ndarray,
    before: np.ndarray,
    start: np.ndarray,
    judge: Callable[[np.ndarray, np.ndarray], Judged],
    most: int,
    admits: OfSets | None = None,
    guess: OfSets | None = None,
    checked: int = CHECKED,
) -> tuple[np.ndarray, Judged]:
    """For each input, the successful set of fewest options; or else the strongest that was tried.

    Args:
        prices: Inputs × options; 0 for one that may be in no set. Sets are ranked by their gain over this.
        before: The scores of each input as it is.
        start: Its gap.
        judge: Makes sets of changes, and asks the model.
        most: The size of the largest set.
        admits: Whether a set of several may be tried at all.
        guess: A cheap estimate of a set's gap; by default, an option moves it as it did when last added.
        checked: How many sets of each size over 1 are judged.
    """

    def rate(row: np.ndarray, marked: np.ndarray, gap: np.ndarray) -> np.ndarray:
        return (gap - start[row]) / (marked * prices[row]).sum(axis=1)

    chosen, moves = np.zeros(prices.shape, bool), np.zeros(prices.shape)
    best = Judged(before.copy(), *np.full((2, len(prices)), np.inf))
    row, option = np.nonzero(prices)
    marked, base = option[:, None] == np.arange(prices.shape[1]), start[row]
    for size in range(1, most + 1):
        if not len(row):
            break
        found = judge(row, marked)
        moves[row, option] = found.gap - base
        top = _leading(row, 1, found.gap, found.cost)
        top = top[np.isfinite(found.cost[top]) | (found.gap[top] < best.gap[row[top]])]
        for table, values in zip((chosen, *best), (marked, *found), strict=True):
            table[row[top]] = values[top]

        parents = _leading(row, checked, rate(row, marked, found.gap))
        parents = parents[np.isinf(best.cost[row[parents]]) & (size < most)]
        free = np.where(marked[parents], 0, prices[row[parents]])
        worth = np.divide(moves[row[parents]], free, out=np.full(free.shape, np.inf), where=free > 0)
        pool = np.argsort(worth.round(9), axis=1, kind="stable")[:, :POOL]
        at, rank = np.nonzero(np.take_along_axis(free, pool, axis=1))
        row, base, marked = (each[parents[at]] for each in (row, found.gap, marked))
        option = pool[at, rank]
        marked[np.arange(len(row)), option] = True
        kept = np.sort(distinct(mix(row_keys(marked)) + row.astype(np.uint64))[0])
        kept = kept[admits(row[kept], marked[kept])] if admits and len(kept) else kept
        gaps = guess(row[kept], marked[kept]) if guess and len(kept) else (base + moves[row, option])[kept]
        kept = kept[_leading(row[kept], checked, rate(row[kept], marked[kept], gaps))]
        row, option, base, marked = row[kept], option[kept], base[kept], marked[kept]
    return chosen, best


def _leading(row: np.ndarray, count: int, gap: np.ndarray, *costs: np.ndarray) -> np.ndarray:
    """The positions of each input's first `count` sets, by their costs and then by their gap."""
    order = np.lexsort([gap.round(9), *costs, row])
    return order[np.arange(len(row)) - np.searchsorted(row[order], row[order]) < count]
