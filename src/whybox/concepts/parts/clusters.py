"""Group patches into parts by spherical k-means."""

import numpy as np

from whybox.concepts.parts.marks import unit

CLUSTERS = 40
MOST_ALIKE = 0.7
MOST_PATCHES = 40_000


def find_centres(patches: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Parts × features. `patches` are photographs × patches × features of unit length, drawn by `weights`."""
    flat = patches.reshape(-1, patches.shape[2])
    drawn = flat[rng.choice(len(flat), min(MOST_PATCHES, len(flat)), p=weights.ravel() / weights.sum())]
    return _merged(drawn, _settled(drawn, _spread_out(drawn[:4000], CLUSTERS, rng)))


def _spread_out(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The k-means++ start."""
    centres, distance = [], np.ones(len(points))
    for _ in range(count):
        centres.append(points[rng.choice(len(points), p=distance / distance.sum())])
        distance = np.minimum(distance, (1 - points @ centres[-1]).clip(1e-9))
    return np.array(centres)


def _settled(points: np.ndarray, centres: np.ndarray, rounds: int = 15) -> np.ndarray:
    for _ in range(rounds):
        members = (points @ centres.T).argmax(axis=1) == np.arange(len(centres))[:, None]
        centres = unit(members[members.any(axis=1)].astype(np.float32) @ points)
    return centres


def _merged(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    while len(centres) > 1:
        alike = np.triu(centres @ centres.T, 1)
        first, second = np.unravel_index(alike.argmax(), alike.shape)
        if alike[first, second] < MOST_ALIKE:
            break
        centres[first] = unit(centres[first] + centres[second])
        centres = _settled(points, np.delete(centres, second, axis=0), 1)
    return centres
