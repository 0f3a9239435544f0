"""Tell a mark that is stamped on photographs, as a sticker is, from a thing in them, as a roof is."""

import numpy as np
from scipy.ndimage import center_of_mass

from whybox.domains.image.parts.reader import SMALLEST

SAME_SIZE = 2  # the most by which the quartiles of a stamp's area differ, as a factor
AS_FULL = 2 / 3  # its photographs have this share of the others' parts besides; a subject's have fewer
MOST_TOGETHER = 0.5  # the parts of one thing move together by about 0.9, and a stamp with them by about 0


def is_stamp(maps: np.ndarray, areas: np.ndarray, mark: int, things: list[int]) -> bool:
    """Test whether a mark keeps its size, takes the place of nothing, and moves with none of the `things`.

    `areas` are photographs × parts, as shares of these maps. Specks along a mark's own edge are no things.
    """
    has, parts = areas[:, mark] > 0, np.count_nonzero(areas, axis=1)
    small, large = np.quantile(areas[has, mark], [0.25, 0.75])
    if large >= SAME_SIZE * small or has.all() or parts[has].mean() - 1 < AS_FULL * parts[~has].mean():
        return False
    usual = (each for each in things if each != mark and np.median(areas[has, each]) >= SMALLEST)
    return all(_together(maps[has & (areas[:, each] > 0)], mark, each) < MOST_TOGETHER for each in usual)


def _together(maps: np.ndarray, *parts: int) -> float:
    """2 cov(a, b) / (var a + var b) of two parts' centres: 1 if one keeps its place beside the other."""
    centres = np.array([[center_of_mass(each == part) for each in maps] for part in parts])
    first, second = centres - centres.mean(axis=1, keepdims=True)
    return float(2 * np.sum(first * second) / (np.sum(first**2 + second**2) + 1e-9))
