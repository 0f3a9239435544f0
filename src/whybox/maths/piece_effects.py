"""What the removal of each piece of one input does, from the answers on fewer sets than there are pieces.

It is sparse Bayesian regression (Tipping, 2001) on nested runs of pieces, so that neighbours share evidence.
"""

from typing import NamedTuple, Self

import numpy as np

NOISE = 0.04  # of one answer, beside 2 for the removal of all: what no sum of effects explains
INTERACTION = 10  # times the share that is removed, by which its variance grows
CEILINGS = np.array([1.02, 1.15, 3])  # times the widest gap: where a model that saturates may level off
UPDATES, DAMPING = 4, 0.1  # of the prior's variances: no run is ruled out


class PieceEffects(NamedTuple):
    """A posterior. An effect of 1 closes the gap."""

    runs: np.ndarray  # runs × pieces: how each run's effect is spread
    design: np.ndarray  # sets × runs
    prior: np.ndarray  # variances, of the runs
    noise: np.ndarray  # and of the sets
    gain: np.ndarray  # runs × sets
    mean: np.ndarray  # of the pieces

    @classmethod
    def of(cls, runs: np.ndarray, sets: np.ndarray, gaps: np.ndarray, start: float) -> Self:
        """`runs` has the weight of each piece in each, and `start` is the gap with none removed."""
        sizes, whole = runs.sum(axis=1), runs.sum(axis=0) / runs.sum()
        runs, first = runs / sizes[:, None], 4 * sizes / sizes.sum()
        design, noise = sets @ runs.T, NOISE**2 * (1 + INTERACTION * sets @ whole)
        closed, scale = _unsaturated(gaps, start, (design * first) @ design.T + np.diag(noise))
        first, noise = scale * first, scale * noise
        updated = first
        for _ in range(UPDATES):
            joint = design * (prior := updated)
            gain = np.linalg.solve(joint @ design.T + np.diag(noise), joint).T
            squares = (gain @ closed) ** 2 + prior - (gain * joint.T).sum(axis=1)
            updated = (1 - DAMPING) * squares + DAMPING * first
        return cls(runs, design, prior, noise, gain, gain @ closed @ runs)

    def deviations(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draws from the posterior, less its mean, by Matheron's rule: count × pieces."""
        effects, errors = (rng.normal(0, np.sqrt(e), (count, len(e))) for e in (self.prior, self.noise))
        return (effects - (effects @ self.design.T + errors) @ self.gain.T) @ self.runs


def _unsaturated(gaps: np.ndarray, start: float, covariance: np.ndarray) -> tuple[np.ndarray, float]:
    """How much of the gap each set closes, under the likeliest of a few warps; and the covariance's scale."""
    ceilings = CEILINGS * max(np.abs(gaps).max(), start)
    ends, ratios = np.arctanh(start / ceilings), gaps[:, None] / ceilings
    closed = 1 - np.arctanh(ratios) / ends
    scales = (closed * np.linalg.solve(covariance, closed)).mean(axis=0).clip(1e-12)
    best = np.argmin(np.log(scales) / 2 + np.log(ceilings * ends * (1 - ratios**2)).mean(axis=0))
    return closed[:, best], scales[best]
