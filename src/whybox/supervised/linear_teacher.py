"""A cross-fitted logistic regression for one concept, and the calibration of teachers."""

import warnings

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from whybox.maths.softmax import log_softmax

FOLDS = 4  # each costs a fit; with fewer, each fit loses too many labels
PENALTIES = (0.003, 0.03, 0.3, 3.0)  # scikit-learn's C, tried in turn until the held-out loss rises
MANY_ROWS = 5000  # beyond this the penalty no longer matters, unless a value is rare
NETWORK_MUST_GAIN = 0.05  # of the linear model's loss, since it makes every later call slower


def _loss(logits: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    return float(-w @ log_softmax(logits)[np.arange(len(y)), y] / max(w.sum(), 1e-12))


def fit_linear(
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
    model = LogisticRegression(max_iter=100, tol=3e-4 if plenty else 1e-4)
    for penalty in PENALTIES[2:3] if plenty else PENALTIES:
        fitted, crossed = np.stack([prior] * FOLDS), np.empty((len(y), size))
        for fold in range(FOLDS):
            rest = folds != fold
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                model.set_params(C=penalty).fit(x[rest], y[rest], sample_weight=w[rest])
            found = np.vstack([model.coef_.T, model.intercept_])
            fitted[fold][:, model.classes_] = np.hstack([-found, found]) / 2 if found.shape[1] == 1 else found
            crossed[~rest] = x[~rest] @ fitted[fold, :-1] + fitted[fold, -1]
        # Judged after calibration, which would otherwise hide that a strong penalty finds a better direction.
        (scale, _), bias = calibration(np.stack([crossed, 0 * crossed]), y, w)
        loss = _loss(scale * crossed + bias, y, w)
        if loss > best[0]:
            break
        mean = scale * fitted.mean(axis=0)
        mean[-1] += bias
        best = (loss, mean, scale * crossed + bias)
    return best[1:]


def calibration(experts: np.ndarray, y: np.ndarray, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit Platt scaling: return factors on the linear and the network's logits, and each value's bias."""
    size = experts.shape[2]
    if len(y) < 2 or size < 2:
        return np.array([1.0, 0.0]), np.zeros(size)
    # A trace of each other value keeps the factors finite where the labels can be told apart without error.
    targets = (np.eye(size)[y] * len(y) + 0.1) / (len(y) + 0.1 * size) * (w / w.sum())[:, None]
    total = w.sum()

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(np.tensordot(parameters[:2], experts, 1) + parameters[2:])
        error = np.exp(logs) * (w / total)[:, None] - targets
        return -np.sum(targets * logs), np.r_[np.tensordot(experts, error, 2), np.einsum("nv->v", error)]

    def fit(most: float) -> tuple[float, np.ndarray]:
        bounds = [(0, 50), (0, most)] + [(-50, 50)] * size
        found = minimize(cost, np.r_[1.0, np.zeros(size + 1)], jac=True, bounds=bounds, method="L-BFGS-B")
        return found.fun, found.x

    alone, best = fit(0)
    if experts[1].any():
        both, mixed = fit(50)
        best = mixed if alone - both > max(NETWORK_MUST_GAIN * alone, 4 / len(y)) else best
    return best[:2], best[2:]
