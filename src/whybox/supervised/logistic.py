"""Cross-fitted logistic regression for one concept, and the calibration of cross-fitted logits."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from whybox.maths.softmax import log_softmax

FOLDS = 4  # each costs a fit; with fewer, each fit loses too many labels
PENALTIES = (0.003, 0.03, 0.3, 3.0)  # scikit-learn's C, tried in turn until the held-out loss rises
MANY_ROWS = (
    5000  # beyond this a regression gains little from rows or from its penalty, unless a value is rare
)


class Calibration(NamedTuple):
    factors: np.ndarray  # on each model's logits
    bias: np.ndarray  # of each value
    logits: np.ndarray  # rows × values, calibrated
    loss: float


def stratified_order(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Order the rows by their labels, the rarest first, so that dealing them out gives stratified folds."""
    rarest = [np.unique(each[each >= 0], return_counts=True)[1].min(initial=len(each)) for each in labels.T]
    return np.lexsort([rng.random(len(labels)), *labels.T[np.argsort(rarest)[::-1]]])


def fit_logistic(
    x: np.ndarray, y: np.ndarray, w: np.ndarray, folds: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the folds' mean coefficients (features and an intercept × values), and out-of-fold logits."""
    w = w / w.mean() if len(w) else w
    prior = np.zeros((x.shape[1] + 1, size))
    prior[-1] = np.log((np.bincount(y, w, size) + 0.5) / (len(y) + 0.5 * size))
    best = (np.inf, prior, np.tile(prior[-1], (len(y), 1)))
    if not x.shape[1] or any(len(np.unique(y[folds != fold])) < 2 for fold in range(FOLDS)):
        return best[1:]
    plenty = len(y) > MANY_ROWS and len(y) - np.bincount(y).max() > 20 * x.shape[1]
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(max_iter=100, tol=3e-4 if plenty else 1e-4)
    for penalty in PENALTIES[2:3] if plenty else PENALTIES:
        fitted, crossed = np.stack([prior] * FOLDS), np.empty((len(y), size))
        for fold in range(FOLDS):
            rest = folds != fold
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model.set_params(C=penalty).fit(x[rest], y[rest], sample_weight=w[rest])
            found = np.vstack([model.coef_.T, model.intercept_])
            fitted[fold][:, model.classes_] = np.hstack([-found, found]) / 2 if found.shape[1] == 1 else found
            crossed[~rest] = x[~rest] @ fitted[fold, :-1] + fitted[fold, -1]
        # Judged after calibration, which would otherwise hide that a strong penalty finds a better direction.
        (scale,), bias, logits, loss = calibrate(crossed[None], y, w)
        if loss > best[0]:
            break
        mean = scale * fitted.mean(axis=0)
        mean[-1] += bias
        best = (loss, mean, logits)
    return best[1:]


def calibrate(logits: np.ndarray, y: np.ndarray, w: np.ndarray) -> Calibration:
    """Fit Platt scaling to a sum of logits, models × rows × values. No model's factor is negative."""
    models, count, size = logits.shape
    start = np.eye(models + size)[0]
    if count < 2 or size < 2:
        return Calibration(start[:models], start[models:], logits[0], 0.0)
    # A trace of each other value keeps the factors finite where the labels can be told apart without error.
    shares = (w / w.sum())[:, None]
    targets = (np.eye(size)[y] * count + 0.1) / (count + 0.1 * size) * shares

    def scaled(parameters: np.ndarray) -> np.ndarray:
        return np.tensordot(parameters[:models], logits, 1) + parameters[models:]

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(scaled(parameters))
        error = np.exp(logs) * shares - targets
        return -np.sum(targets * logs), np.r_[np.tensordot(logits, error, 2), np.einsum("nv->v", error)]

    found = minimize(cost, start, jac=True, bounds=[(0, 50)] * models + [(-50, 50)] * size, method="L-BFGS-B")
    return Calibration(found.x[:models], found.x[models:], scaled(found.x), found.fun)
