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

    def nearest(self, rows: Cells, value: int) -> np.ndarray:
        """Rows × neighbours: the donors with this value, nearest first. Of two as near, the earlier wins."""
        pool = np.flatnonzero(self.codes == value)
        distances = cdist(self._points(rows), self._donor_points[pool], "sqeuclidean")
        keys = (distances * 1e6).astype(np.int64) * len(pool) + np.arange(len(pool))
        keys = np.partition(keys, min(NEIGHBOURS, len(pool)) - 1, axis=1)[:, :NEIGHBOURS]
        return pool[np.sort(keys, axis=1) % len(pool)]

    @cached_property
    def _donor_points(self) -> np.ndarray:
        return self._points(self.donors)

    def _points(self, cells: Cells) -> np.ndarray:
        ranks = np.array([each(cells) for each in self.ranks]).reshape(len(self.ranks), cells.size)
        return ranks.T * np.sqrt(self.weights)


def centrality(values: np.ndarray, among: np.ndarray, cuts: list[float]) -> np.ndarray:
    """For rows × candidates, how far each is from what is typical of those marked `among`.

    That is the mode of categories, and the median of the numbers in the fullest range between `cuts`.
    """
    words = values.dtype == object
    codes = pd.factorize(values.ravel())[0] if words else np.sort(cuts).searchsorted(values)
    codes = codes.reshape(values.shape)
    unlike = ((codes[:, :, None] != codes[:, None]) & among[:, None]).sum(axis=2)
    if words:
        return unlike
    fullest = np.where(among, unlike, np.inf).argmin(axis=1)[:, None]
    inside = codes == np.take_along_axis(codes, fullest, axis=1)
    others = np.where(among & inside, values, np.nan)[:, None]
    balance = (values[:, :, None] > others).sum(axis=2) - (values[:, :, None] < others).sum(axis=2)
    return np.abs(balance) + values.shape[1] * ~inside
