"""Multiple imputation of missing labels, given the inputs, the score and the other labels.

A label drawn from its classifier alone forgets how it goes with the others, which shrinks every effect.
"""

from dataclasses import dataclass
from itertools import cycle

import numpy as np

from whybox.maths.additive import Sample, one_hot
from whybox.maths.gumbel import draw
from whybox.maths.regression import multinomial
from whybox.maths.softmax import log_softmax, softmax

RIDGE = 1.0  # pulls toward the classifier, which is what a concept with few labels falls back on
SWEEPS = 4  # of Gibbs sampling; after one, labels still go together too weakly
MOST_LABELS = 5000  # a regression on a few dozen columns gains nothing from more
IMPUTATIONS = 10  # shared among the bootstrap samples, since one costs more than the rest of a refit


@dataclass(frozen=True)
class Imputer:
    codes: np.ndarray  # -1 where missing
    sizes: np.ndarray
    logits: np.ndarray  # the classifiers', cross-fitted
    extra: np.ndarray  # standardised columns that every label may depend on
    selected: bool  # the labelled rows were chosen by their score

    def fill(self, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw the missing codes: by chained equations, or by the chain rule in a row with no label."""
        missing = self.codes < 0
        gappy = np.flatnonzero(missing.any(axis=0))
        filled, soft = self.codes.copy(), softmax(self.logits)
        for k in gappy:
            rows = np.flatnonzero(missing[:, k])
            filled[rows, k] = draw(soft[rows, k, : self.sizes[k]], rng.random(len(rows)))
        if self.selected:  # how labels go together among alerts need not hold in the other rows
            return filled
        usable = gappy[~missing[:, gappy].all(axis=0)]
        blank = np.asarray(missing[:, usable].all(axis=1))
        expected = soft[:, :, 1:][:, np.arange(1, soft.shape[2]) < self.sizes[:, None]]
        everyone = np.arange(len(self.sizes))
        for _ in range(SWEEPS):
            for k in usable:
                self._redraw(filled, k, missing[:, k] & ~blank, everyone != k, expected, weights, rng)
        for k in usable:
            self._redraw(filled, k, blank, ~np.isin(everyone, usable[usable >= k]), expected, weights, rng)
        return filled

    def _redraw(
        self,
        filled: np.ndarray,
        concept: int,
        rows: np.ndarray,
        given: np.ndarray,
        expected: np.ndarray,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        if not rows.any():
            return
        size, columns_given = self.sizes[concept], np.repeat(given, self.sizes - 1)

        def columns(at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            # Another label adds only its residual: the classifier has used what the inputs say of it.
            residuals = one_hot(filled[at][:, given], self.sizes[given]) - expected[at][:, columns_given]
            offset = log_softmax(self.logits[at, concept, :size])
            return np.hstack([np.ones((len(at), 1)), residuals, self.extra[at]]), offset

        known = rng.permutation(np.flatnonzero(self.codes[:, concept] >= 0))[:MOST_LABELS]
        design, offset = columns(known)
        counts = np.eye(size)[self.codes[known, concept]] * (weights[known] / weights[known].mean())[:, None]
        fitted = multinomial(design, counts, np.full(design.shape[1], RIDGE), offset)
        design, offset = columns(np.flatnonzero(rows))
        filled[rows, concept] = draw(softmax(offset + design @ fitted), rng.random(len(design)))


def samples_of(
    imputer: Imputer, context: np.ndarray, weights: np.ndarray, bootstraps: int, rng: np.random.Generator
) -> list[Sample]:
    """Return the training rows with imputed labels, then Bayesian bootstrap samples, each imputed anew."""
    drawn = [weights, *(weights * rng.exponential(size=len(weights)) for _ in range(bootstraps))]
    complete = (imputer.codes >= 0).all()
    imputed = [imputer.codes] if complete else [imputer.fill(each, rng) for each in drawn[: 1 + IMPUTATIONS]]
    rows = np.arange(len(weights))
    return [Sample(rows, codes, context, each) for each, codes in zip(drawn, cycle(imputed))]
