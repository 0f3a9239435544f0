"""Which concepts account for a model's errors? Forward selection on the residuals, in squared error.

A concept's terms are how far its edit moves each score, and the inputs that have each of its values. Before
one is blamed it must do as well as two rivals that blame no concept: scores that are miscalibrated
everywhere, and outcomes that are noisier in one slice.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.special import chdtri

FALSE_BLAME = 0.01  # the chance that any concept of a sound model is blamed
SLIGHT = 0.005  # of the loss: every trained model is off by this much somewhere, as enough inputs show
AS_WELL = 0.9  # where a rival and a concept are the same thing, chance must not decide between them
NOISE = -1  # stands for the concept of a rival term


@dataclass
class Blame:
    """`run` fills in the last three fields, and recalibrates `before` and `after` if that rival wins."""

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

    def run(self) -> None:
        terms = sum(1 + len(np.unique(own)) * self.truth.shape[1] for own in self.codes.T)
        limit, whole = chdtri(1, FALSE_BLAME / terms), np.sum((self.truth - self.before) ** 2)
        while True:
            left, unblamed = self.residuals(), dict[int, float]()
            basis = np.linalg.qr(self._design)[0]
            best: dict[bool, tuple[float, int, np.ndarray]] = {}  # of the rivals, and of the concepts
            for concept, term in self._terms(left):
                gain, statistic = _tested(term, left, basis)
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
            if not self._recalibrate(left, gain / AS_WELL):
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

    def residuals(self, but: int | None = None) -> np.ndarray:
        """The errors, less their mean and less what the chosen terms account for, `but` one concept's."""
        errors = self.truth - self.before
        errors -= errors.mean(axis=0)
        weights = np.linalg.lstsq(self._design, errors.ravel())[0] * [k != but for k, _ in self.chosen]
        return errors - (self._design @ weights).reshape(errors.shape)

    @property
    def _design(self) -> np.ndarray:
        terms = [term - term.mean(axis=0) for _, term in self.chosen]
        return np.reshape(terms, (len(terms), self.truth.size)).T

    def _terms(self, left: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        for concept, (rows, after) in enumerate(zip(self.rows, self.after, strict=True)):
            moved = np.zeros_like(left)
            moved[rows] = self.before[rows] - after
            yield concept, moved
            for code in np.unique(self.codes[:, concept]):
                inside = self.codes[:, [concept]] == code
                errors = left[inside[:, 0]].sum(axis=0)
                worst = np.sign(errors) * (np.arange(len(errors)) == np.abs(errors).argmax())
                yield concept if code < self.settable[concept] else NOISE, inside * worst
                for noise in (self.chance, self.truth.mean(axis=0)):
                    yield NOISE, inside * (noise - self.before)

    def _recalibrate(self, left: np.ndarray, least: float) -> bool:
        """Add a cubic of itself to each score, if that gains more than `least`, beyond what chance would."""
        low, span = self.before.min(axis=0), np.ptp(self.before, axis=0).clip(1e-12)

        def powers(scores: np.ndarray) -> np.ndarray:
            return ((scores - low) / span).clip(0, 1).T[..., None] ** np.arange(4)

        inverse = np.linalg.pinv(design := powers(self.before), 1e-6)
        weights, leverage = np.einsum("cpn,nc->cp", inverse, left), np.einsum("cnp,cpn->nc", design, inverse)
        if np.sum(np.einsum("cnp,cp->nc", design, weights) ** 2 - leverage * left**2) <= least:
            return False
        every = [self.before, *self.after]
        self.before, *self.after = (each + np.einsum("cnp,cp->nc", powers(each), weights) for each in every)
        self.recalibrated = True
        return True


def _tested(term: np.ndarray, left: np.ndarray, basis: np.ndarray) -> tuple[float, float]:
    """The squared error that a term saves beyond the `basis`, and its score statistic, which is χ²(1).

    The variance is the larger of the term's own inputs' and of all inputs', since a few that the model is
    sure of would otherwise count as strong evidence.
    """
    own = term - term.mean(axis=0)
    own -= (basis @ (basis.T @ own.ravel())).reshape(own.shape)
    size, products = np.sum(own**2), (own * left).sum(axis=1)
    if size <= 1e-9 * np.sum(term**2) or not products.any():
        return 0.0, 0.0
    variance = max(np.sum(products**2), size * np.sum(left**2) / len(left))
    return products.sum() ** 2 / size, products.sum() ** 2 / variance
