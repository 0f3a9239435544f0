"""Beam search for the short rule that explains most of what a regression leaves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy.sparse import csr_array

from whybox.domains.table.cells import Cells
from whybox.domains.table.mining.columns import FEWEST_ROWS, Column
from whybox.domains.table.mining.wording import MOST_CONDITIONS, Condition, Rule

STARTS, BEAM = 5, 2
NOVELTY = 0.04  # of a rule's variance, the least that known ones must leave; less only shifts a cut of theirs
ALONE = 0.03  # given A, the rules "A and B" and "A and not B" add the same. The one that says more alone wins
JOINS = {"and": np.logical_and, "or": np.logical_or}


class Binned:
    """Rows as the bins of at least one column."""

    def __init__(self, columns: Sequence[Column], cells: Cells) -> None:
        self.columns, self.size = columns, cells.size
        self.bins = np.array([each.bins(cells) for each in columns])
        self.starts = np.cumsum([0, *(each.size for each in columns)])
        places = (self.bins.T + self.starts[:-1]).ravel()
        rows = np.arange(self.size + 1) * len(columns)
        self._hot = csr_array((np.ones(len(places)), places, rows), (self.size, self.starts[-1]))

    def sums(self, rows: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
        """For each column, the sums of `values` by bin, over these rows."""
        return np.split(self._hot[rows].T @ values[rows], self.starts[1:-1])


@dataclass(frozen=True, eq=False)
class Part:
    condition: Condition
    column: int
    meets: np.ndarray  # for each bin


@dataclass(frozen=True, eq=False)
class Found:
    parts: tuple[Part, ...]
    join: str = "and"
    gain: float = 0.0  # the share of the target's variance that it adds
    merit: float = 0.0  # the same, less what it costs to read

    @property
    def rule(self) -> Rule:
        conditions = tuple(each.condition for each in sorted(self.parts, key=lambda part: part.column))
        return Rule(conditions, self.join if len(conditions) > 1 else "and")

    def holds(self, rows: Binned) -> np.ndarray:
        met = (each.meets[rows.bins[each.column]] for each in self.parts)
        return reduce(JOINS[self.join], met, np.full(rows.size, self.join == "and"))


@dataclass(frozen=True)
class Search:
    rows: Binned
    target: np.ndarray  # rows × outputs
    basis: np.ndarray  # orthonormal, of a constant and what is known already
    longer: float  # the factor by which each further condition must raise the gain
    price: float = 0.0  # and the gain that it must add

    def best(self, start: Found | None = None, most: int = MOST_CONDITIONS) -> Found:
        """Of at most `most` conditions. `start` is a rule to improve on."""
        singles = self._grown(Found(()))
        beam = [Found(each.parts, join) for each in singles[:STARTS] for join in JOINS]
        found = [singles[0], *([self._polished(start)] if start else [])]
        for _ in range(most - 1):
            grown = sorted((self._grown(each)[0] for each in beam), key=lambda each: each.merit)
            distinct = {round(each.gain, 9): each for each in grown}
            beam = sorted(distinct.values(), key=lambda each: -each.merit)[:BEAM]
            beam[0] = self._polished(beam[0])
            found.append(beam[0])
        return max(found, key=lambda each: each.merit)

    def _polished(self, found: Found) -> Found:
        """Each condition chosen again, given the others."""
        for _ in range(len(found.parts)):
            found = self._grown(Found(found.parts[1:], found.join))[0]
        return found

    def _grown(self, found: Found) -> list[Found]:
        """`found` with one more condition: the best of each column, best first."""
        holds, narrows = found.holds(self.rows), found.join == "and"
        if not found.parts:  # a lone condition, which is the same with either join
            holds, narrows = np.ones_like(holds), True
        by_bin = self.rows.sums(np.flatnonzero(holds == narrows), self._summed)
        options = [c.options(s, self.target.shape[1]) for c, s in zip(self.rows.columns, by_bin, strict=True)]
        sums = np.vstack([each.sums for each in options]) + (0 if narrows else holds @ self._summed)
        gains, alone = self._gains(sums)
        costs, extra = np.concatenate([each.costs for each in options]), len(found.parts)
        merits = gains * (1 + ALONE * alone) / (1 + costs) / self.longer**extra - self.price * extra
        merits, grown, start = merits.round(12), [], 0  # so that of two equal columns, the first wins
        for column, each in enumerate(options):
            at = int(merits[start : start + len(each.costs)].argmax())
            condition, meets = each.pick(at)
            parts = (*found.parts, Part(condition, column, meets))
            grown.append(Found(parts, found.join, gains[start + at], merits[start + at]))
            start += len(each.costs)
        return sorted(grown, key=lambda each: -each.merit)

    @cached_property
    def _summed(self) -> np.ndarray:
        target = self.target - self.target.mean(axis=0)
        target /= np.linalg.norm(target) or 1
        left = target - self.basis @ (self.basis.T @ target)
        return np.hstack([np.ones((len(target), 1)), left, target, self.basis])

    def _gains(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From each rule's sums, the R² that it adds, and its R² alone."""
        outputs, size, count = self.target.shape[1], self.rows.size, sums[:, 0]
        parts = np.split(sums[:, 1:], [outputs, 2 * outputs], axis=1)
        left, target, known = (np.einsum("ij,ij->i", each, each) for each in parts)
        spread, new = count * (1 - count / size), count - known
        usable = (np.minimum(count, size - count) >= FEWEST_ROWS) & (new > NOVELTY * spread)
        return left / np.where(usable, new, np.inf), target / np.where(usable, spread, np.inf)
