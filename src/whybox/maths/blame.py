"""Which concepts account for a model's errors? Forward selection on the residuals, in squared error.

A concept's terms are how far its edit moves each score, and the inputs that have each of its values. Before
one is blamed it must do as well as two rivals that blame no concept: scores that are miscalibrated
everywhere, and outcomes that are noisier in one slice.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtri

FALSE_BLAME = 0.01  # the chance that any concept of a sound model is blamed
SLIGHT = 0.005  # of the loss: every trained model is off by this much somewhere, as enough inputs show
AS_WELL = 0.9  # where a rival and a concept are the same thing, chance must not decide between them
OWN_DOING = 0.25  # of a concept's correction: so much must undo the model's reliance, or it is only underused
NOISE = -1  # stands for the concept of a rival term


@dataclass
class Blame:
    """`run` fills in the last four fields."""

    truth: np.ndarray  # inputs × scores, as `before`
    before: np.ndarray
    codes: np.ndarray
    rows: list[np.ndarray]  # for each concept, the inputs that were edited
    after: list[np.ndarray]  # and the answers to those edits
    settable: np.ndarray  # of each concept, as in `Concepts`: its other values are only slices
    chance: np.ndarray  # the scores of outcomes that are drawn at random
    chosen: list[tuple[int, np.ndarray]] = field(default_factory=list)  # each term, after its concept
    saved: dict[int, float] = field(default_factory=dict)  # by concept: the loss that its terms account for
    recalibrated: bool = False
    earlier: frozenset[int] = frozenset()  # the concepts that were chosen before that

    def run(self) -> None:
        terms = sum(1 + len(np.unique(own)) * self.truth.shape[1] for own in self.codes.T)
        limit, whole = chdtri(1, FALSE_BLAME / terms), np.sum((self.truth - self.before) ** 2)
        while True:
            left, basis, unblamed = self.residuals(), np.linalg.qr(self._design)[0], dict[int, float]()
            best: dict[bool, tuple[float, int, np.ndarray]] = {}  # of the rivals, and of the concepts
            for concept, term in self._terms(left):
                gain, statistic = _tested(self._net(term), left, basis)
                if concept == NOISE and np.sum(term * left) < 0:
                    continue
                unblamed[concept] = max(unblamed.get(concept, 0), gain * (1 - 1 / max(statistic, 1)))
                if statistic > limit and gain > max(SLIGHT * whole, best.get(concept == NOISE, [0])[0]):
                    best[concept == NOISE] = gain, concept, term
            if False not in best:
                self.saved = unblamed | self.saved
                return
            noise = best.get(True, best[False])
            gain, concept, term = noise if AS_WELL * noise[0] > best[False][0] else best[False]
            if not self.recalibrated and AS_WELL * self._saved_by_recalibration(left) > gain:
                self.recalibrated, self.earlier = True, frozenset(self.saved) - {NOISE}
            else:
                self.chosen.append((concept, term))
                self.saved[concept] = self.saved.get(concept, 0) + gain

    def run_paired(self) -> None:
        """For hard labels or noisy answers, whose errors go with the concepts even in a sound model.

        A concept is blamed only if its edit itself lowers the loss.
        """
        for concept, (rows, after) in enumerate(zip(self.rows, self.after, strict=True)):
            truth = self.truth[rows]
            gains = np.sum((truth - self.before[rows]) ** 2 - (truth - after) ** 2, axis=1)
            self.saved[concept] = gain = max(gains.sum(), 0)
            if gain**2 > chdtri(1, FALSE_BLAME / len(self.rows)) * np.sum(gains**2):
                self.chosen.append((concept, np.zeros_like(self.truth)))

    def verdicts(self) -> tuple[np.ndarray, np.ndarray]:
        """For each concept: whether outcomes deny the model's reliance; and whether they support more."""
        denied, underused = np.zeros((2, len(self.rows)), bool)
        for k in {k for k, _ in self.chosen} - {NOISE}:
            own = self.seen_by(k)
            correction = own._corrected() - own._corrected(but=k)
            correction -= correction.mean(axis=0)
            denied[k] = -np.sum(correction * self.moved(k)) >= OWN_DOING * np.sum(correction**2)
            underused[k] = not denied[k]
        return denied, underused

    def seen_by(self, concept: int) -> Self:
        """A curve that was fitted after a concept may mimic it, and must not take its place."""
        return replace(self, recalibrated=False) if concept in self.earlier else self

    def residuals(self, but: int | None = None) -> np.ndarray:
        """The errors, less the calibration and what the chosen terms account for, `but` one concept's."""
        errors = self.truth - self._corrected()
        return self.truth - self._corrected(but) - self._calibration(self.before, errors, self.recalibrated)

    def calibrated(self, scores: np.ndarray) -> np.ndarray:
        """Any of the model's scores, with what outcomes add to such a score whatever the concepts."""
        return scores + self._calibration(scores, self.truth - self._corrected(), self.recalibrated)

    def _corrected(self, but: int | None = None) -> np.ndarray:
        """The scores, with the chosen terms added at their best weights."""
        weights = np.linalg.lstsq(self._design, self._net(self.truth - self.before).ravel())[0]
        pairs = zip(weights, self.chosen, strict=True)
        return self.before + sum(weight * term for weight, (k, term) in pairs if k != but)

    @property
    def _design(self) -> np.ndarray:
        return np.reshape([self._net(e) for _, e in self.chosen], (len(self.chosen), self.truth.size)).T

    def _net(self, term: np.ndarray) -> np.ndarray:
        return term - self._calibration(self.before, term, self.recalibrated)

    def _calibration(self, scores: np.ndarray, errors: np.ndarray, is_cubic: bool) -> np.ndarray:
        """The regression of each class's errors on a cubic of its score, or else a constant, at `scores`."""
        if not is_cubic:
            return errors.mean(axis=0)
        design, inverse = self._cubic
        design = design if scores is self.before else self._powers(scores)
        return (design @ (inverse @ errors.T[..., None]))[..., 0].T

    @cached_property
    def _cubic(self) -> tuple[np.ndarray, np.ndarray]:
        design = self._powers(self.before)
        return design, np.linalg.pinv(design, 1e-6)

    def _powers(self, scores: np.ndarray) -> np.ndarray:
        low, span = self.before.min(axis=0), np.ptp(self.before, axis=0).clip(1e-12)
        return ((scores - low) / span).clip(0, 1).T[..., None] ** np.arange(4)

    def _saved_by_recalibration(self, left: np.ndarray) -> float:
        """Beyond what chance would. A curve that reverses the order of scores is no recalibration."""
        added, leverage = self._calibration(self.before, left, True), np.einsum("cnp,cpn->nc", *self._cubic)
        curve = np.take_along_axis(self.before + added, self.before.argsort(axis=0), 0)
        saved, fallen = np.sum(added**2 - leverage * left**2), np.maximum.accumulate(curve) - curve
        return saved * (np.sum(fallen**2) < (1 - AS_WELL) * saved)

    def moved(self, concept: int) -> np.ndarray:
        """What the concept adds to each score."""
        moved, rows = np.zeros_like(self.before), self.rows[concept]
        moved[rows] = self.before[rows] - self.after[concept]
        return moved

    def _terms(self, left: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        corrected = self._corrected()
        for concept in range(len(self.rows)):
            yield concept, self.moved(concept)
            for code in np.unique(self.codes[:, concept]):
                inside = self.codes[:, [concept]] == code
                errors = left[inside[:, 0]].sum(axis=0)
                worst = np.sign(errors) * (np.arange(len(errors)) == np.abs(errors).argmax())
                yield concept if code < self.settable[concept] else NOISE, inside * worst
                for noise in (self.chance, self.truth.mean(axis=0)):
                    yield NOISE, inside * (noise - corrected)


def _tested(term: np.ndarray, left: np.ndarray, basis: np.ndarray) -> tuple[float, float]:
    """The squared error that a term saves beyond the `basis`, and its score statistic, which is χ²(1).

    The variance is the larger of the term's own inputs' and of all inputs', since a few that the model is
    sure of would otherwise count as strong evidence.
    """
    own = term - (basis @ (basis.T @ term.ravel())).reshape(term.shape)
    size, products = np.sum(own**2), (own * left).sum(axis=1)
    if size <= 1e-9 * max(np.sum(term**2), 1e-9) or not products.any():
        return 0.0, 0.0
    variance = max(np.sum(products**2), size * np.sum(left**2) / len(left))
    return products.sum() ** 2 / size, products.sum() ** 2 / variance
