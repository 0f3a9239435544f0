"""Logits of a discrete target given concepts: a smoothed table, or a regression if they are many."""

from collections.abc import Sequence

import numpy as np

from whybox.maths.additive import Additive, Sample, design
from whybox.maths.magnitudes import MOST_FITTED
from whybox.maths.regression import multinomial
from whybox.maths.softmax import softmax

MOST_CELLS = 256  # in a larger table most cells are nearly empty
SMOOTHING = 2.0  # rows' worth of the regression in each cell, which an empty cell thus falls back on
RIDGE = 0.1  # enough to keep a value that never occurs finite


def fit_logits(
    parents: list[int],
    sizes: np.ndarray,
    samples: Sequence[Sample],
    targets: Sequence[np.ndarray],
    values: int,
) -> Additive:
    """Fit the logits of a target with `values` values, once to each sample."""
    terms = [[], *([parent] for parent in parents)]
    tabled = bool(parents) and np.prod(sizes[parents], dtype=float) <= MOST_CELLS
    fitted: list[np.ndarray] = []
    corrections = []
    for sample, target in zip(samples, targets, strict=True):
        if sample.context.shape[1] and len(target) > MOST_FITTED:
            kept = np.linspace(0, len(target) - 1, MOST_FITTED).astype(int)
            sample, target = sample[kept], target[kept]
        groups, counts = sample.grouped(parents, np.eye(values)[target])
        columns = design(terms, sizes, groups)
        ridge = np.full(columns.shape[1], RIDGE)
        fitted.append(multinomial(columns, counts, ridge, start=fitted[0] if fitted else None))
        if tabled:
            expected = softmax(columns @ fitted[-1]) * groups.weights[:, None]
            corrections.append(_correction(groups.codes[:, parents], sizes[parents], counts, expected))
    logits = Additive.of(terms, sizes, np.stack(fitted, axis=1))
    if not tabled:
        return logits
    table = np.stack(corrections, axis=-2) + logits.tables[0]
    for axis, main in enumerate(logits.tables[1:]):
        table += np.expand_dims(main, tuple(other for other in range(len(parents)) if other != axis))
    return Additive([parents], [table], logits.slopes)


def _correction(cells: np.ndarray, shape: np.ndarray, counts: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Return each cell's log(observed / expected), which turns the regression into the smoothed table."""
    observed, predicted = np.zeros((2, *shape, counts.shape[1]))
    np.add.at(observed, tuple(cells.T), counts)
    np.add.at(predicted, tuple(cells.T), expected)
    predicted += 1e-12
    prior = SMOOTHING * predicted / predicted.sum(axis=-1, keepdims=True)
    return np.log((observed + prior) / (predicted + prior))
