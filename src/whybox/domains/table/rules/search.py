"""Learn a rule: a beam search for the short rule that explains most of what a regression leaves."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from whybox.domains.table.rules.binning import Binned, Part
from whybox.domains.table.rules.conditions import MOST_CONDITIONS, Rule
from whybox.maths.magnitudes import FEWEST_NAMED

BEAM = 4  # the best starts that a search extends; half as many longer rules go on
NOVELTY = 0.04  # of a rule's variance, the least that known ones must leave; less only shifts a cut of theirs
JOINS = {"and": np.logical_and, "or": np.logical_or}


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
        start = np.full(rows.size, self.join == "and")
        return reduce(JOINS[self.join], (each.holds for each in self.parts), start)


@dataclass(frozen=True)
class Search:
    rows: Binned
    target: np.ndarray  # rows × outputs
    basis: np.ndarray  # orthonormal, of a constant and what is known already
    longer: float  # the factor by which each further condition must raise the gain
    price: float = 0.0  # and the gain that it must add

    def best(self) -> Found:
        singles = self._grown(Found(()), BEAM)
        beam = [Found(each.parts, join) for each in singles for join in JOINS]
        found = singles[:1]
        for _ in range(MOST_CONDITIONS - 1):
            grown = sorted((self._grown(each)[0] for each in beam), key=lambda each: each.merit)
            distinct = {round(each.gain, 9): each for each in grown}
            beam = sorted(distinct.values(), key=lambda each: -each.merit)[: BEAM // 2]
            beam[0] = self._polished(beam[0])
            found.append(beam[0])
        return max(found, key=lambda each: each.merit)

    def _polished(self, found: Found) -> Found:
        """Each condition chosen again, given the others."""
        for _ in range(len(found.parts)):
            found = self._grown(Found(found.parts[1:], found.join))[0]
        return found

    def _grown(self, found: Found, count: int = 1) -> list[Found]:
        """`found` with one more condition: the best of each of the `count` best columns, best first."""
        narrows = found.join == "and" or not found.parts  # a lone condition is the same with either join
        holds = found.holds(self.rows) | (not found.parts)
        sums = self.rows.sums(np.flatnonzero(holds == narrows), self._summed)
        gains = self._gains(sums if narrows else sums + holds @ self._summed)
        extra, grown = len(found.parts), []
        merits = gains / (1 + self.rows.costs) / self.longer**extra - self.price * extra
        merits = merits.round(10)  # so that of two equal columns, the first wins
        for _ in range(min(count, self.rows.column[-1] + 1)):
            part = self.rows.part(at := int(merits.argmax()))
            grown.append(Found((*found.parts, part), found.join, gains[at], merits[at]))
            merits[self.rows.column == part.column] = -np.inf
        return grown

    @cached_property
    def _summed(self) -> np.ndarray:
        target = self.target - self.target.mean(axis=0)
        target /= np.linalg.norm(target) or 1
        left = target - self.basis @ (self.basis.T @ target)
        return np.hstack([np.ones((len(target), 1)), left, self.basis])

    def _gains(self, sums: np.ndarray) -> np.ndarray:
        """From each rule's sums, the R² that it adds."""
        count, parts = sums[:, 0], np.split(sums[:, 1:], [self.target.shape[1]], axis=1)
        left, known = (np.einsum("ij,ij->i", each, each) for each in parts)
        rest, new = self.rows.size - count, count - known
        usable = (np.minimum(count, rest) >= FEWEST_NAMED) & (new > NOVELTY * count * rest / self.rows.size)
        return left / np.where(usable, new, np.inf)
