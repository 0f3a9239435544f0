"""Group patches by k-means, tell the groups that keep off the rim, and split the large ones among those."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.cluster.hierarchy import fclusterdata
from sklearn.cluster import MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning

from whybox.domains.image.parts.encoder import GRID
from whybox.domains.image.parts.marks import unit
from whybox.tags import stored

CLUSTERS = 40
MOST_ALIKE = 0.7  # the cosine from which centres are merged, so that simple pictures get few parts
LARGEST = 0.18  # the share of a photograph from which a cluster is split in two
FEWEST_PATCHES = 5  # of a cluster, for a photograph to have it
REACH = 1.0  # in patches: the deviation of the blur that keeps the pieces of a cluster in one piece each


@stored("photo-clusters")
@dataclass(frozen=True, eq=False)
class Clusters:
    """A part is a cluster, or one piece of a cluster that is split."""

    centres: np.ndarray  # clusters × axes
    on_object: np.ndarray  # whether each keeps off the rim. Edits take those for the main object
    owners: np.ndarray  # the cluster of each part
    leanings: np.ndarray  # parts × axes: how each differs from the rest of its cluster in the same photograph


def find_clusters(points: np.ndarray, free: np.ndarray, seed: int) -> Clusters:
    """`points` are photographs × patches × axes, of unit length. Only the `free` ones are clustered."""
    centres = _centres(points[free], CLUSTERS, seed)
    groups = fclusterdata(centres, np.sqrt(2 - 2 * MOST_ALIKE), "distance", method="average")
    centres = unit(np.array([centres[groups == each].sum(axis=0) for each in np.unique(groups)]))
    labels = np.where(free, (points @ centres.T).argmax(axis=2), -1)
    rim = np.pad(np.zeros((GRID - 4, GRID - 4), bool), 2, constant_values=True).ravel()
    members = [labels == k for k in range(len(centres))]
    on_object = np.array([each[:, rim].mean() < each.mean() for each in members])
    leanings = [_pieces(points, each & inner, seed) for each, inner in zip(members, on_object, strict=True)]
    owners = np.repeat(np.arange(len(centres)), [len(each) for each in leanings])
    return Clusters(centres, on_object, owners, np.vstack(leanings))


def departures(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """How the values near each patch differ from their mean in one photograph. `shares` weigh patches."""
    weighted = shares * values
    near, weight = (
        ndimage.gaussian_filter(each.reshape(GRID, GRID, -1), REACH, mode="constant", truncate=3, axes=(0, 1))
        for each in (weighted, shares.astype(np.float32))
    )
    return (near / (weight + 1e-10)).reshape(values.shape) - weighted.sum(axis=0) / shares.sum(axis=0)


def _pieces(points: np.ndarray, members: np.ndarray, seed: int) -> np.ndarray:
    """Split a large cluster by how its patches differ within a photograph, as a flower's heart and rim do.

    Plain k-means would part red roses from pink ones, and leave each rose whole.
    """
    rows = np.flatnonzero(members.sum(axis=1) >= FEWEST_PATCHES)
    if not len(rows) or members[rows].mean() <= LARGEST:
        return np.zeros_like(points[0, :1])
    rests = np.vstack([departures(points[row], members[row, :, None])[members[row]] for row in rows])
    return _centres(rests, 2, seed)


def _centres(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The directions of the k-means centres."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # if few points differ
        found = MiniBatchKMeans(count, n_init=3, compute_labels=False, random_state=seed).fit(points)
    return unit(found.cluster_centers_)
