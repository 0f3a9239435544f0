"""What is fitted for editing one concept: the columns that move, and the real rows that lend values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import qmc

from whybox.domains.table.cells import Cells, excerpt, scattered
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.following import Following, Reader
from whybox.domains.table.editing.neighbours import Neighbours
from whybox.domains.table.editing.values import POOL
from whybox.domains.table.rules.language import Expression
from whybox.tags import stored


@stored("move")
@dataclass(frozen=True)
class Move:
    reader: Reader | None  # None for a label, whose classifier the fit keeps
    columns: list[str]
    donors: pd.DataFrame  # with the columns that move or are read, and those by which rows are alike
    codes: np.ndarray  # each donor's value of the concept

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        reader: Reader | None,
        columns: Sequence[str],
        codes: np.ndarray,
        depth: np.ndarray,
        constraints: FittedConstraints,
    ) -> "Move":
        """Draw donors from the rows whose code is not -1, spread over `depth`; the same ones each time."""
        cells, order = Cells.of(frame), scattered(len(frame), len(frame))
        pools = [order[codes[order] == value][:POOL] for value in np.unique(codes[codes >= 0])]
        rows = np.concatenate([_spread(pool, depth[pool]) for pool in pools])
        moved = [name for block in constraints.blocks(columns) for name in block]
        whole = cls(reader, moved, excerpt(frame, rows, cells.plain), codes[rows])
        kept = {*moved, *whole.neighbours(cells, constraints).columns, *(reader.columns if reader else ())}
        return cls(reader, moved, whole.donors[[name for name in whole.donors if name in kept]], whole.codes)

    def following(self, constraints: FittedConstraints) -> Following:
        """What a rule reads never follows, nor does a column of any other concept's own."""
        own = (
            constraints.sources(self.reader.columns) if isinstance(self.reader, Expression) else self.columns
        )
        return Following(constraints, self.columns, frozenset([*own, *constraints.context]))

    def neighbours(self, like: Cells, constraints: FittedConstraints) -> Neighbours:
        """`like` gives the columns' kinds."""
        donors, near = Cells.of(self.donors, like), self.following(constraints).near
        reach = constraints.reach([*self.columns, *near])
        others = [name for name in donors.labels if name not in reach]
        read = constraints.sources(self.reader.columns) if self.reader else []
        return Neighbours.of(donors, self.codes, self.columns, others, read)


def _spread(pool: np.ndarray, values: np.ndarray) -> np.ndarray:
    """In van der Corput's order of `values`, so that the first few of equally near donors stand for all."""
    ranked = pool[np.argsort(pd.factorize(values)[0] if values.dtype == object else values, kind="stable")]
    quantiles = qmc.Halton(1, scramble=False).random(2 * POOL)[1:, 0]
    return ranked[pd.unique((quantiles * len(pool)).astype(int))]
