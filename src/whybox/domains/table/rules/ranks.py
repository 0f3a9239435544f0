"""A column of any kind on one scale, from 0 to 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whybox.domains.table.cells import Cells, positions
from whybox.domains.table.rules.binning import PLACES
from whybox.maths.magnitudes import FEWEST_NAMED
from whybox.tags import stored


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
        values = cells[column]
        if cells.kind(column).measured:
            known = np.sort(values[np.isfinite(values)].astype(float))
            knots = np.unique(known[(PLACES * (len(known) - 1)).astype(int)] if len(known) else [0.0])
            middles = (np.searchsorted(known, knots) + np.searchsorted(known, knots, "right")) / 2
            return cls(column, knots, [], middles / max(len(known), 1))
        codes, levels = pd.factorize(values)
        sizes, sums = (np.bincount(codes + 1, each)[1:] for each in (None, target - target.mean()))
        # Shrunk, so that a rare category does not look informative. The rarest may be names.
        order = np.argsort(sums / (sizes + FEWEST_NAMED), kind="stable")
        order = order[sizes[order] >= FEWEST_NAMED]
        ranks = (sizes[order].cumsum() - sizes[order] / 2) / max(sizes[order].sum(), 1)
        return cls(column, np.zeros(0), levels[order].tolist(), ranks)

    def __call__(self, cells: Cells, empty: float = 0.5) -> np.ndarray:
        if len(self.knots):
            found = np.interp(cells[self.column], self.knots, self.ranks)
            return np.where(np.isnan(found), empty, found)
        places = np.fmin(positions(cells[self.column], self.levels), len(self.levels))
        return np.append(self.ranks, empty)[places.astype(int)]
