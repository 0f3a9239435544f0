"""Self-training of the concept classifiers, for labels that are on alerts only.

Among alerts nearly every row has the risky concepts, so a classifier sees a handful of rows without them. The
other rows show where the two groups lie. Stochastic EM finds that, taking the features to be Gaussian around
a sum of the concepts' shifts. As that may be false, a result is kept only if it predicts the real labels.
"""

from copy import deepcopy

import numpy as np

from whybox.maths.additive import one_hot
from whybox.maths.gumbel import draw
from whybox.maths.regression import least_squares, multinomial
from whybox.maths.softmax import log_softmax, softmax
from whybox.supervised.classifier import ConceptClassifier
from whybox.supervised.logistic import MANY_ROWS

ROWS, ROUNDS = 15_000, 25  # of EM, which starts far from where most rows lie
MOST_FEATURES = 300  # each round decomposes their covariance
TOLERANCE = 1.1  # on the classifier's loss, which is known only roughly from so few rows


def self_trained(
    classifier: ConceptClassifier,
    crossed: np.ndarray,
    design: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    hidden: np.ndarray,
    rng: np.random.Generator,
) -> tuple[ConceptClassifier, np.ndarray]:
    """Return the classifier and its logits, refitted for each concept that most rows lack, where that works.

    `hidden` marks the features that are concepts themselves, and so no evidence of one.
    """
    sizes, shares = classifier.sizes, (labels >= 0).mean(axis=0)
    gappy = (shares > 0) & (shares < 0.5)
    features, labelled = design[:, ~hidden], np.flatnonzero((labels[:, gappy] >= 0).any(axis=1))
    if not gappy.any() or not 0 < features.shape[1] <= MOST_FEATURES:
        return classifier, crossed
    guessed = np.where(labels >= 0, labels, crossed.argmax(axis=2))
    rows = rng.choice(len(labels), ROWS, p=weights / weights.sum())
    codes, missing, some = guessed[rows], labels[rows] < 0, features[rows]
    for turn in range(ROUNDS):
        source = (some, codes) if turn else (features[labelled], guessed[labelled])
        means, whitening = _gaussian(*source, sizes)
        _sweep((some - means[0]) @ whitening, means[1:] @ whitening, codes, missing, sizes, turn > 0, rng)
    classifier, crossed = deepcopy(classifier), crossed.copy()
    columns = np.column_stack([design, np.ones(len(design))])
    for k in np.flatnonzero(gappy):
        size, known = sizes[k], np.flatnonzero(labels[:, k] >= 0)
        fitted = multinomial(columns[rows], np.eye(size)[codes[:, k]], np.ones(columns.shape[1]))
        new, old = (
            -log_softmax(logits)[np.arange(len(known)), labels[known, k]].sum()
            for logits in (columns[known] @ fitted, crossed[known, k, :size])
        )
        if new < TOLERANCE * old + 2:
            classifier.weights[:, k, :size], classifier.bias[k, :size] = fitted[:-1], fitted[-1]
            classifier.trust[k] = 0
            crossed[:, k, :size] = columns @ fitted
    return classifier, crossed


def _gaussian(features: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the intercept and each value's shift, and a matrix that whitens what they leave."""
    columns = np.column_stack([np.ones(len(codes)), one_hot(codes, sizes)])
    means = least_squares(columns, np.ones(len(codes)), features, np.full(columns.shape[1], 0.1))
    residual = features - columns @ means
    variances, axes = np.linalg.eigh(residual.T @ residual / len(codes))
    return means, axes / np.sqrt(variances + 0.02)


def _sweep(
    points: np.ndarray,
    shifts: np.ndarray,
    codes: np.ndarray,
    missing: np.ndarray,
    sizes: np.ndarray,
    with_prior: bool,
    rng: np.random.Generator,
) -> None:
    """Draw each missing code again, given the whitened features and the other codes."""
    owner = np.repeat(np.arange(len(sizes)), sizes - 1)
    for k in np.flatnonzero(missing.any(axis=0)):
        hot, own = one_hot(codes, sizes)[:, owner != k], np.pad(shifts[owner == k], ((1, 0), (0, 0)))
        logits = points @ own.T - hot @ (shifts[owner != k] @ own.T) - (own**2).sum(axis=1) / 2
        if with_prior:
            others, targets = np.c_[np.ones(len(codes)), hot], np.eye(sizes[k])[codes[:MANY_ROWS, k]]
            logits += others @ multinomial(others[:MANY_ROWS], targets, np.ones(others.shape[1]))
        codes[:, k] = np.where(missing[:, k], draw(softmax(logits), rng.random(len(codes))), codes[:, k])
