"""Solve for one continuous column."""

import numpy as np

from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.rules.language import Term
from whybox.maths.magnitudes import RELATIVE


def solve(
    constraints: FittedConstraints, rows: Cells, column: str, term: Term, target: np.ndarray | float
) -> np.ndarray:
    """By bisection, the column's value at which `term` meets `target`; NaN if its range holds none."""
    if term.is_column(column):
        return np.broadcast_to(target, rows.size).astype(float)

    def exceeds(values: np.ndarray) -> np.ndarray:
        return term(constraints.derive(rows, rows.put({column: values}), [column])) > target

    span = constraints.ranges[column]
    unit = max(span.step / 4, (span.high - span.low) * RELATIVE**2)
    # Just inside the range, whose end is often a zero that a ratio divides by.
    low, high = np.full(rows.size, span.low + unit), np.full(rows.size, span.high - unit)
    above = exceeds(low)
    crosses = above != exceeds(high)
    for _ in range(int(np.ceil(np.log2((span.high - span.low) / unit))) if crosses.any() else 0):
        middle = (low + high) / 2
        same = exceeds(middle) == above
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    return np.where(crosses, (low + high) / 2, np.nan)
