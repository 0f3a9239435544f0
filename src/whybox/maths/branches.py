"""Weighted branches, laid end to end and sorted by the question that each belongs to."""

import numpy as np

_UNITS = 2**36  # chances are summed as whole numbers, so that rounding cannot depend on the batch


def first_of(source: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.concatenate([[True], source[1:] != source[:-1]]))


def thin(
    source: np.ndarray, chance: np.ndarray, offsets: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """Which branches to keep so that no source has more than about `most`, and the factor on their weight.

    Likely branches stay as they are. The others are sampled systematically, which leaves means unbiased.
    """
    light = (np.bincount(source)[source] > most) & (chance < 1 / most)
    units = np.where(light, np.ceil(chance * _UNITS), 0).astype(np.int64)
    starts = first_of(source)
    reached = np.cumsum(units)
    reached -= (reached - units)[starts][source]
    total = np.add.reduceat(units, starts)
    spacing = (np.maximum(total, 1) / np.maximum(np.ceil(total * most / _UNITS), 1))[source]
    hits = np.floor(reached / spacing + offsets[source]) - np.floor(
        (reached - units) / spacing + offsets[source]
    )
    kept = np.flatnonzero(~light | (hits > 0))
    return kept, np.where(light, hits * spacing / np.maximum(units, 1), 1.0)[kept]


def branches_of(counts: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every branch of every question: the question, and the branch's place among all."""
    own = counts[places]
    ask = np.repeat(np.arange(len(places)), own)
    return ask, np.arange(len(ask)) + ((np.cumsum(counts) - counts)[places] - (np.cumsum(own) - own))[ask]
