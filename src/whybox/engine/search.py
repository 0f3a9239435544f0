"""The search for the smallest set of changes that does something to an input, such as turn its decision.

Sets grow by one option at a time. Where options are made of pieces, the set that succeeds is then narrowed.
"""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from whybox.maths.hashing import distinct, mix, row_keys

POOL = 14  # a set grows by one of this many of an input's strongest options
CHECKED = 12  # sets of each size that are judged, and grow in turn
FEW = 3  # the same, where every query counts
ROUNDS = 5  # a round of single changes takes one part in so many of a budget
MOSTLY = 0.8  # of a part's effect, which its strongest pieces keep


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


@dataclass
class PieceSearch:
    """That search among the pieces of one input, from coarse parts to fine. A set is a mask of pieces."""

    ask: Callable[[np.ndarray], np.ndarray]  # the scores of some sets
    gap_of: Callable[[np.ndarray], np.ndarray]  # some scores
    shares: np.ndarray  # these two are as in `Segments`
    joints: np.ndarray
    budget: int  # of queries; the last round may pass it
    known: dict[bytes, np.ndarray] = field(default_factory=dict)

    def scores(self, sets: np.ndarray) -> np.ndarray:
        """No set is asked about twice."""
        if new := {key: each for each in sets if (key := each.tobytes()) not in self.known}:
            self.known |= zip(new, self.ask(np.array([*new.values()])), strict=True)
        return np.array([self.known[each.tobytes()] for each in sets])

    def gaps(self, *sets: np.ndarray) -> np.ndarray:
        return self.gap_of(self.scores(np.array(sets)))

    def smallest(self, goal: float = 0.0, first: np.ndarray | None = None) -> np.ndarray | None:
        """The smallest set found whose gap is under `goal`, or None. One within `first` is preferred.

        Queries that are left go to exchanges: the next strongest parts join the set, and it is narrowed anew.
        """
        if first is not None and self.gaps(first)[0] < goal:
            return self._narrowed(first, goal)
        if (found := self._grown(goal)) is None:
            return None
        found, parts = self._narrowed(found, goal), self._ranked()
        for more in np.array_split(parts[: len(parts) // 2], max(len(parts) // 4, 1)):
            if found.sum() > 1 and len(self.known) + self._width <= self.budget:
                wider = found | more.any(axis=0)
                if self.gaps(wider)[0] < self.gaps(found)[0]:
                    found = min(found, self._narrowed(wider, goal), key=self.shares.dot)
        return found

    def strongest(self) -> np.ndarray:
        """The coarse part with the lowest gap, less what adds little to that."""
        gaps, start = self.gaps(*(parts := self._ranked())), self._start[0]
        self.budget = len(self.known) + self._width
        goal = start + MOSTLY * (gaps.min() - start)
        return self._narrowed(parts[gaps.argmin()], goal) if goal < start else self.shares < 0

    @property
    def _width(self) -> int:
        return self.budget // ROUNDS

    @property
    def _start(self) -> np.ndarray:
        return self.gaps(self.shares < 0)

    def _parts(self, within: np.ndarray, count: int) -> np.ndarray:
        """A set, cut at its holes and then at its highest joints into about so many: parts × pieces."""
        inner, starts = np.flatnonzero(within[1:] & within[:-1]), within & ~np.r_[False, within[:-1]]
        highest = inner[np.argsort(-self.joints[inner], kind="stable")]
        starts[highest[: max(count - starts.sum(), 0)] + 1] = True
        return (starts.cumsum() == np.arange(1, starts.sum() + 1)[:, None]) & within

    def _ranked(self) -> np.ndarray:
        """The coarse parts of the whole input, by what each alone gains for its size."""
        parts = self._parts(self.shares >= 0, self._width)
        return parts[np.argsort((self.gaps(*parts) - self._start) / (parts @ self.shares), kind="stable")]

    def _grown(self, goal: float) -> np.ndarray | None:
        """A few coarse parts whose gap is under `goal`; or else many, the strongest first; or None."""

        def judge(_: np.ndarray, marked: np.ndarray) -> Judged:
            gaps = self.gaps(*(sets := marked @ parts))
            return Judged(self.scores(sets), gaps, np.where(gaps < goal, sets @ self.shares, np.inf))

        parts, most = self._ranked(), 1 + self._width // FEW
        prices, before = (parts @ self.shares)[None], self.scores(parts[:1])
        (chosen,), _ = smallest_sets(prices, before, self._start, judge, most, checked=FEW)
        sets = np.logical_or.accumulate(parts[np.argsort(~chosen, kind="stable")])
        ends = np.geomspace(chosen.sum(), len(parts), ROUNDS).round().astype(int)
        return next((each for each in sets[ends - 1] if self.gaps(each)[0] < goal), None)

    def _narrowed(self, found: np.ndarray, goal: float) -> np.ndarray:
        """Put back as many parts as leave the set's gap under `goal`, the least needed first; and again."""
        count = self._width
        while len(self.known) + len(parts := self._parts(found, count)) <= self.budget:
            own, gaps = self.gaps(found), self.gaps(*(found & ~parts))
            order = np.argsort(((gaps - own) / (parts @ self.shares)).round(9), kind="stable")
            sets = found & ~np.logical_or.accumulate(parts[order[gaps[order] < goal]])
            if len(sets):
                found = sets[bisect(sets, False, 1, key=lambda each: self.gaps(each)[0] >= goal) - 1]
            elif len(parts) == found.sum():
                break
            else:
                count = 2 * len(parts)
        return found
