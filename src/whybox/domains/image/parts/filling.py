"""Fill a hole in a picture (H × W × C, from 0 to 1) with the colours and the grain of what lies around it."""

import numpy as np
import torch
from scipy import ndimage
from torch.nn import functional

GRAIN = 2  # times the median detail. Stronger edges are outlines of things, whose copies would be ghosts
LEAST_SOURCE = 0.03  # of the picture; the grain of less would visibly repeat
_TURNS = 2.4 * np.arange(16)  # by the golden angle
STEPS = (np.linspace(0.15, 0.6, 16) * [np.sin(_TURNS), np.cos(_TURNS)]).T  # a spiral, in shares of a side


def filled(picture: np.ndarray, hole: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Colours for the hole. Other pixels lend theirs by their `weights`, and their grain if that is 1."""
    if not weights.any():
        return picture.mean(axis=(0, 1))
    return push_pull(picture, weights) + _grain(picture, weights == 1, hole)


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


def _grain(picture: np.ndarray, source: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Fine detail for a hole, from the nearest `source` pixels on a spiral; 0 where it meets none."""
    height, width = hole.shape
    window = 2 * max(min(height, width) // 32, 1) + 1
    source, found = ndimage.minimum_filter(source, window).ravel(), np.zeros_like(picture, order="C")
    if source.mean() < LEAST_SOURCE:
        return found
    detail = (picture - ndimage.uniform_filter(picture, (window, window, 1))).reshape(len(source), -1)
    limit = GRAIN * np.median(np.abs(detail[np.flatnonzero(source)[::16]]))
    left, flat = np.flatnonzero(hole), found.reshape(detail.shape)
    for step in np.round(STEPS * hole.shape).astype(int) @ (width, 1):
        there = (left + step) % len(source)
        hit = source[there]
        flat[left[hit]], left = detail.take(there[hit], axis=0), left[~hit]
    return found.clip(-limit, limit)
