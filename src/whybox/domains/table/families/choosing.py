"""A set of rules: add the best one at a time, choose each again given the others, and cut what is idle."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from whybox.domains.table.rules.binning import Binned
from whybox.domains.table.rules.search import Found, Search

# A second condition at most doubles a rule's gain if the two only add up. So with WARY each cause first gets
# a rule of its own. LONGER lets a rule hold several, where no more rules are allowed.
WARY, LONGER = 2.5, 1.25
PRICE = 0.001  # of the answers' variance, for each further condition
JOINT = 0.75
PASSES, PASSES_WHEN_FULL = 5, 2
MOST_RULES = 12  # unless a number is asked for
WORTH = 0.004  # of the answers' variance, for a rule; if a number is asked for, more than chance will do
CHANCE = 20  # over the number of rows: what the best of many rules explains of noise
MOST_OUTPUTS = 8  # of many classes, the main directions stand for all


@dataclass(frozen=True)
class Choice:
    rows: Binned
    target: np.ndarray
    wanted: int | None

    @property
    def least(self) -> float:
        """The gain that earns a rule its place."""
        return max(0.0 if self.wanted else WORTH, min(CHANCE / self.rows.size, 0.3))

    def rules(self) -> list[Found]:
        chosen = self._filled([])
        for _ in range(PASSES_WHEN_FULL if len(chosen) == (self.wanted or MOST_RULES) else PASSES):
            before = {each.rule for each in chosen}
            for _ in range(len(chosen)):
                if len(chosen) == self.wanted:
                    again = self._search(chosen[1:], LONGER).best(chosen[0])
                else:
                    again = self._search(chosen[1:], 1.0).best(chosen[0], len(chosen[0].parts))
                chosen = chosen[1:] + [again] * bool(again.gain >= self.least)
            chosen = self._filled(chosen)
            if before == {each.rule for each in chosen}:
                break
        return self._cut(chosen)

    def _filled(self, chosen: list[Found]) -> list[Found]:
        while len(chosen) < (self.wanted or MOST_RULES):
            if (found := self._search(chosen, WARY).best()).gain < self.least:
                break
            chosen = [*chosen, found]
        return chosen

    def _search(self, known: list[Found], longer: float) -> Search:
        design = self._design(known)
        sizes, axes = np.linalg.eigh(design.T @ design)
        basis = design @ (axes[:, sizes > 1e-6] / np.sqrt(sizes[sizes > 1e-6]))
        return Search(self.rows, self.target, basis, longer, PRICE)

    def _cut(self, chosen: list[Found]) -> list[Found]:
        """Less what products of pairs make up for: beside C, "A and B and not C" need only be "A and B"."""
        enough = self._explained(chosen) - self.least / 2
        while shorter := next((e for e in self._shorter(chosen) if self._explained(e) >= enough), None):
            chosen = shorter
        return chosen

    def _shorter(self, chosen: list[Found]) -> Iterator[list[Found]]:
        """The set with one rule for two, without a rule, or without a condition."""
        fewer = len(chosen) not in (1, self.wanted)
        for two in self._joint(chosen) if fewer else ():
            others = [each for each in chosen if each not in two]
            yield [*others, self._search(others, 1.0).best()]
        for found in sorted(chosen, key=lambda each: -len(each.parts)):
            others = [each for each in chosen if each is not found]
            if fewer:
                yield others
            for parts in combinations(found.parts, len(found.parts) - 1) if found.parts[1:] else ():
                yield [*others, replace(found, parts=parts)]

    def _joint(self, chosen: list[Found]) -> Iterator[tuple[Found, Found]]:
        """Pairs whose product weighs about as much as either, as it does if they are parts of one rule."""
        for first, second in combinations(chosen, 2):
            design = self._design([first, second])
            design = np.column_stack([design, design[:, 1] * design[:, 2]])
            weights = np.linalg.lstsq(design.T @ design, design.T @ self.target)[0]
            sizes = np.linalg.norm(weights[1:], axis=1)
            if sizes[2] > JOINT * sizes.max():
                yield first, second

    def _explained(self, rules: list[Found]) -> float:
        design, target = self._design(rules), self.target - self.target.mean(axis=0)
        first, second = np.triu_indices(design.shape[1], 1)
        design = np.vstack([design.T[0], design.T[first] * design.T[second]]).T
        sums = design.T @ target
        return float(np.sum(sums * np.linalg.lstsq(design.T @ design, sums)[0]) / (np.sum(target**2) or 1))

    def _design(self, rules: list[Found]) -> np.ndarray:
        return np.array([np.ones(self.rows.size), *(each.holds(self.rows) for each in rules)]).T


def main_directions(linked: np.ndarray) -> np.ndarray:
    """The principal components that vary: one, for two classes."""
    axes, sizes, _ = np.linalg.svd(linked - linked.mean(axis=0), full_matrices=False)
    return (axes * sizes)[:, sizes >= 1e-6 * sizes[0]][:, :MOST_OUTPUTS]
