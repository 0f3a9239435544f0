"""Find a column's special codes: numbers, such as -7 or 999, that are no quantity."""

import numpy as np

from whybox.core.dictionary import Column
from whybox.core.features import MOST_LEVELS
from whybox.maths.magnitudes import FEWEST_NAMED

MOST_CODES = 5  # at one end of a column; its usual step there is taken from as many values
APART = 5  # such steps; a loan's terms, or a scale that skips a value, leave smaller gaps


def special_codes(cells: np.ndarray, stated: Column) -> list[float]:
    """The stated codes, and the frequent values that lie apart from the rest and from the stated range.

    A column has none if all its values are stated, for those are its categories.
    """
    codes = [float(each) for each in stated.special if not isinstance(each, str)]
    known = cells[np.isfinite(cells) & ~stated.is_special(cells)]
    if not len(known):
        return []
    below = _apart(known, 1)
    found = [*below, *_apart(known[~np.isin(known, below)], -1)]
    low, high = stated.range or (np.inf, -np.inf)
    return sorted([*codes, *(each for each in found if not low <= each <= high)])


def _apart(cells: np.ndarray, way: int) -> list[float]:
    """The most values at the low end, or with `way` -1 at the high end, that a gap parts from the others."""
    values, counts = (each[::way] for each in np.unique(cells, return_counts=True))
    steps = np.abs(np.diff(values))
    for count in range(min(MOST_CODES, (len(values) - 1) // 2), 0, -1):
        ends, rest = values[:count], values[count:]
        # A few negative numbers are never the range beside which others lie.
        if counts[:count].mean() < FEWEST_NAMED or (rest.max() < 0 and len(rest) <= MOST_CODES):
            continue
        gap, step = steps[count - 1], np.median(steps[count : count + MOST_CODES])
        spread = np.ptp(np.quantile(cells[way * cells >= way * rest[0]], [0.25, 0.75]))
        # Zero is an amount that many have. It must lie twice as far off, and is no code if most have it.
        if ends[-1] == 0 and counts[count - 1] > len(cells) / 2:
            continue
        is_far = gap > max(APART * step, spread * (1 + (ends[-1] == 0)))
        only_negatives = ends.max() < 0 <= rest.min() and not (ends % 1).any() and len(rest) > MOST_LEVELS / 2
        if is_far or (only_negatives and (gap != step or ends.tolist() == [-1])):
            return list(ends.tolist())
    return []
