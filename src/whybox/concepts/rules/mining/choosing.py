"""A set of rules: add the best one at a time, then choose each again given the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whybox.concepts.rules.mining.columns import Column
from whybox.concepts.rules.mining.search import Binned, Found, Sample, Search

# Two causes that only add up raise a rule's gain by less than WARY when it takes in both, and two that act
# together by more. So each cause gets a rule of its own first, and shares one only where rules run short.
WARY, LONGER = 1.9, 1.1
PRICE = 0.001
PASSES = 2


@dataclass(frozen=True)
class Choice:
    columns: Sequence[Column]
    samples: Sequence[tuple[Binned, np.ndarray]]  # rows and their targets, as `Search` weighs them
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
        samples = []
        for rows, target in self.samples:
            design = np.column_stack([np.ones(len(target)), *(each.holds(rows) for each in known)])
            sizes, axes = np.linalg.eigh(design.T @ design)
            basis = design @ (axes[:, sizes > 1e-6] / np.sqrt(sizes[sizes > 1e-6]))
            samples.append(Sample(rows, target, basis))
        return Search(self.columns, samples, longer, PRICE)
