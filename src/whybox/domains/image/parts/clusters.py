"""Group patches by spherical k-means, tell the main object from its background, and split large groups."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from whybox.domains.image.parts.encoder import GRID
from whybox.domains.image.parts.marks import unit
from whybox.tags import stored

CLUSTERS = 40
MOST_ALIKE = 0.7
MOST_PATCHES = 40_000
LARGEST = 0.18
MOST_PIECES = 2
FEWEST_PATCHES = 5  # of a cluster, for a photograph to have it
AT_RIM = 1.0
REACH = 1.0


@stored("photo-clusters")
@dataclass(frozen=True, eq=False)
class Clusters:
    """A part is a cluster, or one piece of a cluster that is split."""

    centres: np.ndarray  # clusters × axes
    on_object: np.ndarray  # whether each belongs to the main object
    owners: np.ndarray  # the cluster of each part
    leanings: np.ndarray  # parts × axes: how each differs from the rest of its cluster in the same photograph


def find_clusters(points: np.ndarray, free: np.ndarray, rng: np.random.Generator) -> Clusters:
    """`points` are photographs × patches × axes, of unit length. Only the `free` ones are clustered."""
    drawn = rng.permutation(points[free])[:MOST_PATCHES]
    centres = _merged(drawn, _settled(drawn, _spread_out(drawn[:4000], CLUSTERS, rng)))
    labels = np.where(free, (points @ centres.T).argmax(axis=2), -1)
    rim = np.pad(np.zeros((GRID - 4, GRID - 4), bool), 2, constant_values=True).ravel()
    members = [labels == k for k in range(len(centres))]
    on_object = np.array([each[:, rim].mean() < AT_RIM * each.mean() for each in members])
    leanings = [
        _pieces(points, each, rng) if inner else np.zeros_like(centres[:1])
        for each, inner in zip(members, on_object, strict=True)
    ]
    owners = np.repeat(np.arange(len(centres)), [len(each) for each in leanings])
    return Clusters(centres, on_object, owners, np.vstack(leanings))


def departures(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """How the values near each patch differ from their mean in one photograph. `shares` weigh patches."""
    near, weighted = _nearness(REACH), shares * values
    return near @ weighted / (near @ shares + 1e-9) - weighted.sum(axis=0) / shares.sum(axis=0)


@cache
def _nearness(reach: float) -> np.ndarray:
    along = np.exp(-0.5 * (np.subtract.outer(range(GRID), range(GRID)) / reach) ** 2)
    return np.kron(*[along * (along > 1e-3)] * 2).astype(np.float32)


def _pieces(points: np.ndarray, members: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Split a cluster by how its patches differ within a photograph, as a flower's heart and rim do.

    Plain k-means would part red roses from pink ones, and leave each rose whole.
    """
    sizes = members.sum(axis=1)
    count = min(
        int(np.ceil(sizes[sizes >= min(FEWEST_PATCHES, sizes.max())].mean() / GRID**2 / LARGEST)), MOST_PIECES
    )
    if count == 1:
        return np.zeros_like(points[0, :1])
    rows = np.flatnonzero(sizes >= FEWEST_PATCHES)
    rests = np.vstack([departures(points[row], members[row, :, None])[members[row]] for row in rows])
    tries = [_settled(rests, _spread_out(unit(rests), count, rng)) for _ in range(3)]
    return max(tries, key=lambda centres: (rests @ centres.T).max(axis=1).sum())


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
