"""Tell a mark that is stamped on photographs, as a sticker is, from a thing in them, as a roof is."""

import numpy as np
from scipy import ndimage

from whybox.domains.image.parts.encoder import GRID
from whybox.domains.image.parts.reader import NOTHING, SIDE

SAME_SIZE = 2  # the most by which the quartiles of a stamp's area differ, as a factor
MOST_ATTACHED = 0.1
AS_FULL = 2 / 3


def is_stamp(maps: np.ndarray, areas: np.ndarray, mark: int) -> bool:
    """Test whether a mark keeps its size, lies wherever it falls, and takes the place of nothing else.

    `areas` are photographs × parts, of these maps.
    """
    has, parts = areas[:, mark] > 0, np.count_nonzero(areas, axis=1)
    small, large = np.quantile(areas[has, mark], [0.25, 0.75])
    as_full = not has.all() and parts[has].mean() - 1 >= AS_FULL * parts[~has].mean()
    return bool(large < SAME_SIZE * small and as_full and attachment(maps[has], mark) < MOST_ATTACHED)


def attachment(maps: np.ndarray, mark: int) -> float:
    """The most by which any part has a larger share of a mark's surroundings than it has by chance.

    Chance is its share of the same places in the mark's other photographs.
    """
    masks, side = maps == mark, 2 * SIDE // GRID + 1
    rings = ndimage.maximum_filter(masks, side, axes=(1, 2)) & ~masks
    own = np.bincount(maps[rings], minlength=NOTHING + 1)
    elsewhere = np.bincount(maps.ravel(), np.tile(rings.sum(axis=0).ravel(), len(maps)), NOTHING + 1) - own
    own[mark] = elsewhere[mark] = 0
    return float(np.max(own / max(own.sum(), 1) - elsewhere / max(elsewhere.sum(), 1)))
