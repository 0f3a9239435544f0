"""Figures for edits of images. Images are N × C × H × W; classes are positions."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

WITNESSES = 5
MOST_OVERLAP = 0.15  # of a control edit with the edit itself
# A real image matches an edit if it leaves this share of the squared change unexplained.
MATCH = 0.15


def flat(images: np.ndarray) -> np.ndarray:
    return images.reshape(len(images), int(np.prod(images.shape[1:])))


def witness_votes(edits: np.ndarray, reserved: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Classify each edit by a vote of the five nearest reserved images."""
    judge = KNeighborsClassifier(min(WITNESSES, len(reserved)), algorithm="brute")
    return judge.fit(flat(reserved), labels).predict(flat(edits))


def one_way(images: np.ndarray, edits: np.ndarray) -> np.ndarray:
    """Return the share of each change that goes in its main direction, or NaN where nothing changes."""
    change = flat(edits - images)
    total = np.abs(change).sum(1)
    return 0.5 + 0.5 * np.abs(change.sum(1)) / np.where(total > 0, total, np.nan)


def relative_size(
    images: np.ndarray, edits: np.ndarray, targets: np.ndarray, reserved: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Σ|edit − image| over the same distance to the nearest reserved image of the target class."""
    nearest = np.full(len(images), np.nan)
    for target in np.intersect1d(targets, labels):
        rows = targets == target
        nearest[rows] = cdist(flat(images[rows]), flat(reserved[labels == target]), "cityblock").min(1)
    return np.abs(flat(edits - images)).sum(1) / np.maximum(nearest, 1e-9)


def control_edit(images: np.ndarray, edits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move each change to the nearest place that it does not cover. Return these, and which found one."""
    change, (height, width) = edits - images, images.shape[2:]
    size = np.abs(change)
    moved, placed = np.zeros_like(change), np.zeros(len(images), dtype=bool)
    for down, across in ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (2, 0), (0, 2), (2, 2)):
        shifted = np.roll(change, (down * height // 4, across * width // 4), (2, 3))
        clear = flat(np.minimum(size, np.abs(shifted))).sum(1) < MOST_OVERLAP * flat(size).sum(1)
        moved[clear & ~placed] = shifted[clear & ~placed]
        placed |= clear
    # Blank paper has no ink to take away, so there the change goes the other way, and keeps its size.
    fits = np.abs(images + moved - 0.5) <= 0.5
    return np.where(fits, images + moved, images - moved).clip(0, 1), placed


def reproduced(images: np.ndarray, edits: np.ndarray, on: np.ndarray) -> np.ndarray:
    """Whether each edit, which turns `on` over, shows something that real images with the new value show.

    It does if one of them matches the edit where it changed. A faint cue is lost in such a match, so it also
    does if most of the change is within a factor of two of what sets the two groups of real images apart.
    """
    if on.all() or not on.any():
        return np.zeros(len(images), dtype=bool)
    real, edited = flat(images), flat(edits)
    change = edited - real
    weights = np.abs(change)
    distances = (
        (weights * edited**2).sum(1)[:, None] - 2 * (weights * edited) @ real.T + weights @ (real**2).T
    )
    nearest = np.where(on[:, None] != on, distances, np.inf).min(1)
    contrast = np.median(real[on], 0) - np.median(real[~on], 0)
    ratio = np.where(on[:, None], -contrast, contrast) / np.where(change == 0, np.inf, change)
    typical = (weights * ((ratio > 0.5) & (ratio < 2))).sum(1) > 0.5 * weights.sum(1)
    return typical | (nearest < MATCH * (weights**3).sum(1))
