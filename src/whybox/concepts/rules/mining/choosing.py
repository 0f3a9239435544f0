"""A set of rules: add the best one at a time, then choose each again given the others."""

from dataclasses import dataclass

import numpy as np

from whybox.concepts.rules.mining.search import Binned, Found, Search

# A rule that takes in two causes which only add up gains less than twice what one does, and more if they act
# together. So with WARY each cause gets a rule of its own first, and shares one only where rules run short.
WARY, LONGER = 1.9, 1.25
PRICE = 0.001
PASSES = 2
MOST_OUTPUTS = 8  # of many classes, the main directions stand for all


@dataclass(frozen=True)
class Choice:
    rows: Binned
    target: np.ndarray
    most: int
    least: float  # the gain that earns a rule its place

    def rules(self) -> list[Found]:
        chosen = self._filled([], WARY)
        for _ in range(PASSES):
            before = {each.rule for each in chosen}
            for _ in range(len(chosen)):
                again = self._search(chosen[1:], LONGER).best(chosen[0])
                chosen = chosen[1:] + [again] * bool(again.gain >= self.least)
            chosen = self._filled(chosen, LONGER)
            if before == {each.rule for each in chosen}:
                break
        return chosen

    def _filled(self, chosen: list[Found], longer: float) -> list[Found]:
        while len(chosen) < self.most and (found := self._search(chosen, longer).best()).gain >= self.least:
            chosen = [*chosen, found]
        return chosen

    def _search(self, known: list[Found], longer: float) -> Search:
        design = design_of(known, self.rows)
        sizes, axes = np.linalg.eigh(design.T @ design)
        basis = design @ (axes[:, sizes > 1e-6] / np.sqrt(sizes[sizes > 1e-6]))
        return Search(self.rows, self.target, basis, longer, PRICE)


def design_of(rules: list[Found], rows: Binned) -> np.ndarray:
    return np.column_stack([np.ones(rows.size), *(each.holds(rows) for each in rules)])


def main_directions(linked: np.ndarray) -> np.ndarray:
    """The principal components that vary: one, for two classes."""
    axes, sizes, _ = np.linalg.svd(linked - linked.mean(axis=0), full_matrices=False)
    return (axes * sizes)[:, sizes >= 1e-6 * sizes[0]][:, :MOST_OUTPUTS]
