"""Image filters for parts: edges, margins and fills. Pictures are H × W × C from 0 to 1, masks H × W."""

import math

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

COARSE = 32  # the side on which a guided filter's regressions are solved
WINDOW = 5  # of those pixels: a little over two patches
LEVELS, COLOUR_ROUNDS = 6, 2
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

    An encoder lets an object spill over the patches around it, which a filter that keeps local means cannot undo.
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
    near = (torch.arange(COARSE)[:, None] - torch.arange(COARSE)).abs() <= WINDOW // 2
    band = near / near.sum(1, keepdim=True)
    return band @ planes @ band.T


def stretched(values: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """Resample the first two axes to the nearest pixel."""
    rows, columns = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(values.shape, size))  # noqa: B905
    return values.take(rows, axis=0).take(columns, axis=1)


def grown(mask: np.ndarray, steps: int) -> np.ndarray:
    """Dilate by some pixels."""
    return ndimage.binary_dilation(mask, iterations=steps) if steps else mask


def softened(mask: np.ndarray) -> np.ndarray:
    """H × W × 1 opacity that is 0 outside the mask, and rises to 1 just inside its edge."""
    width = 2 * max(round(min(mask.shape) / 150), 1) + 1
    blurred = ndimage.uniform_filter(mask.astype(np.float32), width, mode="nearest")
    return ((2 * blurred - 0.8).clip(0, 1) * mask)[..., None]


def push_pull(picture: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Spread the colours of the pixels that have weight smoothly over the rest (Gortler et al., 1996)."""
    known = torch.from_numpy(weights.astype(np.float32))[None]
    levels = [torch.cat([torch.from_numpy(picture).permute(2, 0, 1) * known, known])[None]]
    while max(levels[-1].shape[2:]) > 1:
        levels.append(functional.avg_pool2d(levels[-1], 2, ceil_mode=True))
    top = levels.pop()
    colours = top[:, :-1] / top[:, -1:].clamp_min(1e-12)
    for level in reversed(levels):
        under = functional.interpolate(colours, level.shape[2:], mode="bilinear")
        colours = level[:, :-1] + (1 - level[:, -1:]) * under
    return colours[0].permute(1, 2, 0).numpy()


def grain(picture: np.ndarray, source: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Fine detail for a hole, copied from the nearest of the `source` pixels, and 0 where there are none."""
    (height, width), found = hole.shape, np.zeros_like(picture)
    reach = max(min(height, width) // 32, 1)
    source = ndimage.minimum_filter(source, 2 * reach + 1)
    if source.mean() < 0.03:
        return found
    detail = picture - ndimage.uniform_filter(picture, (2 * reach + 1, 2 * reach + 1, 1))
    # Rare strong edges are outlines of things, whose copies would be ghosts.
    limit = GRAIN * np.median(np.abs(detail[::2, ::2][source[::2, ::2]]) if source[::2, ::2].any() else 0)
    rows, columns = np.nonzero(hole)
    for down, right in _STEPS:
        there = (rows + round(down * height)) % height, (columns + round(right * width)) % width
        hit = source[there]
        found[rows[hit], columns[hit]] = detail[there[0][hit], there[1][hit]]
        rows, columns = rows[~hit], columns[~hit]
    return found.clip(-limit, limit)


GRAIN = 3
_STEPS = [
    (far * math.sin(2.4 * turn), far * math.cos(2.4 * turn))
    for turn, far in enumerate(np.linspace(0.15, 0.6, 16))
]
