"""Softmax and its logarithm, fast for the few values that a concept has."""

import numpy as np
from scipy.special import expit


def softmax(logits: np.ndarray) -> np.ndarray:
    """Normalise the last axis. NumPy is slow to reduce an axis of two, which is the usual case."""
    if logits.shape[-1] == 2:
        second = expit(logits[..., 1] - logits[..., 0])
        return np.stack([1 - second, second], axis=-1)
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """Return the log-probabilities, rows × values."""
    columns = np.ascontiguousarray(logits.T)
    columns = columns - columns.max(axis=0)
    return (columns - np.log(np.exp(columns).sum(axis=0))).T
