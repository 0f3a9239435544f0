"""Solving for one numeric column: where a quantity meets a target, and the ranges between such points."""

from dataclasses import dataclass

import numpy as np

from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.rules.language import Term
from whybox.domains.table.rules.ranges import ValueRange
from whybox.domains.table.rules.ranks import Ranks

MOST_HALVINGS = 36
MOST_CUTS = 24
GRID = np.arange(0.5, 16) / 16  # quantiles, for a quantity that rises and falls


@dataclass(frozen=True)
class Line:
    """Rows in which one column may take any value of its range."""

    rows: Cells
    column: str
    value_range: ValueRange
    constraints: FittedConstraints

    def crossing(self, term: Term, target: np.ndarray | float) -> np.ndarray:
        """By bisection, the value at which `term` meets `target`; NaN if both ends lie on one side."""
        if term.is_column(self.column):
            return np.broadcast_to(target, self.rows.size).astype(float)
        span = self.value_range.high - self.value_range.low
        unit = max(self.value_range.step / 4, span * 2.0**-MOST_HALVINGS)
        # Just inside the range, whose end is often a zero that a ratio divides by.
        low, high = (
            np.full(self.rows.size, end)
            for end in (self.value_range.low + unit, self.value_range.high - unit)
        )
        above = self._at(term, low) > target
        crosses = above != (self._at(term, high) > target)
        for _ in range(int(np.ceil(np.log2(span / unit))) if crosses.any() else 0):
            middle = (low + high) / 2
            same = (self._at(term, middle) > target) == above
            low, high = np.where(same, middle, low), np.where(same, high, middle)
        return np.where(crosses, (low + high) / 2, np.nan)

    def samples(self, terms: list[Term], ranks: Ranks) -> tuple[np.ndarray, np.ndarray]:
        """Values from every range in which no comparison turns, and a cost for each: rows × candidates.

        The middle of the range that holds most real values costs least, and the ends of ranges most.
        """
        cuts = [self.crossing(term, cut) for term in terms for cut in term.cuts[:MOST_CUTS]]
        ends = [np.full(self.rows.size, end) for end in (self.value_range.low, self.value_range.high)]
        points = np.nan_to_num(np.column_stack([*cuts, *ends]), nan=self.value_range.low)
        points = np.sort(points.clip(self.value_range.low, self.value_range.high), axis=1)
        places = np.interp(points, ranks.knots, ranks.ranks)
        middles = np.interp((places[:, 1:] + places[:, :-1]) / 2, ranks.ranks, ranks.knots)
        inside = (middles > points[:, :-1]) & (middles < points[:, 1:])
        middles = np.where(inside, middles, (points[:, 1:] + points[:, :-1]) / 2)
        grid = np.tile(np.interp(GRID, ranks.ranks, ranks.knots), (self.rows.size, 1))
        values = np.hstack(
            [middles, grid, points, points - self.value_range.step, points + self.value_range.step]
        )
        costs = np.ones_like(values)
        costs[:, : middles.shape[1]] = np.where(np.diff(points) > 0, -np.diff(places), 1)
        return self.value_range.snap(values), costs

    def _at(self, term: Term, values: np.ndarray) -> np.ndarray:
        moved = self.rows.put({self.column: values})
        return term(self.constraints.derive(self.rows, moved, [self.column]))
