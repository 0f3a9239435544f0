"""Tell a photograph's subject from its background, which is what its border shows. It needs no network."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from whybox.domains.image.lists import resized

SIDE = 64  # of the picture on which the subject is sought
BORDER = 3  # pixels of it
NEIGHBOUR = 30  # a colour is the border's if so many of its pixels, a twenty-fifth, are like it
SHARES = (0.1, 0.5)  # of a picture: the least and the most that pass for its subject


def subject(picture: np.ndarray) -> np.ndarray:
    """Return an H × W mask of the largest patch whose colours are unlike the border's, with any as large."""
    small, inner = resized(picture, (SIDE, SIDE)), np.pad(np.ones((SIDE - 2 * BORDER,) * 2, bool), BORDER)
    unlike = KDTree(small[~inner]).query(small, [NEIGHBOUR])[0][..., 0]
    unlike = ndimage.gaussian_filter(np.sqrt(unlike), 1) * np.outer(*[np.hanning(SIDE) ** 0.25] * 2)
    cut = unlike.mean()
    for _ in range(10):  # halfway between the means of the two sides (Ridler and Calvard, 1978)
        cut = (unlike[unlike >= cut].mean() + unlike[unlike <= cut].mean()) / 2
    cut = np.clip(cut, *np.quantile(unlike, 1 - np.array(SHARES[::-1])))
    patches = ndimage.label(ndimage.binary_fill_holes(ndimage.binary_closing(unlike > cut, iterations=2)))[0]
    areas = np.bincount(patches.ravel()) * (np.arange(patches.max() + 1) > 0)
    mask = (2 * areas > areas.max())[patches]
    return resized(mask[..., None].astype(np.float32), picture.shape[:2])[..., 0] > 0.5


def background(picture: np.ndarray) -> np.ndarray:
    """Return the picture with its subject painted over in the colours around it."""
    hole = ndimage.binary_dilation(subject(picture), iterations=BORDER * max(picture.shape) // SIDE + 1)
    nearest = ndimage.distance_transform_edt(hole, return_distances=False, return_indices=True)
    spread = ndimage.gaussian_filter(picture[tuple(nearest)], (*np.divide(hole.shape, SIDE / 2), 0))
    return np.where(hole[..., None], spread, picture)
