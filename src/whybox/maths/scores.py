"""Figures that compare a surrogate's class probabilities with a black box's. Both are rows × classes."""

import numpy as np


def floor_of(scores: np.ndarray) -> float:
    """Where to clip before a logarithm, so that exact zeros and hopeless classes do not dominate a fit."""
    least = 1e-4 if scores.shape[1] > 2 else 1e-7
    # Exact zeros come from votes or from rounding, and stand for anything under one step.
    step = 0.0 if scores.min() > 0 else float(scores[scores > 0].min())
    return min(max(least, step / 2), 0.005)


def centred_logs(scores: np.ndarray, floor: float) -> np.ndarray:
    logs = np.log(np.maximum(scores, floor))
    return logs - np.einsum("nk->n", logs)[:, None] / scores.shape[1]


def fidelity(predicted: np.ndarray, scores: np.ndarray) -> float:
    """1 − the mean absolute error for two classes; for more, 1 − the mean total variation."""
    return float(1 - np.abs(predicted - scores).sum(axis=1).mean() / 2)


def constant_fidelity(scores: np.ndarray) -> float:
    """The fidelity of always answering the median, or the mean if that does better."""
    median = np.median(scores, axis=0) + 1e-12
    return max(fidelity(median / median.sum(), scores), fidelity(scores.mean(axis=0), scores))


def r_squared(predicted: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Pooled over the columns. A target that does not vary leaves nothing to explain, and gives 0."""
    centre = np.average(target, axis=0, weights=weights)
    total = np.average((target - centre) ** 2, axis=0, weights=weights).sum()
    error = np.average((target - predicted) ** 2, axis=0, weights=weights).sum()
    return float(1 - error / total) if total > 1e-12 else 0.0


def unanswered(scores: np.ndarray) -> np.ndarray:
    """Which inputs got no answer, as from a refusal. Two models' scores may stand side by side."""
    return np.asarray(np.isnan(scores[..., 0] + scores[..., -1]))


def or_none(decisions: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """With None where there is no answer, so that it is never taken for a class."""
    return np.where(lost, np.array(None), decisions)[()] if (lost := unanswered(scores)).any() else decisions
