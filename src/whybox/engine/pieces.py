"""The search for a smallest set among the pieces of one input, with fewer queries than it has pieces."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from whybox.engine.search import Judged, smallest_sets
from whybox.maths.piece_effects import PieceEffects

COARSE = 7  # one query in so many goes to a coarse part alone
GROWN = 2  # sets of coarse parts grow to this size, with so many of each size judged
NARROWING = 0.15  # of the budget is held back, to put back the pieces that a set can do without
AT_ONCE = 4  # sets that are drawn from one posterior
DARING = 0.5 + np.arange(50) / 16  # standard deviations of successive draws, until enough of them are new
LEVELS = 4  # of nested runs
WIDEST = 0.6  # of the input: what is removed at most, where no answer yet shows what matters
SLIGHT, MOSTLY = 0.1, 0.8  # a weakening takes about this share of the input, and keeps this of its effect


@dataclass
class PieceSearch:
    """A set is a mask of pieces, and succeeds if its gap is negative."""

    ask: Callable[[np.ndarray], np.ndarray]  # the scores of some sets
    gap_of: Callable[[np.ndarray], np.ndarray]  # some scores
    shares: np.ndarray  # these three are as in `Segments`
    joints: np.ndarray
    promise: np.ndarray | float
    budget: int  # of queries
    known: dict[bytes, np.ndarray] = field(default_factory=dict)

    def scores(self, sets: np.ndarray) -> np.ndarray:
        """No set is asked about twice."""
        if new := {key: each for each in sets if (key := each.tobytes()) not in self.known}:
            self.known |= zip(new, self.ask(np.array([*new.values()])), strict=True)
        return np.array([self.known[each.tobytes()] for each in sets])

    def gaps(self, *sets: np.ndarray) -> np.ndarray:
        return self.gap_of(self.scores(np.array(sets)))

    def smallest(self, first: np.ndarray | None = None) -> np.ndarray | None:
        """Grow sets of coarse parts, try ever smaller ones by Thompson sampling, and narrow the best.

        If the set `first` succeeds, that is narrowed instead.
        """
        rng, least = np.random.default_rng(0), 1 / 32
        if not self._start > 0:
            return None
        if first is not None and self.gaps(first)[0] < 0:
            return self._narrowed(first, 0)
        self._grow()
        if not np.ptp(self._tried()[1]) and self.gaps(whole := self.shares >= 0)[0] < 0:
            return self._narrowed(whole, 0)  # a flat answer, such as a label, gives nothing to regress on
        while (best := self._best()) is None or best.sum() > 1:
            held_back = 0 if best is None else min(NARROWING * self.budget, 2 * best.sum())
            least, under = (min(2 * least, WIDEST), 2) if best is None else (0, best @ self.shares)
            if self._left - held_back < AT_ONCE:
                break
            if new := self._drawn(least, under, rng):
                self.gaps(*new)
            elif best is not None or least == WIDEST:
                break
        if best is not None and best.sum() == 1 and self._left >= AT_ONCE:  # another piece may be stronger
            self.gaps(*np.argsort(-self._effects().mean)[:AT_ONCE, None] == np.arange(len(best)))
        return None if (best := self._best()) is None else self._narrowed(best, 0)

    def strongest(self) -> np.ndarray:
        """The coarse part or slight set with the lowest gap, less what adds little to that."""
        tried = self._tried()[0]
        gaps = self.gaps(*(sets := np.vstack([self._coarse, tried[tried @ self.shares <= SLIGHT]])))
        goal = self._start + MOSTLY * (np.nanmin(gaps) - self._start)
        return self._narrowed(sets[np.nanargmin(gaps)], goal) if goal < self._start else self.shares < 0

    @property
    def _left(self) -> int:
        return self.budget - len(self.known)

    @property
    def _start(self) -> float:
        return float(self.gaps(self.shares < 0)[0])

    @property
    def _coarse(self) -> np.ndarray:
        return self._parts(self.shares >= 0, max(self.budget // COARSE, COARSE))

    def _tried(self) -> tuple[np.ndarray, np.ndarray]:
        """The sets that got an answer, and their gaps."""
        gaps = self.gaps(self.shares < 0, *(np.frombuffer(each, bool) for each in self.known))[1:]
        sets = np.array([np.frombuffer(each, bool) for each in self.known])
        return sets[np.isfinite(gaps)], gaps[np.isfinite(gaps)]

    def _best(self) -> np.ndarray | None:
        sets, gaps = self._tried()
        first = np.lexsort([gaps, (sets @ self.shares).round(9), gaps >= 0])[0]
        return sets[first] if gaps[first] < 0 else None

    def _parts(self, within: np.ndarray, count: int) -> np.ndarray:
        """A set, cut at its holes and then at its highest joints into about so many: parts × pieces."""
        inner, starts = np.flatnonzero(within[1:] & within[:-1]), within & ~np.r_[False, within[:-1]]
        highest = inner[np.argsort(-self.joints[inner], kind="stable")]
        starts[highest[: max(count - starts.sum(), 0)] + 1] = True
        return (starts.cumsum() == np.arange(1, starts.sum() + 1)[:, None]) & within

    def _grow(self) -> None:
        def judge(_: np.ndarray, marked: np.ndarray) -> Judged:
            gaps = self.gaps(*(sets := marked @ parts))
            return Judged(self.scores(sets), gaps, np.where(gaps < 0, sets @ self.shares, np.inf))

        before, start = self.scores(parts := self._coarse)[:1], np.array([self._start])
        smallest_sets((parts @ self.shares)[None], before, start, judge, GROWN, checked=GROWN)

    def _effects(self) -> PieceEffects:
        finest = min(len(self.shares), COARSE * self.budget)
        counts = np.geomspace(min(COARSE, finest), finest, LEVELS).round().astype(int)
        runs = np.vstack([self._parts(self.shares >= 0, count) for count in counts])
        return PieceEffects.of(runs * self.shares * self.promise, *self._tried(), self._start)

    def _drawn(self, least: float, under: float, rng: np.random.Generator) -> list[np.ndarray]:
        """New sets within these shares. Each has the leading pieces of a draw, enough to close the gap."""
        effects, new = self._effects(), dict[bytes, np.ndarray]()
        for drawn in effects.mean + DARING[:, None] * effects.deviations(len(DARING), rng):
            order = np.argsort(-drawn / self.shares)
            closed, shares = effects.mean[order].cumsum(), self.shares[order].cumsum()
            enough = max(np.argmax(closed >= min(1.05, closed.max())), np.searchsorted(shares, least))
            chosen = (np.argsort(order) <= enough) & (shares[np.argsort(order)] < under - 1e-9)
            if len(new) < AT_ONCE and chosen.tobytes() not in self.known:
                new[chosen.tobytes()] = chosen
        return [*new.values()]

    def _pooled(self, parts: np.ndarray) -> np.ndarray:
        """If too few queries are left for each part alone, those of like effect go together."""
        if not AT_ONCE <= self._left < len(parts):
            return parts
        order = np.argsort((parts @ self._effects().mean) / (parts @ self.shares), kind="stable")
        return np.array([each.any(axis=0) for each in np.array_split(parts[order], self._left // 2)])

    def _narrowed(self, found: np.ndarray, goal: float) -> np.ndarray:
        """Put back as many parts as leave the set's gap under `goal`, the least needed first; and again."""
        count = max(self.budget // COARSE, COARSE)
        while len(parts := self._pooled(self._parts(found, min(count, self._left)))) <= self._left:
            own, gaps = self.gaps(found), self.gaps(*(found & ~parts))
            order = np.argsort(((gaps - own) / (parts @ self.shares)).round(9), kind="stable")
            sets = found & ~np.logical_or.accumulate(parts[order[gaps[order] < goal]])
            if len(sets):
                found = sets[bisect(sets, False, 1, key=lambda each: not self.gaps(each)[0] < goal) - 1]
            elif len(parts) == found.sum() or count > self._left:
                break
            else:
                count *= 2
        return found
