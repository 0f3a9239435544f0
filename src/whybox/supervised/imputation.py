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
from whybox.supervised.logistic import MANY_ROWS

RIDGE = 1.0  # pulls toward the classifier, which is what a concept with few labels falls back on
SWEEPS = 4  # of Gibbs sampling; after one, labels still go together too weakly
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
            rows = missing[:, k]
            filled[rows, k] = draw(soft[rows, k, : self.sizes[k]], rng.random(rows.sum()))
        if self.selected:  # how labels go together among alerts need not hold in the other rows
            return filled
        usable = gappy[~missing[:, gappy].all(axis=0)]
        blank = np.asarray(missing[:, usable].all(axis=1))
        expected = soft[:, :, 1:][:, np.arange(1, soft.shape[2]) < self.sizes[:, None]]
        everyone = np.arange(len(self.sizes))
        # Each turn redraws one concept in some rows, given some of the others.
        turns = [(k, missing[:, k] & ~blank, everyone != k) for k in usable] * SWEEPS
        turns += [(k, blank, ~np.isin(everyone, usable[usable >= k])) for k in usable]
        for k, rows, given in (turn for turn in turns if turn[1].any()):
            known = rng.permutation(np.flatnonzero(~missing[:, k]))[:MANY_ROWS]
            at, size, count = np.r_[known, np.flatnonzero(rows)], self.sizes[k], len(known)
            # Another label adds only its residual: the classifier has used what the inputs say of it.
            residuals = (one_hot(filled[at], self.sizes) - expected[at])[:, np.repeat(given, self.sizes - 1)]
            design = np.hstack([np.ones((len(at), 1)), residuals, self.extra[at]])
            offset = log_softmax(self.logits[at, k, :size])
            counts = np.eye(size)[filled[known, k]] * (weights[known] / weights[known].mean())[:, None]
            fitted = multinomial(design[:count], counts, np.full(design.shape[1], RIDGE), offset[:count])
            filled[rows, k] = draw(softmax((offset + design @ fitted)[count:]), rng.random(rows.sum()))
        return filled


def samples_of(
    imputer: Imputer, context: np.ndarray, weights: np.ndarray, bootstraps: int, rng: np.random.Generator
) -> list[Sample]:
    """Return the training rows with imputed labels, then Bayesian bootstrap samples, each imputed anew."""
    drawn = [weights, *(weights * rng.exponential(size=len(weights)) for _ in range(bootstraps))]
    complete = (imputer.codes >= 0).all()
    imputed = [imputer.codes] if complete else [imputer.fill(each, rng) for each in drawn[: 1 + IMPUTATIONS]]
    rows = np.arange(len(weights))
    return [Sample(rows, codes, context, each) for each, codes in zip(drawn, cycle(imputed))]
