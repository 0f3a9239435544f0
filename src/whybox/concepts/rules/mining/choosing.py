"""A set of rules: add the best one at a time, then choose each again given the others."""

from dataclasses import dataclass

import numpy as np

from whybox.concepts.rules.mining.search import Binned, Found, Search
from whybox.concepts.rules.mining.wording import MOST_CONDITIONS

# A second condition less than doubles a rule's gain if the two only add up, and more than doubles it if they
# act together. So with WARY each cause gets a rule of its own; with LONGER, a rule may hold several.
WARY, LONGER = 1.9, 1.25
PRICE = 0.001
PASSES = 2
MOST_RULES = 12  # unless a number is asked for
WORTH, SOMETHING = 0.004, 0.0005  # of the answers' variance, for a rule; the second if a number is asked for
CHANCE = 20  # over the number of rows: what the best of many rules explains of noise
MOST_OUTPUTS = 8  # of many classes, the main directions stand for all


@dataclass(frozen=True)
class Choice:
    rows: Binned
    target: np.ndarray
    wanted: int | None  # a number of rules, into which causes are packed; or None for one cause in each

    def rules(self) -> list[Found]:
        chosen = self._filled([], WARY)
        for _ in range(PASSES):
            before = {each.rule for each in chosen}
            for _ in range(len(chosen)):
                most = MOST_CONDITIONS if self.wanted else len(chosen[0].parts)
                again = self._search(chosen[1:], LONGER).best(chosen[0], most)
                chosen = chosen[1:] + [again] * bool(again.gain >= self.least)
            chosen = self._filled(chosen, LONGER if self.wanted else WARY)
            if before == {each.rule for each in chosen}:
                break
        return chosen

    @property
    def least(self) -> float:
        """The gain that earns a rule its place."""
        return max(SOMETHING if self.wanted else WORTH, min(CHANCE / self.rows.size, 0.3))

    def _filled(self, chosen: list[Found], longer: float) -> list[Found]:
        while len(chosen) < (self.wanted or MOST_RULES):
            if (found := self._search(chosen, longer).best()).gain < self.least:
                break
            chosen = [*chosen, found]
        return chosen

    def _search(self, known: list[Found], longer: float) -> Search:
        design = np.column_stack([np.ones(self.rows.size), *(each.holds(self.rows) for each in known)])
        sizes, axes = np.linalg.eigh(design.T @ design)
        basis = design @ (axes[:, sizes > 1e-6] / np.sqrt(sizes[sizes > 1e-6]))
        return Search(self.rows, self.target, basis, longer, PRICE)


def main_directions(linked: np.ndarray) -> np.ndarray:
    """The principal components that vary: one, for two classes."""
    axes, sizes, _ = np.linalg.svd(linked - linked.mean(axis=0), full_matrices=False)
    return (axes * sizes)[:, sizes >= 1e-6 * sizes[0]][:, :MOST_OUTPUTS]
