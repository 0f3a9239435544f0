"""Beam search for the short rule that explains most of what a regression leaves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.sparse import csr_array

from whybox.concepts.rules.mining.columns import FEWEST_ROWS, Column
from whybox.concepts.rules.mining.wording import MOST_CONDITIONS, Condition, Rule
from whybox.modalities.table.cells import Cells

STARTS, BEAM = 5, 2
NOVELTY = 0.04  # of a rule's variance, the least that known ones must leave; less only shifts a cut of theirs
ALONE = 0.03  # given A, the rules "A and B" and "A and not B" add the same. The one that says more alone wins
CAP = 2.0


class Binned:
    """Rows as the bins of their columns."""

    def __init__(self, columns: Sequence[Column], cells: Cells) -> None:
        self.bins = np.array([each.bins(cells) for each in columns])
        ends = np.cumsum([each.size for each in columns])
        places = (self.bins.T + np.append(0, ends[:-1])).ravel()
        starts = np.arange(cells.size + 1) * len(columns)
        self.hot = csr_array((np.ones(len(places)), places, starts), (cells.size, ends[-1]))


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
        return Rule(tuple(each.condition for each in sorted(self.parts, key=lambda p: p.column)), self.join)

    def holds(self, rows: Binned) -> np.ndarray:
        met = (each.meets[rows.bins[each.column]] for each in self.parts)
        start = np.full(rows.bins.shape[1], self.join == "and")
        return reduce(np.logical_and if self.join == "and" else np.logical_or, met, start)


class Sample:
    """Rows, a target (rows × outputs), and an orthonormal `basis` of what is known already."""

    def __init__(self, rows: Binned, target: np.ndarray, basis: np.ndarray) -> None:
        target = target - target.mean(axis=0)
        target = target / (np.linalg.norm(target) or 1)
        self.rows, self.size, self.outputs = rows, *target.shape
        self.summed = np.hstack([np.ones((self.size, 1)), target - basis @ (basis.T @ target), target, basis])

    def sums(self, found: Found) -> tuple[np.ndarray, np.ndarray]:
        """Over the rows that `found` has settled as true; and by bin, over those that it leaves open."""
        holds = found.holds(self.rows)
        undecided = np.flatnonzero(holds == (found.join == "and"))
        settled = (holds & (found.join == "or")) @ self.summed
        return settled, self.rows.hot[undecided].T @ self.summed[undecided]

    def links(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From each rule's sums: its semi-partial correlation with each output, and its R² alone."""
        count, left, target, basis = np.split(sums, [1, 1 + self.outputs, 1 + 2 * self.outputs], axis=1)
        spread, new = count * (1 - count / self.size), count - (basis**2).sum(axis=1, keepdims=True)
        usable = (np.minimum(count, self.size - count) >= FEWEST_ROWS) & (new > NOVELTY * spread)
        alone = (target**2).sum(axis=1) / np.where(usable, spread, np.inf)[:, 0]
        return left / np.sqrt(np.where(usable, new, np.inf)), alone


@dataclass(frozen=True)
class Search:
    """A rule's gain is what it explains of the first sample. A second one can only bear that out or not."""

    columns: Sequence[Column]
    samples: Sequence[Sample]
    longer: float  # the factor by which each further condition must raise the gain
    price: float = 0.0  # and the gain that it must add

    def best(self, start: Found | None = None) -> Found:
        """`start` is a rule to improve on."""
        singles = self._grown(Found(()))
        beam = [each for one in singles[:STARTS] for each in self._sides(one)]
        found = [*singles[:1], *([self._polished(start)] if start else [])]
        for _ in range(MOST_CONDITIONS - 1):
            grown = sorted((self._grown(each)[0] for each in beam), key=lambda each: -each.merit)
            distinct = {round(each.gain, 9): each for each in reversed(grown)}
            beam = sorted(distinct.values(), key=lambda each: -each.merit)[:BEAM]
            beam[0] = self._polished(beam[0])
            found.append(beam[0])
        return max(found, key=lambda each: each.merit)

    def _sides(self, single: Found) -> Iterator[Found]:
        return (Found(single.parts, join) for join in ("and", "or"))

    def _polished(self, found: Found) -> Found:
        """Each condition chosen again, given the others."""
        for _ in range(len(found.parts)):
            found = self._grown(Found(found.parts[1:], found.join))[0]
        return found

    def _grown(self, found: Found) -> list[Found]:
        """`found` with one more condition: the best of each column, best first."""
        settled, open_ = zip(*(each.sums(found) for each in self.samples), strict=True)
        by_column = np.split(np.hstack(open_), np.cumsum([each.size for each in self.columns])[:-1])
        options = [c.options(s, self.samples[0].outputs) for c, s in zip(self.columns, by_column, strict=True)]
        sums = np.vstack([each.sums for each in options]) + np.concatenate(settled)
        gains, alone = self._gains(np.split(sums, len(self.samples), axis=1))
        costs = np.concatenate([each.costs for each in options])
        extra = len(found.parts)
        merits = gains * (1 + ALONE * alone) / (1 + costs) / self.longer**extra - self.price * extra
        grown, start = [], 0
        for column, each in enumerate(options):
            at = int(merits[start : start + len(each.costs)].argmax())
            condition, meets = each.pick(at)
            parts = (*found.parts, Part(condition, column, meets))
            grown.append(Found(parts, found.join, gains[start + at], merits[start + at]))
            start += len(each.costs)
        return sorted(grown, key=lambda each: -each.merit)

    def _gains(self, sums: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        links = [each.links(own) for each, own in zip(self.samples, sums, strict=True)]
        first, last = links[0][0], links[-1][0]
        return np.minimum((first * last).sum(axis=1), CAP * (first**2).sum(axis=1)), links[0][1]
