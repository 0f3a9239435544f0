"""Which real rows are like a given row, in the columns that go with those to be moved."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from whybox.domains.table.cells import Cells
from whybox.domains.table.rules.ranks import Ranks
from whybox.tags import stored

MOST_COLUMNS = 8
GRADES = 15  # ranks are whole numbers, so that a distance is exact and the same in any batch
HEAVIEST = 8
WEAKEST = 0.1  # correlation


@stored("likeness")
@dataclass(frozen=True)
class Likeness:
    ranks: list[Ranks]
    weights: np.ndarray

    @classmethod
    def of(
        cls, cells: Cells, others: list[str], moved: list[str], read: list[str], has: np.ndarray
    ) -> "Likeness":
        """Each of `others` weighs by its rank correlation with a `moved` column, or most if it is `read`."""
        targets = np.array([Ranks.of(cells, name, has * 1.0)(cells) for name in moved])
        ranks = [Ranks.of(cells, name, targets[0]) for name in others]
        if not ranks:
            return cls([], np.zeros(0))
        with np.errstate(all="ignore"):
            links = np.corrcoef([each(cells) for each in ranks], targets)[: len(ranks), len(ranks) :]
        strength = np.where(np.isin(others, read), 1, np.nan_to_num(np.abs(links)).max(axis=1))
        kept = np.argsort(-strength.round(6), kind="stable")[:MOST_COLUMNS]
        kept = kept[strength[kept] > WEAKEST]
        return cls([ranks[at] for at in kept], np.ceil(HEAVIEST * strength[kept].round(6)))

    @property
    def columns(self) -> list[str]:
        return [each.column for each in self.ranks]

    def distances(self, rows: Cells, donors: np.ndarray) -> np.ndarray:
        """Weighted squared distances, rows × donors (as `grades`), less a constant for each row."""
        return donors**2 @ self.weights - 2 * (self.grades(rows) * self.weights) @ donors.T

    def grades(self, cells: Cells) -> np.ndarray:
        grades = [np.round(GRADES * each(cells)) for each in self.ranks]
        return np.array(grades).reshape(len(grades), cells.size).T


def nearest(distances: np.ndarray, count: int) -> np.ndarray:
    """The `count` nearest donors of each row, nearest first, and the earlier of two that are as near."""
    size = distances.shape[1]
    keys = distances.astype(np.int64) * size + np.arange(size)
    keys = np.partition(keys, count - 1, axis=1)[:, :count] if count < size else keys
    return np.sort(keys, axis=1) % size


def centrality(values: np.ndarray, among: np.ndarray, cuts: list[float]) -> np.ndarray:
    """For rows × candidates, how far each is from what is typical of those marked `among`.

    That is the mode of categories, and the median of the numbers in the fullest range between `cuts`.
    """
    codes = (
        pd.factorize(values.ravel())[0] if values.dtype == object else np.searchsorted(sorted(cuts), values)
    )
    codes = codes.reshape(values.shape)
    unlike = ((codes[:, :, None] != codes[:, None]) & among[:, None]).sum(axis=2)
    if values.dtype == object:
        return unlike
    fullest = np.where(among, unlike, np.inf).argmin(axis=1)[:, None]
    inside = codes == np.take_along_axis(codes, fullest, axis=1)
    others = np.where(among & inside, values, np.nan)[:, None]
    balance = (values[:, :, None] > others).sum(axis=2) - (values[:, :, None] < others).sum(axis=2)
    return np.abs(balance) + values.shape[1] * ~inside
