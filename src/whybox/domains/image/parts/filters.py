"""Image filters for parts: edges and margins. Pictures are H × W × C from 0 to 1, masks H × W."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

COARSE = 32  # the side on which a guided filter's regressions are solved
WINDOW = 5  # of those pixels: a little over two patches
LEVELS = 6  # of each channel, in a histogram of colours
COLOUR_ROUNDS = 2
STIFFNESS = 2e-3  # colours that differ by much less than its root make no edge


def guided(scores: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Enlarge K × h × w scores to the picture's size so that they step at its edges.

    This is the fast guided filter (He and Sun, 2015): in each window, a linear regression of score on colour.
    """
    guide = torch.from_numpy(picture).permute(2, 0, 1)
    small, values = functional.adaptive_avg_pool2d(guide, COARSE), enlarged(torch.from_numpy(scores), COARSE)
    colour, score = _mean(small), _mean(values)
    spread = _mean(small[:, None] * small) - colour[:, None] * colour
    joint = _mean(small[:, None] * values) - colour[:, None] * score
    ridge = spread.permute(2, 3, 0, 1) + STIFFNESS * torch.eye(len(guide))
    slopes = torch.linalg.solve(ridge, joint.permute(2, 3, 0, 1)).permute(2, 3, 0, 1)
    offsets = score - (slopes * colour[:, None]).sum(0)
    slopes, offsets = (enlarged(_mean(each), picture.shape[:2]) for each in (slopes, offsets))
    return ((slopes * guide[:, None]).sum(0) + offsets).numpy()


def by_colour(shares: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Weigh K × H × W shares by how usual each pixel's colour is for each of the K, in this picture.

    An encoder lets an object spill over nearby patches, which a filter that keeps local means cannot undo.
    """
    bins = (picture * (LEVELS - 0.01)).astype(int) @ LEVELS ** np.arange(picture.shape[2])
    prior = shares = shares.clip(1e-3)
    for _ in range(COLOUR_ROUNDS):
        counts = np.array([np.bincount(bins.ravel(), each.ravel(), LEVELS**3) for each in shares], np.float32)
        shares = prior * (counts / counts.sum(axis=1, keepdims=True)).take(bins, axis=1)
        shares /= shares.sum(axis=0)
    return ndimage.uniform_filter(shares, (1, 5, 5))


def enlarged(planes: Tensor, size: int | tuple[int, ...]) -> Tensor:
    """Resample the last two axes bilinearly."""
    flat = functional.interpolate(planes.reshape(1, -1, *planes.shape[-2:]), size, mode="bilinear")
    return flat.reshape(*planes.shape[:-2], *flat.shape[-2:])


def _mean(planes: Tensor) -> Tensor:
    """Over the window round each pixel, as far as it lies within the picture."""
    flat = planes.reshape(-1, COARSE, COARSE)
    return functional.avg_pool2d(flat, WINDOW, 1, WINDOW // 2, count_include_pad=False).view(planes.shape)


def stretched(values: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """Resample the first two axes to the nearest pixel."""
    rows, columns = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(values.shape, size))  # noqa: B905
    return values.take(rows, axis=0).take(columns, axis=1)


def softened(mask: np.ndarray) -> np.ndarray:
    """H × W × 1 opacity that is 0 outside the mask, and rises to 1 just inside its edge."""
    width = 2 * max(round(min(mask.shape) / 150), 1) + 1
    blurred = ndimage.uniform_filter(mask.astype(np.float32), width, mode="nearest")
    return ((2 * blurred - 0.8).clip(0, 1) * mask)[..., None]
