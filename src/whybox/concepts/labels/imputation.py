"""Filling in missing labels jointly, given the inputs, the score and the other labels.

A label drawn from its teacher alone forgets how it goes with the others, which shrinks every effect.
"""

from dataclasses import dataclass

import numpy as np

from whybox.maths.additive import Sample, one_hot
from whybox.maths.gumbel import draw
from whybox.maths.regression import multinomial
from whybox.maths.softmax import log_softmax, softmax

RIDGE = 1.0  # pulls toward the teacher, which is what a concept with few labels falls back on
RIDGE_ON_ALERTS = 30.0  # what holds among alerts need not hold among the rows that are filled in
SWEEPS = 4
MOST_LABELS = 5000
FILLINGS = 10  # shared among the bootstrap samples
STACKED_ROWS = 50_000  # the main fit stacks fillings up to this size, to average out the draws


@dataclass(frozen=True)
class Imputer:
    codes: np.ndarray  # -1 where missing
    sizes: np.ndarray
    logits: np.ndarray  # the teachers', cross-fitted
    extra: np.ndarray  # standardised columns that every label may depend on
    selected: bool

    def fill(self, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Chained equations for partly labelled rows; one pass down the chain rule for the others."""
        missing = self.codes < 0
        gappy = np.flatnonzero(missing.any(axis=0))
        filled, soft = self.codes.copy(), softmax(self.logits)
        for k in gappy:
            filled[missing[:, k], k] = draw(
                soft[missing[:, k], k, : self.sizes[k]], rng.random(missing[:, k].sum())
            )
        usable = gappy[~missing[:, gappy].all(axis=0)]
        blank = np.asarray(missing[:, usable].all(axis=1))
        hints = soft[:, :, 1:][:, np.arange(1, soft.shape[2]) < self.sizes[:, None]]
        everyone = np.arange(len(self.sizes))
        for _ in range(SWEEPS):
            for k in usable:
                self._redraw(filled, k, missing[:, k] & ~blank, everyone != k, hints, weights, rng)
        for k in usable:
            self._redraw(filled, k, blank, ~np.isin(everyone, usable[usable >= k]), hints, weights, rng)
        return filled

    def _redraw(
        self,
        filled: np.ndarray,
        concept: int,
        rows: np.ndarray,
        given: np.ndarray,
        hints: np.ndarray,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        if not rows.any():
            return
        size, hinted = self.sizes[concept], np.repeat(given, self.sizes - 1)

        def columns(at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            # What another label adds is its surprise: the teacher has used what the inputs say of it.
            surprise = one_hot(filled[at][:, given], self.sizes[given]) - hints[at][:, hinted]
            offset = log_softmax(self.logits[at, concept, :size])
            return np.hstack([np.ones((len(at), 1)), surprise, self.extra[at]]), offset

        known = rng.permutation(np.flatnonzero(self.codes[:, concept] >= 0))[:MOST_LABELS]
        design, offset = columns(known)
        counts = np.eye(size)[self.codes[known, concept]] * (weights[known] / weights[known].mean())[:, None]
        fitted = multinomial(
            design, counts, np.full(design.shape[1], RIDGE_ON_ALERTS if self.selected else RIDGE), offset
        )
        design, offset = columns(np.flatnonzero(rows))
        filled[rows, concept] = draw(softmax(offset + design @ fitted), rng.random(len(design)))


def samples_of(
    imputer: Imputer, context: np.ndarray, weights: np.ndarray, bootstraps: int, rng: np.random.Generator
) -> list[Sample]:
    """The training rows filled in, and then Bayesian bootstrap samples, which repeat the filling too."""
    rows = np.arange(len(weights))
    drawn = [weights * rng.exponential(size=len(weights)) for _ in range(bootstraps)]
    if (imputer.codes >= 0).all():
        return [Sample(rows, imputer.codes, context, each) for each in (weights, *drawn)]
    copies = int(np.clip(STACKED_ROWS // len(rows), 1, 10))
    stacked = np.concatenate([imputer.fill(weights, rng) for _ in range(copies)])
    repeated = np.tile(rows, copies)
    fillings = [imputer.fill(each, rng) for each in drawn[:FILLINGS]]
    return [
        Sample(repeated, stacked, context[repeated], weights[repeated] / copies),
        *(Sample(rows, fillings[turn % FILLINGS], context, each) for turn, each in enumerate(drawn)),
    ]
