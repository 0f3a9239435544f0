"""Group a table's columns into families that go together, from the data alone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import entr

from whybox.domains.table.cells import CELLS_AT_ONCE, Cells
from whybox.maths.magnitudes import FEWEST_NAMED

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
    (theirs, starts), size = _one_hot(cells, others), cells.size
    step = max(1, CELLS_AT_ONCE // (QUANTILES * theirs.shape[1]))
    found = []
    for first in range(0, len(names), step):
        mine, own = _one_hot(cells, names[first : first + step])
        seen, expected = mine.T @ theirs, np.outer(mine.sum(axis=0), theirs.mean(axis=0))
        impossible = expected * ((seen < RARE * expected) & (expected >= FEWEST_NAMED))
        joint, clash = (
            np.add.reduceat(np.add.reduceat(each, own), starts, axis=1)
            for each in (entr(seen / size), impossible / size)
        )
        (a, free_a), (b, free_b) = _entropies(mine, own), _entropies(theirs, starts)
        # Chance adds about half a chi-square's degrees of freedom over the rows. Twice that is taken off.
        shared = a[:, None] + b - joint - (np.outer(free_a, free_b) + 1) / size
        found.append(np.maximum(shared / np.minimum.outer(a, b).clip(1 / size), 2 * clash))
    correlations = _ranked(cells, names) @ _ranked(cells, others).T
    return np.maximum(np.vstack(found), correlations**2 / 2).clip(0, 1)


def bins_of(cells: Cells, name: str) -> np.ndarray:
    """A code for each row, from 0: its number's quantile or its category, with one more for empty cells."""
    values = pd.Series(cells[name], dtype=cells[name].dtype)
    if cells.is_amount(name, QUANTILES):
        codes = (values.rank() - 0.5) / values.count() * QUANTILES // 1
    else:
        commonest = values.value_counts().index[: 2 * QUANTILES]
        codes = pd.Series(commonest.get_indexer(values)).where(values.notna())
    return pd.factorize(codes, use_na_sentinel=False)[0]


def _one_hot(cells: Cells, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Rows × bins, and where each column's bins start."""
    codes = np.column_stack([bins_of(cells, name) for name in names])
    edges = np.r_[0, np.cumsum(codes.max(axis=0) + 1)]
    hot = np.zeros((cells.size, edges[-1]), np.float32)
    np.put_along_axis(hot, codes + edges[:-1], 1, axis=1)
    return hot, edges[:-1]


def _ranked(cells: Cells, names: Sequence[str]) -> np.ndarray:
    """Columns × rows: the ranks of amounts, centred and of length 1; 0 for any other column or empty cell."""
    amounts = np.array([cells[n] if cells.kind(n).measured else np.zeros(cells.size) for n in names])
    ranks = pd.DataFrame(amounts.T).rank()
    centred = (ranks - ranks.mean()).fillna(0).to_numpy().T
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-300)


def _entropies(hot: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's entropy, and its degrees of freedom."""
    return np.add.reduceat(entr(hot.mean(axis=0)), starts), np.diff([*starts, hot.shape[1]]) - 1
