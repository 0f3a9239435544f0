"""Ridge regressions on grouped rows. A fit makes thousands of small ones, many with values never seen."""

import numpy as np

from whybox.maths.softmax import log_softmax, softmax


def least_squares(design: np.ndarray, weights: np.ndarray, sums: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """Return ridge coefficients, columns × outputs. `sums` holds each row's weighted sum of targets."""
    return np.linalg.solve((design.T * weights) @ design + np.diag(ridge), design.T @ sums)


def multinomial(
    design: np.ndarray,
    counts: np.ndarray,
    ridge: np.ndarray,
    offset: np.ndarray | float = 0.0,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """Fit counts ~ softmax(offset + design·W) by Newton. Return W, columns × values, with W[:, 0] = 0."""
    width, free = design.shape[1], counts.shape[1] - 1
    weights = np.zeros((width, free + 1)) if start is None else start.copy()
    totals = counts.sum(axis=1)

    def cost(each: np.ndarray) -> float:
        fit = np.sum(counts * log_softmax(offset + design @ each))
        return float(ridge @ (each**2).sum(axis=1) / 2 - fit)

    current = cost(weights)
    for _ in range(50 if free else 0):
        p = softmax(offset + design @ weights)[:, 1:]
        slope = design.T @ (p * totals[:, None] - counts[:, 1:]) + ridge[:, None] * weights[:, 1:]
        curvature = np.diag(np.tile(ridge, free)).reshape(free, width, free, width)
        for one in range(free):
            for other in range(one + 1):
                block = (design.T * (totals * p[:, one] * ((one == other) - p[:, other]))) @ design
                curvature[one, :, other] += block
                curvature[other, :, one] += block * (one != other)
        step = np.zeros_like(weights)
        flat = np.linalg.solve(curvature.reshape(free * width, -1), slope.T.ravel())
        step[:, 1:] = flat.reshape(free, width).T
        if np.sum(step[:, 1:] * slope) < 1e-3:
            return weights - step
        while (tried := cost(weights - step)) > current and np.abs(step).max() > 1e-9:
            step /= 2
        weights, current = weights - step, tried
    return weights
