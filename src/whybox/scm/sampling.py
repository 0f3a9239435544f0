"""Weighted sampling of a large table's rows."""

import numpy as np

RARE_SHARE = 0.05  # of the sample: a value with fewer rows than this keeps them all, if there is room


def sample_rows(codes: np.ndarray, most: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return about `most` positions, and each one's chance. Labelled rows and rare values come first."""
    if len(codes) <= most:
        return np.arange(len(codes)), np.ones(len(codes))
    claim = np.full(len(codes), most / len(codes))
    for column in codes.T + 1:
        claim = np.maximum(claim, (RARE_SHARE * most / np.maximum(np.bincount(column), 1))[column])
    for _ in range(20):
        chance = np.minimum(claim, 1)
        claim *= most / chance.sum()
    drawn = np.flatnonzero(rng.random(len(codes)) < chance)
    return drawn, chance[drawn]
