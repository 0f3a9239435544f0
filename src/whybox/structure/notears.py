"""NOTEARS (Zheng, Aragam, Ravikumar and Xing, 2018) for binary columns.

Minimise the logistic loss of each column given the others, plus λ·|W|, subject to tr exp(W ∘ W) = d.
"""

import numpy as np
from scipy.linalg import expm
from scipy.optimize import minimize
from scipy.special import expit

from whybox.structure.knowledge import Knowledge

SMALLEST_WEIGHT = 0.3  # the paper's threshold


def objective(
    flat: np.ndarray, rows: np.ndarray, shares: np.ndarray, sparsity: float, rho: float, alpha: float
) -> tuple[float, np.ndarray]:
    """The augmented Lagrangian and its gradient. `flat` holds W⁺, W⁻ and the intercepts."""
    size = rows.shape[1]
    weights = _weights(flat, size)
    logits = rows @ weights + flat[-size:]
    loss = shares @ (np.logaddexp(0, logits) - rows * logits).sum(axis=1)
    error = (expit(logits) - rows) * shares[:, None]
    walks = expm(weights**2)
    cycles = np.trace(walks) - size
    slope = (rows.T @ error + (rho * cycles + alpha) * 2 * walks.T * weights).ravel()
    value = loss + sparsity * flat[:-size].sum() + rho / 2 * cycles**2 + alpha * cycles
    return value, np.concatenate([sparsity + slope, sparsity - slope, error.sum(axis=0)])


def notears(codes: np.ndarray, knowledge: Knowledge) -> np.ndarray:
    rows, counts = np.unique(codes, axis=0, return_counts=True)
    size = codes.shape[1]
    # A coefficient's standard error shrinks as 1/√n, and the penalty follows it.
    sparsity = 0.5 / np.sqrt(len(codes))
    bounds = [(0, 0 if never else 8) for never in knowledge.forbidden.ravel()] * 2 + [(None, None)] * size
    flat, rho, alpha, cycles = np.zeros(2 * size**2 + size), 0.01, 0.0, np.inf
    while cycles > 1e-8 and rho < 1e14:
        arguments = (rows.astype(float), counts / len(codes), sparsity, rho, alpha)
        with np.errstate(over="ignore", invalid="ignore"):
            tried = minimize(objective, flat, arguments, method="L-BFGS-B", jac=True, bounds=bounds).x
        left = np.trace(expm(_weights(tried, size) ** 2)) - size
        if left > cycles / 4:
            rho *= 10
        else:
            flat, cycles, alpha = tried, left, alpha + rho * left
    strength = np.abs(_weights(flat, size))
    return (strength > SMALLEST_WEIGHT) & (strength > strength.T)


def _weights(flat: np.ndarray, size: int) -> np.ndarray:
    positive, negative = flat[:-size].reshape(2, size, size)
    return positive - negative
