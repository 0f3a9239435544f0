"""A binary code for each class, such that class mean ≈ base + Σ code_i · part_i, with parts ≥ 0."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.metrics import euclidean_distances

FEW_CLASSES = 12  # up to here the search has random restarts. The codes of more classes adjoin by chance
TURNS = 10  # of a search, and sweeps of its least squares
MOST_PIXELS = 256
# A further switch is added while the parts explain less than this share of the variance between classes.
ENOUGH = 0.55


def best_codes(means: np.ndarray, count: int | None, rng: np.random.Generator) -> np.ndarray:
    """Return K × M codes for K × P class means. With `count` None, M is the fewest that explain the means."""
    classes, centred = len(means), means - means.mean(0)
    # Pixels are drawn in proportion to their variance and rescaled, which keeps the misfit unbiased.
    energy = np.square(centred, dtype=float).sum(0) + 1e-12
    chosen = np.searchsorted(energy.cumsum(), (np.arange(MOST_PIXELS) + 0.5) / MOST_PIXELS * energy.sum())
    sample, fewest = centred[:, chosen] / np.sqrt(energy[chosen] * MOST_PIXELS), math.ceil(math.log2(classes))
    # K − 1 switches can name K classes one by one, so their better fit is no evidence of parts.
    most = max(fewest, min(classes - 2, fewest + 2))
    for switches in range(fewest, most + 1) if count is None else [min(count, classes - 1)]:
        starts = rng.integers(2, size=(FEW_CLASSES**2 * (classes <= FEW_CLASSES), classes, switches))
        found = (_alternate(sample, each) for each in (_telling_pixels(sample, switches), *starts))
        cost, codes = min(found, key=lambda each: each[0])
        if cost < 1 - ENOUGH:
            break
    return codes


def _alternate(centred: np.ndarray, codes: np.ndarray) -> tuple[float, np.ndarray]:
    """Fit the parts to the codes, and give each class the nearest code of its own, until neither gains."""
    # Switches beyond these stay as they began, since listing the patterns of all would take 2^M columns.
    listed, best = min(codes.shape[1], math.ceil(math.log2(len(codes))) + 2), (math.inf, codes)
    patterns, last = np.arange(2**listed)[:, None] >> np.arange(listed) & 1, math.inf
    for _ in range(TURNS):
        design = codes - codes.mean(0)
        parts = _parts(design, centred)
        if (misfit := np.square(design @ parts - centred).sum()) > last - 1e-4:
            break
        best, last = (misfit + _unreached(codes), codes), misfit
        wanted = centred - design[:, listed:] @ parts[listed:]
        drawn = (patterns - codes[:, :listed].mean(0)) @ parts[:listed]
        distances = euclidean_distances(wanted, drawn, squared=True)
        nearest = linear_sum_assignment(distances)[1] if len(patterns) >= len(codes) else distances.argmin(1)
        codes = np.column_stack([patterns[nearest], codes[:, listed:]])
    return best


def _parts(design: np.ndarray, centred: np.ndarray) -> np.ndarray:
    """Non-negative least squares for all pixels at once, by coordinate descent from the plain solution."""
    gram, moments = design.T @ design + 1e-9 * np.eye(design.shape[1]), design.T @ centred
    parts = np.linalg.solve(gram, moments).clip(0)
    for k in list(range(len(gram))) * TURNS:
        parts[k] = (parts[k] + (moments[k] - gram[k] @ parts) / gram[k, k]).clip(0)
    return parts


def _telling_pixels(centred: np.ndarray, count: int) -> np.ndarray:
    """Read a first code off the pixels that each explain the most of what the earlier ones leave."""
    gram, pixels = centred.T @ centred, []
    for _ in range(count):
        variances = gram.diagonal().clip(1e-6)
        pixels.append(best := (np.square(gram).sum(0) / variances).argmax())
        gram = gram - np.outer(gram[best], gram[best]) / variances[best]
    return 1.0 * (centred[:, pixels] > 0)


def _unreached(codes: np.ndarray) -> int:
    """Count the classes that no flip leads to, the switches that join no two classes, and shared codes."""
    one, other = np.nonzero(cdist(codes, codes, "cityblock") == 1)
    idle = np.all(codes[one] == codes[other], axis=0).sum()
    return int(2 * len(codes) - len(np.unique(one)) - len(np.unique(codes, axis=0)) + idle)
