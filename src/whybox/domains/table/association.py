"""Group a table's columns into families that go together, from the data alone."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import entr

from whybox.domains.table.cells import CELLS_AT_ONCE, Cells
from whybox.maths.magnitudes import FEWEST_NAMED, SINGLE_PRECISION

QUANTILES = 8  # bins of a number; twice as many categories keep a bin of their own
RELATED = 0.25  # the least mean association within a family; that of two Gaussians correlated at 0.7
RARE = 0.01  # a pair of bins that real rows combine under this share of chance is impossible


def related_columns(cells: Cells, names: Sequence[str] | None = None) -> list[list[str]]:
    """Families of these columns, or of all plain ones, in the table's order. Most hold one column."""
    names = cells.plain if names is None else names
    return [[names[at] for at in each] for each in clusters(associations(cells.sample(), names, names))]


def clusters(strengths: np.ndarray, least: float = RELATED) -> list[list[int]]:
    """Positions that average linkage joins at a strength of `least` or more."""
    if len(strengths) < 2:
        return [[0]] * len(strengths)
    labels = fcluster(linkage(squareform(1 - strengths, checks=False), "average"), 1 - least, "distance")
    return [np.flatnonzero(labels == each).tolist() for each in pd.unique(labels)]


def associations(cells: Cells, names: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """`names` × `others`, from 0 to 1: how far each two columns go together.

    That is the largest of three: their mutual information beyond chance, over the smaller entropy; twice the
    share of impossible pairs that shuffling one would make; and for amounts, half their squared correlation.
    """
    if not len(names) or not len(others):
        return np.zeros((len(names), len(others)))
    theirs, size, found = _Binned.of(cells, others), cells.size, []
    step = max(1, CELLS_AT_ONCE // (QUANTILES * theirs.hot.shape[1]))
    for first in range(0, len(names), step):
        mine = (
            theirs
            if names[first : first + step] == others
            else _Binned.of(cells, names[first : first + step])
        )
        seen, expected = mine.hot.T @ theirs.hot, np.outer(mine.hot.sum(axis=0), theirs.hot.mean(axis=0))
        impossible = expected * ((seen < RARE * expected) & (expected >= FEWEST_NAMED))
        joint, clash = (
            np.add.reduceat(np.add.reduceat(each, mine.starts), theirs.starts, axis=1)
            for each in (entr(seen / size), impossible / size)
        )
        # Chance adds about half a chi-square's degrees of freedom over the rows. Twice that is taken off.
        chance = (np.outer(mine.freedom, theirs.freedom) + 1) / size
        shared = np.add.outer(mine.entropies, theirs.entropies) - joint - chance
        shared /= np.minimum.outer(mine.entropies, theirs.entropies).clip(1 / size)
        found.append(np.max([shared, 2 * clash, (mine.ranks @ theirs.ranks.T) ** 2 / 2], axis=0))
    return np.vstack(found).clip(0, 1)


def bins_of(cells: Cells, name: str) -> np.ndarray:
    """A code for each row, from 0: its number's quantile or its category, with one more for empty cells."""
    if cells.is_amount(name, QUANTILES):
        return pd.factorize(_quantiles(cells[name]) * QUANTILES // 1, use_na_sentinel=False)[0]
    codes = pd.factorize(cells[name])[0]
    places = np.argsort(np.argsort(-np.bincount(codes[codes >= 0]), kind="stable"))
    return pd.factorize(np.append(places.clip(max=2 * QUANTILES), -1)[codes])[0]


class _Binned(NamedTuple):
    hot: np.ndarray  # rows × the bins of all columns
    starts: np.ndarray  # of each column's bins
    freedom: np.ndarray
    entropies: np.ndarray
    ranks: np.ndarray  # columns × rows, centred and of length 1; 0 for categories and empty cells

    @classmethod
    def of(cls, cells: Cells, names: Sequence[str]) -> Self:
        codes = np.column_stack([bins_of(cells, name) for name in names])
        *starts, end = np.r_[0, np.cumsum(codes.max(axis=0) + 1)]
        hot, ranks = np.zeros((cells.size, end), np.float32), np.zeros((len(names), cells.size))
        np.put_along_axis(hot, codes + starts, 1, axis=1)
        for at in (at for at, name in enumerate(names) if cells.kind(name).measured):
            ranks[at] = np.nan_to_num(_quantiles(cells[names[at]]) - 0.5)
        ranks /= np.linalg.norm(ranks, axis=1, keepdims=True).clip(SINGLE_PRECISION)
        entropies = np.add.reduceat(entr(hot.mean(axis=0)), starts)
        return cls(hot, np.array(starts), codes.max(axis=0), entropies, ranks)


def _quantiles(values: np.ndarray) -> np.ndarray:
    """Each value's mid-rank among those that are known, from 0 to 1."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    known = ~np.isnan(values)
    return np.where(known, (counts.cumsum() - counts / 2)[codes] / max(known.sum(), 1), np.nan)
