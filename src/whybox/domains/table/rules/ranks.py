"""A column of any kind on one scale, from 0 to 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whybox.domains.table.cells import Cells
from whybox.tags import stored

KNOTS = 64
MOST_LEVELS = 200
FEWEST_ROWS = 3  # of a category; rarer ones, such as names, are not kept


@stored("ranks")
@dataclass(frozen=True)
class Ranks:
    """Numbers go by their quantile, and categories by the mean of some target among their rows."""

    column: str
    knots: np.ndarray  # numbers in rising order, or none for categories
    levels: list[Any]
    ranks: np.ndarray  # of each knot or level

    @classmethod
    def of(cls, cells: Cells, column: str, target: np.ndarray) -> "Ranks":
        values, kind = cells[column], cells.kind(column)
        if kind.numeric and not kind.categorical:
            known = np.sort(values[np.isfinite(values)].astype(float))
            knots = (
                np.unique(known[np.linspace(0, len(known) - 1, KNOTS).astype(int)])
                if len(known)
                else np.zeros(1)
            )
            middles = (np.searchsorted(known, knots) + np.searchsorted(known, knots, "right")) / 2
            return cls(column, knots, [], middles / max(len(known), 1))
        groups = (
            pd.Series(target - target.mean())
            .groupby(pd.Index(values, values.dtype), sort=False)
            .agg(["sum", "size"])
        )
        groups = groups[groups["size"] >= FEWEST_ROWS].nlargest(MOST_LEVELS, "size")
        # Shrunk, so that a rare category does not look informative.
        groups = groups.iloc[
            np.argsort((groups["sum"] / (groups["size"] + FEWEST_ROWS)).to_numpy(), kind="stable")
        ]
        sizes = groups["size"].to_numpy()
        return cls(
            column, np.zeros(0), groups.index.tolist(), (sizes.cumsum() - sizes / 2) / max(sizes.sum(), 1)
        )

    def __call__(self, cells: Cells, empty: float = 0.5) -> np.ndarray:
        values = cells[self.column]
        if len(self.knots):
            return np.nan_to_num(np.interp(values, self.knots, self.ranks), nan=empty)
        places = pd.Index(self.levels, dtype=object).get_indexer(pd.Index(values, dtype=object))
        return np.append(self.ranks, empty)[places]
