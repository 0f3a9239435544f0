"""PC (Spirtes, Glymour and Scheines, 2000), in its order-independent form (Colombo and Maathuis, 2014).

A pair is tested only given the neighbours that are most strongly tied to either end. That bounds the work for
each edge, which among related concepts would otherwise grow with the cube of their number.
"""

from collections import defaultdict
from itertools import combinations

import numpy as np

from whybox.maths.independence import dependence

MOST_CONDITIONS = 3  # tests on larger sets have too few rows in a cell to say anything
MOST_NEIGHBOURS = 5  # of each end, from which those sets are drawn

Pair = tuple[int, int]
Given = tuple[int, ...]


class PC:
    """The search, among the pairs that `allowed` marks. Each test uses all the rows that have its columns."""

    def __init__(self, codes: np.ndarray, allowed: np.ndarray, alpha: float) -> None:
        self.codes, self.alpha, self.joined = np.asfortranarray(codes), alpha, allowed.copy()
        self.tested: dict[Pair, dict[Given, tuple[float, float]]] = defaultdict(dict)
        self.strength = np.ones(allowed.shape)  # the least that any test of a pair has left
        for size in range(MOST_CONDITIONS + 1):
            neighbours = self._neighbours()
            for pair in _pairs(self.joined):
                if any(self._chance(pair, given) > alpha for given in _sets(pair, neighbours, size)):
                    self.joined[pair] = self.joined[pair[::-1]] = False

    def marks(self) -> np.ndarray:
        """a → c ← b where the set that best separates a and b does better without c; the clearest first."""
        neighbours, marks, colliders = self._neighbours(), self.joined.copy(), []
        for pair in _pairs(~self.joined & (self.joined @ self.joined)):
            sets = [each for size in range(MOST_CONDITIONS + 1) for each in _sets(pair, neighbours, size)]
            best = set(max([*sets, *self.tested[pair]], key=lambda given: self._chance(pair, given)))
            for via in np.flatnonzero(self.joined[[*pair]].all(axis=0)).tolist():
                apart, beside = (self._chance(pair, (*sorted(e),)) for e in (best - {via}, best | {via}))
                colliders += [(beside - apart, via, [*pair])] * (apart > beside)
        for _, via, ends in sorted(colliders):
            if marks[ends, via].all():
                marks[via, ends] = False
        return marks

    def retested(self, rows: np.ndarray) -> np.ndarray:
        """The edges that, on these rows, pass the two tests that came nearest to cutting each."""
        codes, kept = np.asfortranarray(self.codes[rows]), np.zeros_like(self.joined)
        for pair in _pairs(self.joined):
            tests = self.tested[pair]
            hardest = sorted(tests, key=tests.__getitem__)[-2:]
            kept[pair] = all(dependence(codes, *pair, given)[0] <= self.alpha for given in hardest)
        return kept

    def _chance(self, pair: Pair, given: Given) -> float:
        if given not in self.tested[pair]:
            self.tested[pair][given] = _, strength = dependence(self.codes, *pair, given)
            self.strength[pair] = self.strength[pair[::-1]] = min(self.strength[pair], strength)
        return self.tested[pair][given][0]

    def _neighbours(self) -> list[list[int]]:
        """Each node's, from the strongest down."""
        order = np.argsort(-self.strength, axis=1, kind="stable")
        return [each[joined[each]].tolist() for each, joined in zip(order, self.joined, strict=True)]


def _pairs(marked: np.ndarray) -> list[Pair]:
    return [(one, other) for one, other in np.argwhere(np.triu(marked, 1)).tolist()]


def _sets(pair: Pair, neighbours: list[list[int]], size: int) -> list[Given]:
    pools = ([each for each in neighbours[end] if each not in pair][:MOST_NEIGHBOURS] for end in pair)
    return [(*sorted(each),) for pool in pools for each in combinations(pool, size)]
