"""Find the donors that are most like a row, and the typical one among them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import chi2

from whybox.domains.table.cells import Cells
from whybox.domains.table.editing.shifts import SIGNIFICANCE
from whybox.domains.table.rules.conditions import MOST_SEARCHED
from whybox.domains.table.rules.ranks import Ranks

NEIGHBOURS = 15  # odd, so that their median is a real row's value
IN_CACHE = 128  # rows whose distances a processor's cache holds


@dataclass(frozen=True)
class Neighbours:
    """A distance between rows, on the ranks of the columns that go with those to be moved."""

    donors: Cells
    codes: np.ndarray  # each donor's value of the concept
    ranks: list[Ranks]
    weights: np.ndarray

    @classmethod
    def of(
        cls, donors: Cells, codes: np.ndarray, moved: list[str], others: list[str], read: list[str]
    ) -> "Neighbours":
        """Each of `others` weighs by its rank correlation with a `moved` column, or by 1 if it is `read`."""
        targets = np.array([Ranks.of(donors, name, codes * 1.0)(donors) for name in moved])
        ranks = [Ranks.of(donors, name, targets[0]) for name in others]
        with np.errstate(all="ignore"):
            links = np.atleast_2d(np.corrcoef([*targets, *(each(donors) for each in ranks)]))
        links = np.abs(np.nan_to_num(links[len(moved) :, : len(moved)]))
        weights = np.where(np.isin(others, read), 1, links.max(axis=1).round(6))
        chance = chi2.isf(SIGNIFICANCE, [max(len(each.levels) - 1, 1) for each in ranks]) / donors.size
        kept = [at for at in np.argsort(-weights, kind="stable") if weights[at] ** 2 >= min(chance[at], 1)]
        return cls(donors, codes, [ranks[at] for at in kept[:MOST_SEARCHED]], weights[kept[:MOST_SEARCHED]])

    @property
    def columns(self) -> list[str]:
        return [each.column for each in self.ranks]

    def nearest(self, rows: Cells, wanted: np.ndarray) -> np.ndarray:
        """Rows × neighbours: the donors with each row's wanted value, nearest first, and then -1 if too few.

        Of two as near, the earlier wins.
        """
        points, found = self._points(rows), np.full((rows.size, NEIGHBOURS), -1)
        for value, (pool, theirs) in self._pools.items():
            own, count = np.flatnonzero(wanted == value), min(NEIGHBOURS, len(pool))
            for at in (own[start : start + IN_CACHE] for start in range(0, len(own), IN_CACHE)):
                keys = (cdist(points[at], theirs, "sqeuclidean") * 1e6).astype(np.int64) * len(pool)
                keys += np.arange(len(pool))
                keys.partition(count - 1, axis=1)
                found[at, :count] = pool[np.sort(keys[:, :count], axis=1) % len(pool)]
        return found

    @cached_property
    def _pools(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        points, values = self._points(self.donors), np.unique(self.codes).tolist()
        return {value: (np.flatnonzero(own := self.codes == value), points[own]) for value in values}

    def _points(self, cells: Cells) -> np.ndarray:
        ranks = np.array([each(cells) for each in self.ranks]).reshape(len(self.ranks), cells.size)
        return ranks.T * np.sqrt(self.weights)


def centrality(values: np.ndarray, among: np.ndarray, cuts: list[float]) -> np.ndarray:
    """For rows × candidates, how far each is from what is typical of those marked `among`.

    That is the mode of categories, and the median of the numbers in the fullest range between `cuts`.
    """
    words, (rows, count) = values.dtype == object, values.shape
    codes = pd.factorize(values.ravel())[0] + 1 if words else np.sort(cuts).searchsorted(values)
    codes = codes.reshape(values.shape)
    slots = codes + (codes.max() + 1) * np.arange(rows)[:, None]
    unlike = among.sum(axis=1, keepdims=True) - np.bincount(slots.ravel(), among.ravel())[slots]
    if words:
        return unlike
    inside = codes == codes[np.arange(rows), np.where(among, unlike, np.inf).argmin(axis=1), None]
    # With the rows last, since NumPy is slow to sum along a short axis.
    own, others = values.T.copy(), np.where(among & inside, values, np.nan).T.copy()[:, None]
    balance = ((own > others).view(np.int8) - (own < others).view(np.int8)).sum(axis=0, dtype=np.int16)
    return np.abs(balance.T) + count * ~inside
