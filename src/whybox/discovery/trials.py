"""The trial of one candidate concept: flip it in real inputs, and pair each flip with its control.

Most concepts are rare, so the inputs with each value are sampled apart. Each is flipped to every other value.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy.constants import golden
from scipy.stats import binom, false_discovery_control, hypergeom

from whybox.engine import controls
from whybox.engine.engine import Engine
from whybox.maths.sequential import LEVEL
from whybox.results.edits import EditBatch

TIE = 0.05  # an edit and its control tie if their moves differ by less than this share of the answers' spread
LEAST_SHARE = 0.2  # of a concept's inputs, that a class must have for the concept to go with it


def sign_test(wins: np.ndarray, losses: np.ndarray) -> float:
    """The chance of so many wins among the pairs that do not tie, if edits are exchangeable with controls."""
    return float(binom.sf(wins.sum() - 1, wins.sum() + losses.sum(), 0.5))


def associated_classes(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each concept, the class that its inputs most often have beyond chance (Fisher's test), or -1."""
    members = groups[:, None] == np.unique(groups)
    held, holders, sizes = codes.T.astype(float) @ members, codes.sum(axis=0), members.sum(axis=0)
    best = (held - np.outer(holders, sizes) / len(groups)).argmax(axis=1)
    held = held[np.arange(len(best)), best]
    p_values = hypergeom.sf(held - 1, len(groups), sizes[best], holders) * len(sizes)
    certain = false_discovery_control(p_values.clip(0, 1)) <= LEVEL
    return np.where(certain & (held >= LEAST_SHARE * holders), np.unique(groups)[best], -1)


@dataclass(eq=False)
class Trial:
    """Each array has a line for each flip that was achieved. They grow as more inputs are tried."""

    engine: Engine
    concept: int
    sides: list[np.ndarray]  # the inputs with each value, in the order of trying
    tie: float
    goes_with: int  # the position of a class, or -1
    q_value: float = 1.0  # the least false discovery rate at which it passes, once all are tried
    tried: int = 0  # of each side
    verdict: str = ""  # these two are of a model that samples
    calls: int = 0
    record: list[tuple[EditBatch, EditBatch]] = field(default_factory=list)  # flips, and their controls

    @classmethod
    def all_of(cls, engine: Engine, **more: Any) -> list[Self]:
        codes, points = engine.query.codes, _points(engine, engine.before)
        order, tie = np.lexsort(codes.T), max(TIE * np.sqrt(points.var(axis=0).sum()), 1e-6)
        classes = associated_classes(codes > 0, engine.output.group(engine.before))
        sides = [
            [_spread_out(order[has[order] == code]) for code in range(size)]
            for has, size in zip(codes.T, engine.concepts.sizes, strict=True)
        ]
        return [cls(engine, k, own, tie, int(classes[k]), **more) for k, own in enumerate(sides)]

    def cost(self, count: int) -> int:
        """The queries that it takes to have tried `count` inputs of each side."""
        return len(self._next(count)[0]) * controls.queries_a_pair(self.engine, self.concept)

    def extend(self, count: int) -> None:
        row, to = self._next(count)
        flips, others = controls.paired(self.engine, row, self.concept, to)
        self.record.append((flips.take(flips.achieved), others.take(flips.achieved)))
        self.tried = max(count, self.tried)

    def _next(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        return self._flips(np.concatenate([each[self.tried : count] for each in self.sides]))

    def _flips(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The input of each flip of these, and the code that it leads to."""
        at, to = np.nonzero(self.engine.query.codes[rows, self.concept, None] != np.arange(len(self.sides)))
        return rows[at], to

    @property
    def codes(self) -> np.ndarray:
        """2 × flips: the concept's code before each, and after."""
        new = np.concatenate([flips.asked[:, self.concept] for flips, _ in self.record])
        return np.array([self.engine.query.codes[self.position, self.concept], new], dtype=int)

    @property
    def position(self) -> np.ndarray:
        return np.concatenate([flips.position for flips, _ in self.record])

    @property
    def removed(self) -> np.ndarray:
        """Whether each flip is a removal. The others are additions."""
        return self.codes[0] > 0

    @property
    def answers(self) -> np.ndarray:
        """3 × flips × classes: the answers on the real inputs, on their flips, and on the controls."""
        edited = (np.vstack([each.scores for each in side]) for side in zip(*self.record, strict=True))
        return np.stack([self.engine.before[self.position], *edited])

    @property
    def share(self) -> float:
        return len(self.sides[1]) / len(self.engine.query)

    @property
    def p_value(self) -> float:
        """Do flips beat their controls? Two sign tests ask it, of which the better counts (Bonferroni).

        The first asks whether the concept moves an answer toward those of the inputs with the new value. The
        second asks whether it moves it further in any direction, as concepts do that matter only together.
        """
        before, flip, control = _points(self.engine, self.answers)
        real = _points(self.engine, self.engine.before)
        old, new = np.array([real[each].sum(axis=0) / max(len(each), 1) for each in self.sides])[self.codes]
        along = np.sum((flip - control) * (new - old), axis=1) / np.linalg.norm(new - old, axis=1).clip(1e-12)
        further = np.linalg.norm(flip - before, axis=1) - np.linalg.norm(control - before, axis=1)
        return min(2 * min(sign_test(each > self.tie, each < -self.tie) for each in (along, further)), 1.0)

    @property
    def flow(self) -> float:
        """The information flow, with each side weighed by how often it occurs. NaN if nothing was tried."""
        (before, after, _), (old, new), count = self.answers, self.codes, len(self.sides)
        shares = np.array([len(each) for each in self.sides]) / len(self.engine.query)
        if not len(old):
            return np.nan
        # Each value's mean is that of the inputs tried, plus the mean move of each side toward that value.
        pairs, weights = old * count + new, shares[old] / np.bincount(old)[old]
        moves = np.eye(count)[new].T * shares[old] / np.bincount(pairs)[pairs] @ (after - before)
        means = (weights @ before + moves) / weights.sum()
        return self.engine.output.flow(shares, means.clip(*self.engine.output.bounds)[:, None])

    def changed(self, among: np.ndarray | slice = slice(None)) -> tuple[float, float]:
        """The share of these flips that change the class, and the same for their controls."""
        before, *edited = self.engine.output.group(self.answers)[:, among]
        flips, others = np.sum(np.array(edited) != before, axis=1) / max(len(before), 1)
        return float(flips), float(others)

    @property
    def converted(self) -> np.ndarray:
        """2 × additions to inputs of other classes: whether each gives its class, and if its control does."""
        groups = self.engine.output.group(self.answers)
        return groups[1:, ~self.removed & (groups[0] != self.goes_with)] == self.goes_with


def _spread_out(rows: np.ndarray) -> np.ndarray:
    """Reorder sorted rows so that the first few, however many, lie at nearly even steps through them."""
    return rows[np.argsort(np.arange(1, len(rows) + 1) * golden % 1)]


def _points(engine: Engine, scores: np.ndarray) -> np.ndarray:
    """Answers as points, between which the distance of probabilities is Hellinger's."""
    return np.sqrt(scores) if engine.output.bounds == (0, 1) else scores
