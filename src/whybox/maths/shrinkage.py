"""Empirical Bayes for many noisy changes at once, after Stephens' (2017) adaptive shrinkage."""

import numpy as np

SCALES = 4  # of the prior's normals, from far below the noise to the largest change
STEPS = 20  # of EM


def shrunk(changes: np.ndarray, variance: np.ndarray, kind: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean of each line of `changes`, and the posterior variance summed over its columns.

    `variance` is of a line's error, summed likewise. The prior is a mixture of normals, half of them about no
    change and half about the mean of the other lines of the same `kind`. Its weights are fitted to all lines.
    """
    sums, others = np.zeros((kind.max() + 1, changes.shape[1])), np.bincount(kind)[kind] - 1
    np.add.at(sums, kind, changes)
    usual = (sums[kind] - changes) / others.clip(1)[:, None]
    centres = np.stack([0 * usual, usual], axis=1).repeat(SCALES, axis=1)  # lines × normals × columns
    scales = np.geomspace(variance.mean() / 100, (variance + np.sum(changes**2, axis=1)).max(), SCALES)
    priors = np.hstack([scales + 0 * variance[:, None], scales + (variance / others.clip(1))[:, None]])
    gaps, spreads = changes[:, None] - centres, priors + variance[:, None]
    likelihood = np.exp(-np.sum(gaps**2, axis=2) / (2 * spreads)) / np.sqrt(spreads)
    weights = np.ones(2 * SCALES)
    for _ in range(STEPS):
        shares = likelihood * weights / (likelihood @ weights)[:, None]
        weights = shares.sum(axis=0) + 1 / SCALES
    means = centres + gaps * (priors / spreads)[..., None]
    mean = np.einsum("ln,lnc->lc", shares, means)
    within = variance[:, None] * priors / spreads + np.sum((means - mean[:, None]) ** 2, axis=2)
    return mean, np.sum(shares * within, axis=1)
